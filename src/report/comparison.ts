/** Expected beside actual, or a diff where they are long. */
import { type Difference, differences, pathText } from "../base/json_compare.ts";
import { oneLine, plural } from "../base/text.ts";
import { lineDiff } from "./line_diff.ts";
import { excerpt, labelled, type Line, parseContainer } from "./lines.ts";
import type { MaskedFailure } from "./masking.ts";
import { commonStart, lookAlikeRemark, visible, visibleAround } from "./visible.ts";

const MAX_SHORT_LENGTH = 80;
const MAX_VALUE_LINES = 20;
const MAX_JSON_DIFF_LINES = 40;
const MAX_COUNTED_DIFFERENCES = 10_000;
const LEGEND: Line = { tone: "dim", text: "- expected  + actual" };

const isShort = (text: string): boolean => text.length <= MAX_SHORT_LENGTH && !text.includes("\n");
const isMultiline = (value: unknown): value is string => typeof value === "string" && value.includes("\n");

function valueLines(tone: "expected" | "actual", text: string | undefined): Line[] {
  if (text === undefined) return [];
  if (!isShort(text)) return labelled(tone, excerpt(text, MAX_VALUE_LINES), tone);
  return labelled(tone, [visible(text).replace(/^ +/, (spaces) => "·".repeat(spaces.length)) || "(empty)"], tone);
}

function differenceLines({ path, expected, actual }: Difference): Line[] {
  const label = oneLine(pathText(path));
  if (isMultiline(expected) && isMultiline(actual)) {
    return [{ tone: "dim", text: `@ ${label}` }, ...lineDiff(expected, actual)];
  }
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
export function comparison({ expected, actual, differsInSecret }: MaskedFailure): Line[] {
  const sideBySide = (): Line[] => [...valueLines("expected", expected), ...valueLines("actual", actual)];
  if (expected === undefined || actual === undefined) return sideBySide();
  const diffLines = diff(expected, actual);
  const lines = diffLines ? [LEGEND, ...diffLines] : sideBySide();
  const remark = differsInSecret ? "they differ in a secret" : lookAlikeRemark(expected, actual);
  return remark ? [...lines, { tone: "dim", text: remark }] : lines;
}
