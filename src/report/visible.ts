/** Shows where two texts differ, also where the difference is hard to see. */
import { codePointName, commonStart, escapeCodePoint, printable } from "../base/text.ts";

const WINDOW_WIDTH = 160;
const MAX_DIFFERING_PART = 2000;
const ESCAPES: Record<string, string> = { "\t": "\\t", "\n": "\\n" };
const INVISIBLE = /(?! )[\t\n\p{Zs}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

/** A printable line in which tabs, odd spaces and characters of no width are escaped, and spaces at the end are dots. */
export function visible(text: string): string {
  let end = text.length;
  while (text[end - 1] === " ") end--;
  const escape = (char: string): string => ESCAPES[char] ?? escapeCodePoint(char);
  return printable(text.slice(0, end)).replace(INVISIBLE, escape) + "·".repeat(text.length - end);
}

/** Where the part of a long line that contains the offset `at` starts and ends. It splits no character. */
export function windowAround(text: string, at: number, width = WINDOW_WIDTH): [start: number, end: number] {
  const charStart = (index: number): number => /[\udc00-\udfff]/.test(text[index] ?? "") ? index - 1 : index;
  const start = at < width * 0.75 ? 0 : charStart(Math.min(at, text.length) - width / 4);
  return [start, charStart(Math.min(text.length, start + width))];
}

/** A {@link visible} line, cut to the part around the offset `at`. */
export function visibleAround(text: string, at = 0): string {
  const [start, end] = windowAround(text, at);
  return `${start > 0 ? "…" : ""}${visible(text.slice(start, end))}${end < text.length ? "…" : ""}`;
}

/** Names the code points where two texts differ in a letter or two outside ASCII, as look-alikes and accents do. */
export function lookAlikeRemark(expected: string, actual: string): string | undefined {
  const at = commonStart(expected, actual);
  const codes = [expected.codePointAt(at), actual.codePointAt(at)];
  if (codes.includes(undefined) || codes.every((code) => code! < 0x80)) return undefined;
  if (codes.some((code) => code! >= 0xd800 && code! <= 0xdfff)) return undefined;
  const left = expected.slice(at, at + 40);
  const right = actual.slice(at, at + 40);
  const isSameNormalized = left.normalize().slice(0, 8) === right.normalize().slice(0, 8);
  if (!isSameNormalized && left.slice(1) !== right.slice(1)) return undefined;
  const [wanted, got] = codes.map((code) => codePointName(code!));
  return `character ${at + 1} is ${got}, not ${wanted}${isSameNormalized ? " (another Unicode normal form)" : ""}`;
}

/** The part in which a text differs from another, with some context, and with hidden characters made visible. */
export function differingPart(text: string, other = ""): string {
  const from = commonStart(text, other);
  const maxSuffix = Math.min(text.length, other.length) - from;
  let suffix = 0;
  while (suffix < maxSuffix && text.at(-1 - suffix) === other.at(-1 - suffix)) suffix++;
  const [start] = windowAround(text, from, 120);
  const [, end] = windowAround(text, 0, Math.min(text.length - suffix + 40, start + MAX_DIFFERING_PART));
  return `${start > 0 ? "…" : ""}${visible(text.slice(start, end))}${end < text.length ? "…" : ""}`;
}
