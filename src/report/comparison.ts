/** Expected beside actual, or a diff where they are long. */
import { MIB } from "../base/files.ts";
import { type Json, tryParseJson } from "../base/json.ts";
import { type Difference, differences, pathText } from "../base/json_compare.ts";
import { oneLine, plural } from "../base/text.ts";
import { lineDiff } from "./line_diff.ts";
import { excerpt, labelled, type Line, type Mask } from "./lines.ts";
import { commonStart, lookAlike, visible, visibleAround } from "./visible.ts";

const SHORT = 80;
const EXCERPT_LINES = 20;
const SHOWN_PATHS = 20;
const COUNTED_PATHS = 10_000;
const PARSED_LENGTH = 16 * MIB;
const LEGEND: Line = { tone: "dim", text: "- expected  + actual" };

const isShort = (text: string): boolean => text.length <= SHORT && !text.includes("\n");

function value(tone: "expected" | "actual", text: string | undefined): Line[] {
  if (text === undefined) return [];
  if (!isShort(text)) return labelled(tone, excerpt(text, EXCERPT_LINES), tone);
  return labelled(tone, [visible(text).replace(/^ +/, (spaces) => "·".repeat(spaces.length)) || "(empty)"], tone);
}

function container(text: string): Json | undefined {
  return text.length <= PARSED_LENGTH && /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined;
}

/** Parsing undoes a text's escapes, which may have hidden a secret, so what comes out of it is masked again. */
function differenceLines({ path, expected, actual }: Difference, mask: Mask): Line[] {
  const place = oneLine(pathText(path.map((part) => typeof part === "string" ? mask(part) : part)));
  if (typeof expected === "string" && typeof actual === "string" && expected.includes("\n") && actual.includes("\n")) {
    return [{ tone: "dim", text: `@ ${place}` }, ...lineDiff(mask(expected), mask(actual))];
  }
  const [left, right] = [expected, actual].map((side) => side === undefined ? "" : mask(JSON.stringify(side)));
  const at = commonStart(left, right);
  return [
    { tone: "expected", text: `- ${place}: ${visibleAround(left, at) || "(absent)"}` },
    { tone: "actual", text: `+ ${place}: ${visibleAround(right, at) || "(absent)"}` },
  ];
}

function jsonDiff(expected: string, actual: string, mask: Mask): Line[] | undefined {
  const left = container(expected), right = left && container(actual);
  if (!left || !right) return undefined;
  const lines: Line[] = [];
  let more = 0;
  try {
    for (const difference of differences(left, right)) {
      if (lines.length < 2 * SHOWN_PATHS) lines.push(...differenceLines(difference, mask));
      else if (++more === COUNTED_PATHS) break;
    }
  } catch (error) {
    // Nesting too deep to walk still has a diff by line.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
  const count = `${more === COUNTED_PATHS ? "at least " : ""}${plural(more, "more difference")}`;
  if (more > 0) lines.push({ tone: "dim", text: `… and ${count}` });
  return lines.length > 0 ? lines : undefined;
}

function diff(expected: string, actual: string, mask: Mask): Line[] | undefined {
  if (expected === actual || (isShort(expected) && isShort(actual))) return undefined;
  // A word beside a long text, as `contains` gives, is no diff.
  return jsonDiff(expected, actual, mask) ??
    (isShort(expected) || actual === "" ? undefined : lineDiff(expected, actual));
}

/** What a failure wanted and what it got. The lines are few for texts of any size. */
export function comparison(wanted: string | undefined, got: string | undefined, mask: Mask): Line[] {
  const [expected, actual] = [wanted && mask(wanted), got && mask(got)];
  const beside = (): Line[] => [...value("expected", expected), ...value("actual", actual)];
  if (expected === undefined || actual === undefined) return beside();
  const changed = diff(expected, actual, mask);
  const lines = changed ? [LEGEND, ...changed] : beside();
  const remark = expected === actual && wanted !== got ? "they differ in a secret" : lookAlike(expected, actual);
  return remark ? [...lines, { tone: "dim", text: remark }] : lines;
}
