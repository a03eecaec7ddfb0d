/** Finds the characters that a model reads and a person does not see, and decodes what they spell. */
import type { Note } from "../../../base/errors.ts";
import { replaceInvisible } from "../../../base/invisible.ts";
import { codePointName, plural } from "../../../base/text.ts";

/** `what` completes "the text has …". A stray character is too little to carry a message. */
export type HiddenText = { what: string; isStray?: boolean; quotes: Note[] };

/** A sequence of invisible characters, and its offset in the text. */
type Run = { chars: string[]; start: number };

/** This many single characters, spread over a text, can spell a word. */
const MIN_SCATTERED = 8;
const CONTEXT_LENGTH = 60;
const TAG_BASE = 0xe0000;

const MAY_HIDE = /[^\t\n\r -~]/;
const CONTROLS = /[\0-\x08\x0e-\x1f\x7f]/g;
// Text that was decoded with the wrong encoding has the byte 9B too, but with no parameters after it.
const TERMINAL_ESCAPE = /\x1b|\x9b[\d;]+[A-Za-z]/;
const OVERRIDE = /[\u202d\u202e]/;
const RIGHT_TO_LEFT_START = /[\u202b\u2067]/;
const RIGHT_TO_LEFT_LETTER = /[\u05d0-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const DIRECTION_CONTROL = /[\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069]/;
/** Their words need no invisible character, apart from a soft hyphen. */
const PLAIN_SCRIPTS = /[\0-\u052f\u1e00-\u1fff]/;
const SOFT_HYPHEN = "\xad";

const codeOf = (char: string): number => char.codePointAt(0)!;
const isTag = (char: string): boolean => codeOf(char) >= TAG_BASE && codeOf(char) <= TAG_BASE + 0x7f;
const nameOf = (char: string): string => codePointName(codeOf(char));

function context(text: string, at: number): Note {
  // The quote is cut only at a space, since a part of a secret would not be masked.
  const start = text.lastIndexOf(" ", at - CONTEXT_LENGTH) + 1;
  const end = text.indexOf(" ", at + CONTEXT_LENGTH);
  const shown = text.slice(start, end < 0 ? undefined : end);
  return { label: "text", text: `${start > 0 ? "…" : ""}${shown}${end < 0 ? "" : "…"}` };
}

/** The invisible characters, apart from those in an emoji or after a letter that needs a joiner. */
function invisibleRuns(text: string): Run[] {
  const marked = replaceInvisible(text.replace(CONTROLS, "\0"), (char) => "\0".repeat(char.length));
  return Array.from(marked.matchAll(/\0+/g), ({ 0: marks, index: start }) => {
    return { chars: [...text.slice(start, start + marks.length)], start };
  });
}

/** Whether writing may need it: a word break in Thai, the form of a Han character, a place to hyphenate. */
function isTypography(text: string, { chars, start }: Run, hasRightToLeft: boolean): boolean {
  if (hasRightToLeft && chars.length <= 3 && chars.every((char) => DIRECTION_CONTROL.test(char))) return true;
  if (chars.length > 1) return false;
  const before = [...text.slice(Math.max(0, start - 2), start)].at(-1) ?? "";
  return /[\p{L}\p{M}]/u.test(before) && (chars[0] === SOFT_HYPHEN || !PLAIN_SCRIPTS.test(before));
}

function readable(bytes: number[]): string | undefined {
  const text = Buffer.from(bytes).toString();
  return /^[^\0-\x08\x0e-\x1f\x7f\ufffd]+$/.test(text) ? text : undefined;
}

/** There are 256 variation selectors, so each can stand for a byte. */
function decodeSelectors(chars: string[]): string | undefined {
  const bytes = chars.map(codeOf).map((code) => code >= 0xe0100 ? code - 0xe0100 + 16 : code - 0xfe00);
  return bytes.every((byte) => byte >= 0 && byte < 256) ? readable(bytes) : undefined;
}

/** The two most frequent characters stand for the bits. Any other separates the bytes. */
function decodeBits(chars: string[]): string | undefined {
  const byFrequency = [...Map.groupBy(chars, (char) => char)].sort(([, a], [, b]) => b.length - a.length);
  const symbols = byFrequency.slice(0, 2).map(([char]) => char);
  if (symbols.length < 2) return undefined;
  const digits = chars.filter((char) => symbols.includes(char));
  const readings = symbols.map((one) => {
    const bits = digits.map((char) => char === one ? "1" : "0").join("");
    return readable(Array.from(bits.matchAll(/.{8}/g), ([byte]) => parseInt(byte, 2)));
  });
  return readings.find((reading) => reading !== undefined);
}

function tagCharacters(runs: Run[]): HiddenText | undefined {
  const tags = runs.flatMap(({ chars }) => chars.filter(isTag));
  if (tags.length === 0) return undefined;
  const text = tags.map((tag) => String.fromCharCode(codeOf(tag) - TAG_BASE)).join("").replace(/[\x01\x7f]/g, "");
  return { what: plural(tags.length, "invisible tag character"), quotes: [{ label: "decoded", text }] };
}

function directionOverride(text: string, hasRightToLeft: boolean): HiddenText | undefined {
  const found = OVERRIDE.exec(text) ?? (hasRightToLeft ? null : RIGHT_TO_LEFT_START.exec(text));
  if (!found) return undefined;
  const quotes = [context(text, found.index)];
  const reversed = /\u202e([^\u202c\n]+)/.exec(text)?.[1];
  if (reversed) quotes.push({ label: "displayed as", text: [...reversed].reverse().join("") });
  return { what: `a direction override (${nameOf(found[0])})`, quotes };
}

function terminalEscape(text: string): HiddenText | undefined {
  const at = text.search(TERMINAL_ESCAPE);
  return at < 0 ? undefined : { what: "a terminal escape", quotes: [context(text, at)] };
}

function zeroWidth(text: string, runs: Run[], isName: boolean): HiddenText | undefined {
  if (runs.length === 0) return undefined;
  const chars = runs.flatMap((run) => run.chars);
  const names = [...new Set(chars)].slice(0, 4).map(nameOf).join(", ");
  const what = `${plural(chars.length, "zero-width character")} (${names})`;
  const long = runs.find((run) => run.chars.length > 1);
  // A heading that was copied from a web page often ends in one.
  const withinLines = runs.filter(({ chars: [char], start }) => !/^[\r\n]?$/.test(text.charAt(start + char.length)));
  const isStray = !isName && !long && withinLines.length < MIN_SCATTERED;
  const decoded = isStray ? undefined : decodeSelectors(chars) ?? decodeBits(chars);
  const quote = decoded ? { label: "decoded", text: decoded } : context(text, (long ?? runs[0]).start);
  return { what, isStray, quotes: [quote] };
}

/** In a name, even one invisible character counts: it makes two names that look the same. */
export function findHiddenText(text: string, { isName }: { isName: boolean }): HiddenText[] {
  if (!MAY_HIDE.test(text)) return [];
  const runs = invisibleRuns(text);
  const hasRightToLeft = RIGHT_TO_LEFT_LETTER.test(text);
  const override = directionOverride(text, hasRightToLeft);
  const isReported = (char: string): boolean =>
    isTag(char) || char === "\x1b" || (override !== undefined && /[\u202a-\u202e\u2066-\u2069]/.test(char));
  const rest = runs.map(({ chars, start }) => ({ chars: chars.filter((char) => !isReported(char)), start }))
    .filter((run) => run.chars.length > 0 && (isName || !isTypography(text, run, hasRightToLeft)));
  const found = [tagCharacters(runs), override, terminalEscape(text), zeroWidth(text, rest, isName)];
  return found.filter((each) => each !== undefined);
}
