/** Expected beside actual, or where they are long, a diff of bounded size and cost. */
import { diffArrays } from "diff/lib/diff/array.js";
import { type Difference, differences, pathText } from "../base/json_compare.ts";
import { commonStart, oneLine, plural } from "../base/text.ts";
import { excerpt, labelled, type Line, linesFrom, parseContainer } from "./lines.ts";
import type { MaskedFailure } from "./masking.ts";
import { lookAlikeRemark, visible, visibleAround } from "./visible.ts";

const MAX_SHORT_LENGTH = 80;
const MAX_VALUE_LINES = 20;
const MAX_JSON_DIFF_LINES = 40;
const MAX_COUNTED_DIFFERENCES = 10_000;
const CONTEXT_LINES = 2;
const MAX_COMPARED_LINES = 2000;
const MAX_EDITS = 500;
const MAX_LINES_PER_SIDE = 20;
const MAX_SHOWN_LINES = 80;
const LEGEND: Line = { tone: "dim", text: "- expected  + actual" };

const isShort = (text: string): boolean => text.length <= MAX_SHORT_LENGTH && !text.includes("\n");
const isMultiline = (value: unknown): value is string => typeof value === "string" && value.includes("\n");

/** Lines that both texts have, then the lines that only one of them has. */
type Hunk = { same: string[]; expected: string[]; actual: string[] };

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

const contextLine = (line: string): Line => ({ text: `  ${visibleAround(line)}`.trimEnd() });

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
function lineDiff(expected: string, actual: string): Line[] {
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
  for (const [index, { same, expected: removed, actual: added }] of hunks.entries()) {
    // The first lines in `same` follow the previous hunk, and the last ones lead into this one.
    const after = index === 0 ? 0 : Math.min(CONTEXT_LINES, same.length);
    lines.push(...same.slice(0, after).map(contextLine));
    if (removed.length + added.length === 0) break;
    if (lines.length >= MAX_SHOWN_LINES) {
      hasMore = true;
      break;
    }
    const before = Math.max(after, same.length - CONTEXT_LINES);
    const skipsLines = index === 0 ? lineNumber + before > 1 : before > after;
    if (skipsLines) lines.push({ tone: "dim", text: `@ line ${lineNumber + before}` });
    lines.push(...same.slice(before).map(contextLine));
    lines.push(...sideLines("expected", removed, added), ...sideLines("actual", added, removed));
    lineNumber += same.length + added.length;
  }
  return hasMore ? [...lines, { tone: "dim", text: "… and more differences" }] : lines;
}

function valueLines(tone: "expected" | "actual", text: string | undefined): Line[] {
  if (text === undefined) return [];
  if (!isShort(text)) return labelled(tone, excerpt(text, MAX_VALUE_LINES), tone);
  return labelled(tone, [visible(text).replace(/^ +/, (spaces) => "·".repeat(spaces.length)) || "(empty)"], tone);
}

function differenceLines({ path, expected, actual }: Difference): Line[] {
  const label = oneLine(pathText(path));
  const isText = isMultiline(expected) && isMultiline(actual);
  if (isText) return [{ tone: "dim", text: `@ ${label}` }, ...lineDiff(expected, actual)];
  const expectedText = JSON.stringify(expected) ?? "";
  const actualText = JSON.stringify(actual) ?? "";
  const offset = commonStart(expectedText, actualText);
  return [
    { tone: "expected", text: `- ${label}: ${visibleAround(expectedText, offset) || "(absent)"}` },
    { tone: "actual", text: `+ ${label}: ${visibleAround(actualText, offset) || "(absent)"}` },
  ];
}

function jsonDiff(expectedText: string, actualText: string): Line[] | undefined {
  const expected = parseContainer(expectedText);
  const actual = expected && parseContainer(actualText);
  if (!expected || !actual) return undefined;
  const lines: Line[] = [];
  let omitted = 0;
  try {
    for (const difference of differences(expected, actual)) {
      if (lines.length < MAX_JSON_DIFF_LINES) lines.push(...differenceLines(difference));
      else omitted++;
      if (omitted === MAX_COUNTED_DIFFERENCES) break;
    }
  } catch (error) {
    // JSON that nests too deeply to walk still has a diff by line.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
  const count = `${omitted === MAX_COUNTED_DIFFERENCES ? "at least " : ""}${plural(omitted, "more difference")}`;
  if (omitted > 0) lines.push({ tone: "dim", text: `… and ${count}` });
  return lines.length > 0 ? lines : undefined;
}

function diff(expected: string, actual: string): Line[] | undefined {
  if (expected === actual || (isShort(expected) && isShort(actual))) return undefined;
  // A word and a long text, as `contains` gives, read better side by side.
  return jsonDiff(expected, actual) ?? (isShort(expected) || actual === "" ? undefined : lineDiff(expected, actual));
}

/** What a failure expected and what it got, in few lines for texts of any size. */
export function comparison({ expected, actual, comparesJson, differsInSecret }: MaskedFailure): Line[] {
  const sideBySide = (): Line[] => [...valueLines("expected", expected), ...valueLines("actual", actual)];
  if (expected === undefined || actual === undefined) return sideBySide();
  const diffLines = (comparesJson ? jsonDiff(expected, actual) : undefined) ?? diff(expected, actual);
  const lines = diffLines ? [LEGEND, ...diffLines] : sideBySide();
  const remark = differsInSecret ? "they differ in a secret" : lookAlikeRemark(expected, actual);
  return remark ? [...lines, { tone: "dim", text: remark }] : lines;
}
