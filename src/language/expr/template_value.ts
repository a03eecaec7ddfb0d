/** JSON values whose strings are templates, such as a step's `args`. */
import type { Json } from "../../base/json.ts";
import { checkExpansion, expand, isWholeTemplate, type Template, type Variables } from "./template.ts";

/** A value with templates in it. A part without any is one `literal`. */
export type ValueTemplate =
  | { kind: "literal"; value: Json }
  | { kind: "text"; template: Template }
  | { kind: "list"; items: ValueTemplate[] }
  | { kind: "map"; entries: [string, ValueTemplate][] };

/** Says which type a whole template takes at each place of a value. */
export interface Typing {
  property(name: string): Typing | undefined;
  item(index: number): Typing | undefined;
  convert(text: string): Json;
}

/** Fills a value in. Without `typing`, every template gives a string. Its templates share one limit. */
export function expandValue(whole: ValueTemplate, variables: Variables, wholeTyping?: Typing, lenient = false): Json {
  let length = 0;
  function fill(value: ValueTemplate, typing?: Typing): Json {
    switch (value.kind) {
      case "literal":
        return value.value;
      case "text": {
        const text = expand(value.template, variables, lenient);
        checkExpansion(length += text.length, value.template.span);
        return typing && isWholeTemplate(value.template) ? typing.convert(text) : text;
      }
      case "list":
        return value.items.map((item, index) => fill(item, typing?.item(index)));
      case "map":
        return Object.fromEntries(value.entries.map(([name, item]) => [name, fill(item, typing?.property(name))]));
    }
  }
  return fill(whole, wholeTyping);
}

/** Every template in a value. */
export function templatesIn(value: ValueTemplate): Template[] {
  if (value.kind === "literal") return [];
  if (value.kind === "text") return [value.template];
  return (value.kind === "list" ? value.items : value.entries.map(([, item]) => item)).flatMap(templatesIn);
}
