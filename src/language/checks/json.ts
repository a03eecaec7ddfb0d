/** `json`, and the comparison of JSON that `equals` shares. */
import type { Failure } from "../../base/errors.ts";
import { getOwn, isCollection, isObject, type Json, sortedJson, tryParseJson } from "../../base/json.ts";
import { differences } from "../../base/json_compare.ts";
import { expandValue, type ValueTemplate } from "../expr/template_value.ts";
import { nonEmpty } from "../field.ts";
import { outputForComparison, parseOutput, typingLike } from "../v1/text_view.ts";
import { checkFailure, type CheckInput, type CheckType } from "./check_type.ts";

/** The part of `actual` that is compared, so that a diff shows no extra key that is allowed. */
function comparedPart(actual: Json, expected: Json | undefined): Json {
  if (Array.isArray(actual) && Array.isArray(expected)) {
    return actual.map((item, index) => comparedPart(item, expected[index]));
  }
  if (!isObject(actual) || !isObject(expected)) return actual;
  const kept = Object.entries(actual).filter(([key]) => Object.hasOwn(expected, key));
  // Where a key is missing, the other keys show what it may have been renamed to.
  if (kept.length < Object.keys(expected).length) return actual;
  return Object.fromEntries(kept.map(([key, item]) => [key, comparedPart(item!, getOwn(expected, key))]));
}

/** A string in the file may be a list or map written as JSON text. One with templates matches a value by its text. */
function expandExpected(template: ValueTemplate, actual: Json, { variables }: CheckInput): Json {
  const expected = expandValue(template, variables, typingLike(actual));
  if (typeof expected !== "string" || typeof actual === "string") return expected;
  const parsed = tryParseJson(expected) ?? expected;
  return template.kind === "text" || isCollection(parsed) ? parsed : expected;
}

/** Compares the output with a value. In a `subset` comparison, the output's objects may have more keys. */
export function compareJson(template: ValueTemplate, input: CheckInput, mode: "subset" | "equal"): Failure[] {
  const { output } = input;
  const subset = mode === "subset";
  const parsed = subset ? parseOutput(output) : output.parsed;
  const actual = outputForComparison(output, parsed);
  const expected = expandExpected(template, actual, input);
  if (expected === output.json || differences(expected, actual, subset).next().done) return [];
  const details = { expected: sortedJson(expected), actual: output.text };
  if (parsed === undefined && output.isPlainText) return [checkFailure("the output is not JSON", details)];
  details.actual = sortedJson(subset ? comparedPart(actual, expected) : actual);
  const message = subset ? "the output does not have these values" : "the output is not equal to this JSON";
  return [checkFailure(message, details)];
}

export const json: CheckType<ValueTemplate> = {
  field: nonEmpty("any", "The output has these values. An object may have more keys."),
  subject: "output",
  compile: (node, compiler) => compiler.value(node, "argument", "strict"),
  run: (template, input) => compareJson(template, input, "subset"),
};
