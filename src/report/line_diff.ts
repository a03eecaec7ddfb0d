/** A diff by line, of bounded size and cost whatever the texts. */
import { diffArrays } from "diff/lib/diff/array.js";
import { plural } from "../base/text.ts";
import { type Line, linesFrom } from "./lines.ts";
import { commonStart, visibleAround } from "./visible.ts";

const CONTEXT_LINES = 2;
const MAX_COMPARED_LINES = 2000;
const MAX_EDITS = 500;
const MAX_LINES_PER_SIDE = 20;
const MAX_SHOWN_LINES = 80;

/** Lines that both texts have, then the lines that only one of them has. */
interface Hunk {
  same: string[];
  expected: string[];
  actual: string[];
}

function hunksOf(expected: string[], actual: string[]): Hunk[] {
  const parts = diffArrays(expected, actual, { maxEditLength: MAX_EDITS });
  if (!parts) {
    const shared = expected.findIndex((line, index) => line !== actual[index]);
    const count = shared < 0 ? expected.length : shared;
    return [{ same: expected.slice(0, count), expected: expected.slice(count), actual: actual.slice(count) }];
  }
  const hunks: Hunk[] = [];
  for (const { added, removed, value } of parts) {
    if (hunks.length === 0 || !(added || removed)) hunks.push({ same: [], expected: [], actual: [] });
    const hunk = hunks.at(-1)!;
    if (added) hunk.actual.push(...value);
    else if (removed) hunk.expected.push(...value);
    else hunk.same.push(...value);
  }
  return hunks;
}

function sideLines(tone: "expected" | "actual", lines: string[], others: string[]): Line[] {
  const sign = tone === "expected" ? "-" : "+";
  const shown = lines.slice(0, MAX_LINES_PER_SIDE).map((line, index): Line => {
    const text = visibleAround(line, commonStart(line, others[index] ?? ""));
    return { tone, text: `${sign} ${text || "(empty line)"}` };
  });
  const more = lines.length - shown.length;
  return more > 0 ? [...shown, { tone, text: `${sign} … ${plural(more, "more line")}` }] : shown;
}

function contextLines(lines: string[]): Line[] {
  return lines.map((line) => ({ text: `  ${visibleAround(line)}`.trimEnd() }));
}

/** The offset and number of the line that is a little before the first difference. */
function startOf(expected: string, actual: string): { offset: number; line: number } {
  let offset = commonStart(expected, actual) + 1;
  for (let step = 0; step <= CONTEXT_LINES && offset > 0; step++) {
    offset = offset < 2 ? 0 : expected.lastIndexOf("\n", offset - 2) + 1;
  }
  let line = 1;
  for (let at = expected.indexOf("\n"); at >= 0 && at < offset; at = expected.indexOf("\n", at + 1)) line++;
  return { offset, line };
}

/** The lines that differ, with a few around them. Line numbers are those of `actual`. */
export function lineDiff(expected: string, actual: string): Line[] {
  const start = startOf(expected, actual);
  const left = linesFrom(expected, start.offset, MAX_COMPARED_LINES);
  const right = linesFrom(actual, start.offset, MAX_COMPARED_LINES);
  const hunks = hunksOf(left.lines, right.lines);
  let hasMore = left.end <= expected.length || right.end <= actual.length;
  if (hasMore && hunks.length > 1) {
    // Where the texts go on, what differs at the end of the compared lines may come from the cut alone.
    const last = hunks.at(-1)!;
    const rest = (text: string, end: number, lines: string[]): string =>
      text.slice(end - lines.reduce((sum, line) => sum + line.length + 1, 0));
    hasMore = rest(expected, left.end, last.expected) !== rest(actual, right.end, last.actual);
    last.expected = [];
    last.actual = [];
  }
  const lines: Line[] = [];
  let lineNumber = start.line;
  for (const [index, hunk] of hunks.entries()) {
    const { same } = hunk;
    // The first lines in `same` follow the previous hunk, and the last ones lead into this one.
    const after = index === 0 ? 0 : Math.min(CONTEXT_LINES, same.length);
    lines.push(...contextLines(same.slice(0, after)));
    if (hunk.expected.length + hunk.actual.length === 0) break;
    if (lines.length >= MAX_SHOWN_LINES) {
      hasMore = true;
      break;
    }
    const before = Math.max(after, same.length - CONTEXT_LINES);
    const skipsLines = index === 0 ? lineNumber + before > 1 : before > after;
    if (skipsLines) lines.push({ tone: "dim", text: `@ line ${lineNumber + before}` });
    lines.push(...contextLines(same.slice(before)));
    lines.push(
      ...sideLines("expected", hunk.expected, hunk.actual),
      ...sideLines("actual", hunk.actual, hunk.expected),
    );
    lineNumber += same.length + hunk.actual.length;
  }
  return hasMore ? [...lines, { tone: "dim", text: "… and more differences" }] : lines;
}
