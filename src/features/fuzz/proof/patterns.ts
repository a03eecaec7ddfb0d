/** Patterns that recognize a server's message again, whichever values it quotes. JavaScript and RE2 read them alike. */
import { type Call, scalarsIn } from "../call.ts";

const MAX_LENGTH = 120;
const MIN_QUOTED_LENGTH = 3;
const GAP = "\0";

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** The start of a call's text, with a gap for each value that was sent, and for each word with a digit. */
export function patternOf(call: Call, text: string = call.text): string {
  const sent = scalarsIn(call.args).filter((value) => value.length >= MIN_QUOTED_LENGTH);
  const general = sent.reduce((rest, value) => rest.replaceAll(value, GAP), text.trim().slice(0, 20_000));
  const start = [...general.slice(0, 4 * MAX_LENGTH).replace(/[\w-]*(?:\d|zq[a-z]{3})[\w-]*/g, GAP)].slice(
    0,
    MAX_LENGTH,
  );
  const pieces = start.join("").split(GAP).filter((piece) => piece.trim() !== "");
  return pieces.map((piece) => escapePattern(piece).replace(/\s+/g, "\\s+")).join("[\\s\\S]*") || "^\\s*$";
}
