/** Patterns that recognize a server's message again, whichever values it quotes. JavaScript and RE2 read them alike. */
import { type Call, scalarsIn } from "../call.ts";

const MAX_LENGTH = 120;
const MIN_QUOTED_LENGTH = 3;
const GAP = "\0";
export const ANY_TEXT = "[\\s\\S]*";

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** A value that is only a part of a word, as "def" is of "undefined", is there by chance. */
function withGaps(text: string, value: string): string {
  const isLetterAt = (index: number): boolean => /[a-z]/i.test(text[index] ?? "");
  return text.replaceAll(
    value,
    (_, start: number) => isLetterAt(start - 1) || isLetterAt(start + value.length) ? value : GAP,
  );
}

/** The start of a call's text, with a gap for each value that was sent, and for each word with a digit. */
export function patternOf(call: Call, text: string = call.text): string {
  const sent = scalarsIn(call.args).filter((value) => value.length >= MIN_QUOTED_LENGTH);
  const general = sent.reduce((rest, value) => withGaps(rest, value), text.trim().slice(0, 20_000));
  const withoutIds = general.slice(0, 4 * MAX_LENGTH).replace(/[\w-]*(?:\d|zq[a-z]{3})[\w-]*/g, GAP);
  const start = [...withoutIds].slice(0, MAX_LENGTH);
  const pieces = start.join("").split(GAP).filter((piece) => piece.trim() !== "");
  return pieces.map((piece) => escapePattern(piece).replace(/\s+/g, "\\s+")).join(ANY_TEXT) || "^\\s*$";
}
