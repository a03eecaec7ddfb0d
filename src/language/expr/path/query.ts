/** The comparisons inside a path: `*` patterns and the operators of `#(…)`. */
import { isNumber, type Json, JSON_NUMBER } from "../../../base/json.ts";
import { asInteger, sameNumber } from "../../../base/json_compare.ts";
import type { Query } from "./syntax.ts";

/** Whether a whole text matches a pattern of `*`, `?` and `\` escapes. */
export function matchesPattern(pattern: string, text: string): boolean {
  const tokens = pattern.match(/\\[^]|[^]/gu) ?? [];
  const chars = [...text];
  // After a mismatch the last `*` takes one more character. Going back no further keeps the time from being exponential.
  let retry: { token: number; char: number } | undefined;
  let token = 0;
  let char = 0;
  while (char < chars.length) {
    if (tokens[token] === "*") {
      token++;
      retry = { token, char };
    } else if (tokens[token] === "?" || tokens[token]?.replace(/^\\(?=[^])/, "") === chars[char]) {
      token++;
      char++;
    } else {
      if (!retry) return false;
      retry.char++;
      ({ token, char } = retry);
    }
  }
  return tokens.slice(token).every((rest) => rest === "*");
}

/** A whole number becomes a bigint, so that all of its digits are compared. */
function toComparable(literal: string): number | bigint {
  const whole = asInteger(literal);
  return whole === undefined || /e/.test(String(whole)) ? Number(literal) : BigInt(String(whole));
}

/** Below, at or above 0; `NaN` where the two have no order. The value's type says how the operand is read. */
function compare(value: Json, operand: string): number {
  if (isNumber(value)) {
    const literal = JSON_NUMBER.test(operand) ? operand : String(Number(operand.trim() || NaN));
    if (!JSON_NUMBER.test(literal)) return NaN;
    if (sameNumber(String(value), literal)) return 0;
    return toComparable(String(value)) < toComparable(literal) ? -1 : 1;
  }
  if (typeof value === "boolean" && operand !== "true" && operand !== "false") return NaN;
  if (String(value) === operand) return 0;
  return String(value) < operand ? -1 : 1;
}

/** GJSON's `~` tests. A value that is absent is `undefined`. */
function passesTypeTest(test: string, value: Json | undefined): boolean {
  if (test === "~*") return value !== undefined;
  if (value === undefined || value === null) return test !== "~true";
  if (test === "~null") return false;
  if (isNumber(value)) return (Number(String(value)) !== 0) === (test === "~true");
  return typeof value !== "object" && (test === "~true" ? /^(?:1|t|true)$/i : /^(?:0|f|false)$/i).test(String(value));
}

/** Whether a comparison has a meaning for a value: a number and a word have no order, and a pattern needs a string. */
export function canCompare({ operator, operand }: Query, value: Json): boolean {
  if (!operator || (operator === "==" && (operand === "" || operand === "null"))) return true;
  if (operator.endsWith("%")) return typeof value === "string";
  return (typeof value !== "object" || isNumber(value)) && !Number.isNaN(compare(value, operand));
}

/** Whether the value at a query's path, if there is one, passes its comparison. As in GJSON, only scalars compare. */
export function satisfies({ operator, operand, typeTest }: Query, value: Json | undefined): boolean {
  if (typeTest) return passesTypeTest(typeTest, value) === (operator === "==");
  if (!operator || value === undefined) return value !== undefined;
  if (value === null) return operator === "==" && operand === "null";
  if (typeof value === "object" && !isNumber(value)) return operator === "!=" && operand === "null";
  if (operator === "%") return typeof value === "string" && matchesPattern(operand, value);
  if (operator === "!%") return typeof value === "string" && !matchesPattern(operand, value);
  const sign = compare(value, operand);
  const passes = { "==": sign === 0, "!=": sign !== 0, "<": sign < 0, "<=": sign <= 0, ">": sign > 0, ">=": sign >= 0 };
  return passes[operator];
}
