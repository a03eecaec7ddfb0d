/** Compares an output with its baseline. */
import { isCollection, isNumber, isObject, type Json, sortedJson, tryParseJson } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import type { Snapshot } from "../../../engine/run.ts";
import { parseLoose } from "../../../language/expr/loose_json.ts";
import { removePath } from "../../../language/expr/path/remove.ts";
import type { BaselineBlock, SnapshotRules } from "../../../language/plan.ts";

const MASKED = "<masked>";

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

/** If the two differ, returns them as they were compared: as `expected` and `actual`. */
export function mismatch(baseline: string, output: string, rules: SnapshotRules, isPlainText = false) {
  const texts = { expected: maskText(baseline, rules), actual: maskText(output, rules) };
  if (texts.expected === texts.actual) return undefined;
  const before = parseWithoutIgnored(baseline, rules);
  const after = parseWithoutIgnored(output, rules);
  // Plain text such as `1.10` is no number, so its spelling matters.
  if (before === undefined || after === undefined || (isPlainText && !isCollection(after))) return texts;
  // A pattern may be written for a value by itself, or for the JSON around it.
  const hasMasks = rules.mask.length > 0;
  const expected = hasMasks ? maskLeaves(before, rules) : before;
  const actual = hasMasks ? maskLeaves(after, rules) : after;
  if (sameJson(expected, actual)) return undefined;
  if (hasMasks && maskText(sortedJson(before), rules) === maskText(sortedJson(after), rules)) return undefined;
  return { expected: sortedJson(expected), actual: sortedJson(actual) };
}
