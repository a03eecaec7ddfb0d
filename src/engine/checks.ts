/** The checks on a call's output: one row for each. */
import { createFailure, EXIT, type Failure, type FailureDetails, runError } from "../base/errors.ts";
import { getOwn, isObject, type Json, JSON_NUMBER, sortedJson, tryParseJson } from "../base/json.ts";
import { differences, sameJson, sameNumber } from "../base/json_compare.ts";
import { parseLoose } from "../language/expr/loose_json.ts";
import { expand, isWholeTemplate, type Template } from "../language/expr/template.ts";
import { expandValue } from "../language/expr/template_value.ts";
import type { Check } from "../language/plan.ts";
import { evaluateCondition, explain, type Seen } from "./expressions.ts";
import type { Scope } from "./scope.ts";
import { actualTyping } from "./typing.ts";

/** What the checks look at. */
export interface Subject extends Seen {
  /** `grab` or `capture` picked the output out of the whole. */
  narrowed: boolean;
  /** The output is a number that came from JSON. */
  isNumber: boolean;
}

type Row<K extends Check["kind"]> = (check: Check & { kind: K }, subject: Subject, scope: Scope) => Failure | undefined;

const red = ({ span }: Check, message: string, details: FailureDetails): Failure =>
  createFailure(EXIT.failed, message, { span, code: "check_failed", ...details });

/** Every text holds an empty one, so looking for it would check nothing. */
export function needle(template: Template, scope: Scope): string {
  const text = expand(template, scope);
  if (text !== "") return text;
  throw runError("this is empty once its templates are filled in, so it checks nothing", { span: template.span });
}

/** Every string in a value, and in the JSON that its strings hold. The protocol's own keys and block types are not data. */
export function* stringsIn(value: Json | undefined, keys = false, depth = 0): Generator<string> {
  if (typeof value === "string") {
    yield value;
    if (value.includes("\\") && depth < 100) yield* stringsIn(tryParseJson(value), true, depth + 1);
  } else if (Array.isArray(value)) { for (const item of value) yield* stringsIn(item, keys, depth + 1); }
  else if (isObject(value)) {
    for (const [key, item] of Object.entries(value)) {
      if (keys) yield key;
      else if ((key === "type" && depth === 2) || (key === "resultType" && depth === 0)) continue;
      yield* stringsIn(item, keys || key === "structuredContent", depth + 1);
    }
  }
}

/** The part of `actual` that a `json` check looks at, so that a diff shows no key that may be there. */
function pruned(actual: Json, expected: Json | undefined): Json {
  if (Array.isArray(actual) && Array.isArray(expected)) {
    return actual.map((item, index) => pruned(item, expected[index]));
  }
  if (!isObject(actual) || !isObject(expected)) return actual;
  const kept = Object.entries(actual).filter(([key]) => Object.hasOwn(expected, key));
  // Where a key is missing, the ones that are there show what it may have become.
  if (kept.length < Object.keys(expected).length) return actual;
  return Object.fromEntries(kept.map(([key, item]) => [key, pruned(item!, getOwn(expected, key))]));
}

function comparesJson(subset: boolean): Row<"json" | "equals_json"> {
  return (check, { output }, scope) => {
    const actual = subset ? parseLoose(output) : tryParseJson(output);
    let expected = expandValue(check.value, scope, actualTyping(actual));
    if (typeof expected === "string" && actual !== undefined && typeof actual !== "string") {
      expected = tryParseJson(expected) ?? expected;
    }
    if (actual === undefined) {
      // A string or null that `grab` picked has lost its quotes.
      if (expected === output || (expected === null && output === "")) return undefined;
      return red(check, "the output is not JSON", { expected: sortedJson(expected), actual: output });
    }
    if (subset ? differences(expected, actual, true).next().done : sameJson(expected, actual)) return undefined;
    const shown = sortedJson(subset ? pruned(actual, expected) : actual);
    const message = subset ? "the output does not have these values" : "the output is not equal to this JSON";
    return red(check, message, { expected: sortedJson(expected), actual: shown });
  };
}

/** A short text stands beside the output. A long one would be diffed with it, as if the two should be equal. */
function beside(text: string, actual: string): FailureDetails {
  return text.length <= 80 && !text.includes("\n")
    ? { expected: text, actual }
    : { actual, notes: [{ label: "looked for", text }] };
}

const ROWS: { [K in Check["kind"]]: Row<K> } = {
  contains(check, { output }, scope) {
    const text = needle(check.text, scope);
    if (!output.includes(text)) return red(check, `expected the output to contain "${text}"`, beside(text, output));
  },
  not_contains(check, { output, narrowed, reply }, scope) {
    const whole = needle(check.text, scope);
    // A variable that holds a list of texts is that list: its JSON would hardly ever be found.
    const held = isWholeTemplate(check.text) && whole.trimStart().startsWith("[") ? tryParseJson(whole) : undefined;
    const texts = [whole, ...Array.isArray(held) ? held.filter((item) => typeof item === "string") : []];
    for (const place of narrowed ? [stringsIn(output)] : [stringsIn(output), stringsIn(reply.result ?? reply.error)]) {
      for (const actual of place) {
        const text = texts.find((each) => each !== "" && actual.includes(each));
        if (text) return red(check, `expected the output not to contain "${text}"`, { actual });
      }
    }
  },
  matches(check, { output }, scope) {
    const pattern = needle(check.text, scope);
    if (!check.compile(pattern).test(output)) {
      return red(check, `expected the output to match ${pattern}`, beside(pattern, output));
    }
  },
  not_matches(check, { output }, scope) {
    const pattern = needle(check.text, scope);
    if (check.compile(pattern).test(output)) {
      return red(check, `expected the output not to match ${pattern}`, { actual: output });
    }
  },
  equals(check, { output, isNumber }, scope) {
    const [expected, actual] = [expand(check.text, scope).trim(), output.trim()];
    if (expected === actual || (isNumber && JSON_NUMBER.test(expected) && sameNumber(expected, actual))) {
      return undefined;
    }
    // A variable that holds a list or map is that list or map.
    const held = isWholeTemplate(check.text) && /^[[{]/.test(expected) ? tryParseJson(expected) : undefined;
    if (held !== undefined && sameJson(held, tryParseJson(actual))) return undefined;
    return red(check, "the output is not what was expected", { expected, actual });
  },
  equals_json: comparesJson(false),
  json: comparesJson(true),
  rule(check, subject, scope) {
    if (evaluateCondition(check.rule, scope, subject)) return undefined;
    const message = check.message
      ? expand(check.message, scope, true)
      : `the rule is false: ${check.rule.cel.source.trim()}`;
    return red(check, message, { notes: explain(check.rule, scope, subject) });
  },
};

/** Makes one check. It throws where the check itself cannot be made, which is a failure too. */
export function runCheck(check: Check, subject: Subject, scope: Scope): Failure | undefined {
  return (ROWS[check.kind] as Row<Check["kind"]>)(check, subject, scope);
}
