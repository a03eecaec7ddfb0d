/** Holds an output against its baseline. */
import { isCollection, isNumber, isObject, type Json, sortedJson, tryParseJson } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import type { Snapshot } from "../../../engine/run.ts";
import { parseLoose } from "../../../language/expr/loose_json.ts";
import { removePath } from "../../../language/expr/path_remove.ts";
import type { BaselineBlock } from "../../../language/plan.ts";

type Rules = Snapshot["rules"];

const MASKED = "<masked>";

/** A baseline's text. A block that has only a type stands for the output's next block of that type. */
export function baselineText(baseline: readonly BaselineBlock[], blocks: Snapshot["blocks"]): string {
  const left = [...blocks];
  return baseline.map(({ type, text }) => {
    const at = left.findIndex((block) => block.type === type);
    const [taken] = at < 0 ? [] : left.splice(at, 1);
    return type === "text" ? text ?? "" : text || (taken?.text ?? `[${type}]`);
  }).join("\n");
}

function maskText(text: string, { mask }: Rules): string {
  return mask.reduce((masked, { regex }) => regex.replaceAll(masked, MASKED), text);
}

function maskLeaves(value: Json, rules: Rules): Json {
  if (Array.isArray(value)) return value.map((item) => maskLeaves(item, rules));
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, maskLeaves(item!, rules)]));
  }
  if (typeof value !== "string" && !isNumber(value)) return value;
  const masked = maskText(String(value), rules);
  return masked === String(value) ? value : masked;
}

function valueOf(text: string, { ignore }: Rules): Json | undefined {
  const value = ignore.length > 0 ? parseLoose(text) : tryParseJson(text);
  return value === undefined ? undefined : ignore.reduce((kept, path) => removePath(path, kept), value);
}

/** The two sides as they were compared, where they differ. */
export function mismatch(
  baseline: string,
  output: string,
  rules: Rules,
  isPlainText = false,
): { expected: string; actual: string } | undefined {
  const [expected, actual] = [baseline, output].map((text) => maskText(text, rules));
  if (expected === actual) return undefined;
  const [before, now] = [baseline, output].map((text) => valueOf(text, rules));
  // Plain text such as `1.10` is no number, so its spelling matters.
  if (before === undefined || now === undefined || (isPlainText && !isCollection(now))) return { expected, actual };
  if (rules.mask.length === 0) {
    return sameJson(before, now) ? undefined : { expected: sortedJson(before), actual: sortedJson(now) };
  }
  // A pattern may be written for a value by itself, or for the JSON around it.
  const [left, right] = [before, now].map((value) => maskLeaves(value, rules));
  if (sameJson(left, right) || maskText(sortedJson(before), rules) === maskText(sortedJson(now), rules)) {
    return undefined;
  }
  return { expected: sortedJson(left), actual: sortedJson(right) };
}
