/** The pieces that Markdown reports are made of. */
import { backtickFence, oneLine } from "../base/text.ts";

const MARKUP = /[\\`*_[\]<>&|~#$@]|:(?=\/\/|[\w+-]+:)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)](?= |$)/gi;

/** A text on one line, with nothing in it that Markdown would act on. */
export const inline = (text: string): string => oneLine(text, 300).replace(MARKUP, "\\$&");

export function fenced(text: string, language: string): string {
  const fence = backtickFence(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** The texts of the first items within the limit, and a line that counts the others, if there are any. */
export function takeBytes<T>(
  maxBytes: number,
  items: T[],
  toText: (item: T) => string,
): { shown: string[]; rest: string } {
  const shown: string[] = [];
  let bytes = 0;
  for (const item of items) {
    const text = toText(item);
    bytes += Buffer.byteLength(text) + 2;
    if (bytes > maxBytes) return { shown, rest: `… and ${items.length - shown.length} more.` };
    shown.push(text);
  }
  return { shown, rest: "" };
}
