/** A diff by line, of bounded size and cost whatever the texts. */
import { diffArrays } from "diff/lib/diff/array.js";
import { plural } from "../base/text.ts";
import { type Line, linesFrom } from "./lines.ts";
import { commonStart, visibleAround } from "./visible.ts";

const CONTEXT = 2;
const COMPARED_LINES = 2000;
const COMPARED_EDITS = 500;
const SHOWN_IN_A_ROW = 20;
const SHOWN_LINES = 80;

/** Lines that both texts have, then the lines that only one of them has. */
interface Change {
  same: string[];
  expected: string[];
  actual: string[];
}

function changesOf(expected: string[], actual: string[]): Change[] {
  const parts = diffArrays(expected, actual, { maxEditLength: COMPARED_EDITS });
  if (!parts) {
    const shared = expected.findIndex((line, index) => line !== actual[index]);
    const count = shared < 0 ? expected.length : shared;
    return [{ same: expected.slice(0, count), expected: expected.slice(count), actual: actual.slice(count) }];
  }
  const changes: Change[] = [];
  for (const { added, removed, value } of parts) {
    if (changes.length === 0 || !(added || removed)) changes.push({ same: [], expected: [], actual: [] });
    changes.at(-1)![added ? "actual" : removed ? "expected" : "same"].push(...value);
  }
  return changes;
}

function side(tone: "expected" | "actual", lines: string[], others: string[]): Line[] {
  const sign = tone === "expected" ? "-" : "+";
  const shown = lines.slice(0, SHOWN_IN_A_ROW).map((line, index): Line => {
    const text = visibleAround(line, commonStart(line, others[index] ?? ""));
    return { tone, text: `${sign} ${text || "(empty line)"}` };
  });
  const more = lines.length - shown.length;
  return more > 0 ? [...shown, { tone, text: `${sign} … ${plural(more, "more line")}` }] : shown;
}

function context(lines: string[]): Line[] {
  return lines.map((line) => ({ text: `  ${visibleAround(line)}`.trimEnd() }));
}

/** The offset and number of the line that is a little before the first difference. */
function startOf(expected: string, actual: string): { offset: number; line: number } {
  let offset = commonStart(expected, actual) + 1;
  for (let step = 0; step <= CONTEXT && offset > 0; step++) {
    offset = offset < 2 ? 0 : expected.lastIndexOf("\n", offset - 2) + 1;
  }
  let line = 1;
  for (let at = expected.indexOf("\n"); at >= 0 && at < offset; at = expected.indexOf("\n", at + 1)) line++;
  return { offset, line };
}

/** The lines that differ, with a few around them. Line numbers are those of `actual`. */
export function lineDiff(expected: string, actual: string): Line[] {
  const start = startOf(expected, actual);
  const [left, right] = [expected, actual].map((text) => linesFrom(text, start.offset, COMPARED_LINES));
  const changes = changesOf(left.lines, right.lines);
  let more = left.end <= expected.length || right.end <= actual.length;
  if (more && changes.length > 1) {
    // Where the texts go on, what differs at the end of the compared lines may come from the cut alone.
    const last = changes.at(-1)!;
    const rest = (text: string, end: number, lines: string[]): string =>
      text.slice(end - lines.reduce((sum, line) => sum + line.length + 1, 0));
    more = rest(expected, left.end, last.expected) !== rest(actual, right.end, last.actual);
    last.expected = last.actual = [];
  }
  const lines: Line[] = [];
  let number = start.line;
  for (const [index, change] of changes.entries()) {
    const { same } = change;
    const after = index === 0 ? 0 : Math.min(CONTEXT, same.length);
    lines.push(...context(same.slice(0, after)));
    if (change.expected.length + change.actual.length === 0) break;
    if (lines.length >= SHOWN_LINES) {
      more = true;
      break;
    }
    const before = Math.max(after, same.length - CONTEXT);
    if (index === 0 ? number + before > 1 : before > after) {
      lines.push({ tone: "dim", text: `@ line ${number + before}` });
    }
    lines.push(...context(same.slice(before)));
    lines.push(...side("expected", change.expected, change.actual), ...side("actual", change.actual, change.expected));
    number += same.length + change.actual.length;
  }
  return more ? [...lines, { tone: "dim", text: "… and more differences" }] : lines;
}
