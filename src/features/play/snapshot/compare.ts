/** Compares an output with its baseline. */
import { MIB } from "../../../base/files.ts";
import type { Json, JsonObject } from "../../../base/json.ts";
import { isCollection, isNumber, isObject, sortedJson, tryParseJson } from "../../../base/json.ts";
import { differences, type JsonPath, sameJson } from "../../../base/json_compare.ts";
import type { Snapshot } from "../../../engine/run.ts";
import { parseLoose } from "../../../language/expr/loose_json.ts";
import { removePath } from "../../../language/expr/path/remove.ts";
import type { BaselineBlock, SnapshotRules } from "../../../language/plan.ts";
import { alignMaskedText, alignMasks, type MatchOptions } from "../../../secrets/match_masks.ts";

const MASKED = "<masked>";
/** Of longer JSON, a failure keeps only the parts that differ, and only a few more of those than a report counts. */
const MAX_WHOLE_LENGTH = MIB;
const MAX_KEPT_DIFFERENCES = 10_100;

/** Two texts as they were compared. */
export type Mismatch = { expected: string; actual: string; hint?: string };

/** `masks` is given where both texts have their secrets masked. */
type CompareOptions = { isPlainText?: boolean; masks?: MatchOptions };

/** A baseline's text. A block that has only a type stands for the output's next block of that type. */
export function baselineText(baseline: readonly BaselineBlock[], blocks: Snapshot["blocks"]): string {
  const remaining = [...blocks];
  return baseline.map(({ type, text }) => {
    const at = remaining.findIndex((block) => block.type === type);
    const [taken] = at < 0 ? [] : remaining.splice(at, 1);
    if (type === "text") return text ?? "";
    return text || (taken?.text ?? `[${type}]`);
  }).join("\n");
}

function maskText(text: string, { mask }: SnapshotRules): string {
  return mask.reduce((masked, { regex }) => regex.replaceAll(masked, MASKED), text);
}

function maskLeaves(value: Json, rules: SnapshotRules): Json {
  if (Array.isArray(value)) return value.map((item) => maskLeaves(item, rules));
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskLeaves(item!, rules)]));
  }
  if (typeof value !== "string" && !isNumber(value)) return value;
  const masked = maskText(String(value), rules);
  return masked === String(value) ? value : masked;
}

function parseWithoutIgnored(text: string, { ignore }: SnapshotRules): Json | undefined {
  const value = ignore.length > 0 ? parseLoose(text) : tryParseJson(text);
  return value === undefined ? undefined : ignore.reduce((kept, path) => removePath(path, kept), value);
}

function setAt(root: JsonObject, path: JsonPath, value: Json | undefined): void {
  let parent = root;
  for (const key of path.slice(0, -1)) parent = (parent[key] ??= Object.create(null)) as JsonObject;
  parent[path.at(-1)!] = value;
}

/** The parts of two values that differ. A list becomes a map from its indexes, so each part keeps its path. */
function differingParts(expected: Json, actual: Json): Mismatch {
  const parts = { expected: Object.create(null), actual: Object.create(null) };
  for (const difference of differences(expected, actual).take(MAX_KEPT_DIFFERENCES)) {
    if (difference.path.length === 0) return { expected: sortedJson(expected), actual: sortedJson(actual) };
    setAt(parts.expected, difference.path, difference.expected);
    setAt(parts.actual, difference.path, difference.actual);
  }
  // Two short lines would be shown side by side, and not by path.
  return { expected: `${sortedJson(parts.expected)}\n`, actual: `${sortedJson(parts.actual)}\n` };
}

/** If the two differ, returns them as they were compared. */
export function mismatch(
  baseline: string,
  output: string,
  rules: SnapshotRules,
  { isPlainText, masks }: CompareOptions = {},
): Mismatch | undefined {
  function textMismatch(stored: string, live: string): Mismatch | undefined {
    const expected = maskText(stored, rules);
    const actual = masks ? alignMaskedText(expected, maskText(live, rules), masks) : maskText(live, rules);
    return expected === actual ? undefined : { expected, actual };
  }
  const texts = textMismatch(baseline, output);
  if (!texts) return undefined;
  const before = parseWithoutIgnored(baseline, rules);
  const after = before === undefined ? undefined : parseWithoutIgnored(output, rules);
  // Plain text such as `1.10` is no number, so its spelling matters.
  if (before === undefined || after === undefined || (isPlainText && !isCollection(after))) return texts;
  // A pattern may be written for a value by itself, or for the JSON around it.
  const hasPatterns = rules.mask.length > 0;
  const expected = hasPatterns ? maskLeaves(before, rules) : before;
  let actual = hasPatterns ? maskLeaves(after, rules) : after;
  if (masks) actual = alignMasks(expected, actual, masks);
  if (sameJson(expected, actual)) return undefined;
  if (hasPatterns && !textMismatch(sortedJson(before), sortedJson(after))) return undefined;
  if (Math.max(baseline.length, output.length) > MAX_WHOLE_LENGTH) return differingParts(expected, actual);
  return { expected: sortedJson(expected), actual: sortedJson(actual) };
}
