/** Showing text that came from elsewhere. Mask it first: a secret that was cut or escaped is not found again. */
import { replaceInvisible } from "./invisible.ts";

const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]|\p{Surrogate}/gu;
const NOT_PLAIN_LINE = /[^ -~]|^ | $| {2}/;

/** A character as JavaScript escapes it, such as `\u{200b}`. */
export const escapeCodePoint = (char: string): string => `\\u{${char.codePointAt(0)!.toString(16)}}`;

/** Such as `U+200B`. */
export const codePointName = (code: number): string => `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;

/** Escapes control characters, invisible characters and lone surrogates, and keeps tabs and line feeds. */
export function printable(text: string): string {
  const escaped = text.replace(UNPRINTABLE, (char) => {
    const code = char.charCodeAt(0).toString(16);
    return char === "\r" ? "\\r" : code.length <= 2 ? `\\x${code.padStart(2, "0")}` : `\\u${code}`;
  });
  return replaceInvisible(escaped, escapeCodePoint);
}

/** Cuts a text to `length`, never inside a character. */
export function truncate(text: string, length: number): string {
  if (text.length <= length) return text;
  return text.slice(0, Math.max(0, length - 1)).replace(/[\ud800-\udbff]$/, "") + "…";
}

/** A printable view on one line, of about `length` characters at most. */
export function oneLine(text: string, length = 200): string {
  if (text.length <= length && !NOT_PLAIN_LINE.test(text)) return text;
  return printable(truncate(truncate(text, length * 8).replace(/[ \t\r\n]+/g, " ").trim(), length));
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}

/** Whether a text means true. Go Ocarina reads YAML 1.1's words where a field is a boolean. */
export function meansTrue(text: string): boolean {
  return /^(true|yes|on|y)$/i.test(text);
}

/** Returns a function that makes names distinct: the second of two equal ones ends in ` #2`. */
export function numberDuplicates(): (name: string) => string {
  const counts = new Map<string, number>();
  return (name) => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? name : `${name} #${count}`;
  };
}

/** Comparing slices of this length is much faster than comparing each character. */
const STRIDE = 4096;

/** How many code units two texts share at their start. */
export function commonStart(left: string, right: string): number {
  const limit = Math.min(left.length, right.length);
  let index = 0;
  const isSameStride = (at: number): boolean => left.slice(at, at + STRIDE) === right.slice(at, at + STRIDE);
  while (index + STRIDE <= limit && isSameStride(index)) index += STRIDE;
  while (index < limit && left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return index;
}

/** Whether a text begins as an HTTP or HTTPS URL does. */
export const isUrl = (text: string): boolean => /^https?:\/\//i.test(text);

/** The backticks that make a text code in Markdown: more of them than it has in a row. */
export function backtickFence(text: string, minLength: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), minLength));
}
