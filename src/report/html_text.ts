/** HTML templates that escape their values. */
import { printable } from "../base/text.ts";

/** Markup that we wrote, and that is not escaped again. */
export class Html {
  constructor(readonly markup: string) {}
}

/** What may stand in a template. `false` and `undefined` give nothing. */
type Content = Html | string | number | false | undefined | readonly Content[];

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (content === false || content === undefined) return "";
  if (typeof content === "object") return content.map(markupOf).join("");
  return printable(String(content)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A template whose values are escaped. A line break in the template itself, with its indentation, is left out. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.map((part, index) => part.replace(/\n */g, "") + markupOf(values[index])).join(""));
}
