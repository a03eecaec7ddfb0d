/** The comparisons inside a path: `*` patterns and the operators of `#(…)`. */
import { isNumber, type Json, JSON_NUMBER } from "../../base/json.ts";
import { asInteger, sameNumber } from "../../base/json_compare.ts";
import type { Query } from "./path_syntax.ts";

/** Whether a whole text fits a pattern of `*`, `?` and `\` escapes. It never backtracks past the last `*`. */
export function fitsPattern(pattern: string, text: string): boolean {
  const [parts, chars] = [pattern.match(/\\[^]|[^]/gu) ?? [], [...text]];
  let [part, star, resume] = [0, -1, 0];
  for (let at = 0; at < chars.length;) {
    if (parts[part] === "*") [star, resume] = [part++, at];
    else if (parts[part] === "?" || parts[part]?.replace(/^\\(?=[^])/, "") === chars[at]) {
      [part, at] = [part + 1, at + 1];
    } else if (star < 0) return false;
    else [part, at] = [star + 1, ++resume];
  }
  return parts.slice(part).every((rest) => rest === "*");
}

function magnitude(literal: string): number | bigint {
  const whole = asInteger(literal);
  return whole === undefined || /e/.test(String(whole)) ? Number(literal) : BigInt(String(whole));
}

/** Below, at or above 0; `NaN` where the two have no order. The value's type says how the operand is read. */
function order(value: Json, operand: string): number {
  if (isNumber(value)) {
    const literal = JSON_NUMBER.test(operand) ? operand : String(Number(operand.trim() || NaN));
    if (!JSON_NUMBER.test(literal)) return NaN;
    return sameNumber(String(value), literal) ? 0 : magnitude(String(value)) < magnitude(literal) ? -1 : 1;
  }
  if (typeof value === "boolean" && operand !== "true" && operand !== "false") return NaN;
  return String(value) === operand ? 0 : String(value) < operand ? -1 : 1;
}

/** GJSON's `~` tests. A value that is absent is `undefined`. */
function isOfSort(sort: string, value: Json | undefined): boolean {
  if (sort === "~*") return value !== undefined;
  if (value === undefined || value === null) return sort !== "~true";
  if (sort === "~null") return false;
  if (isNumber(value)) return (Number(String(value)) !== 0) === (sort === "~true");
  return typeof value !== "object" && (sort === "~true" ? /^(?:1|t|true)$/i : /^(?:0|f|false)$/i).test(String(value));
}

/** Whether a comparison has a meaning for a value: a number and a word have no order, and only text fits a pattern. */
export function canCompare({ operator, operand }: Query, value: Json): boolean {
  if (!operator || (operator === "==" && (operand === "" || operand === "null"))) return true;
  if (operator.endsWith("%")) return typeof value === "string";
  return (typeof value !== "object" || isNumber(value)) && !Number.isNaN(order(value, operand));
}

/** Whether what a query's path gave, if anything, passes its comparison. As in GJSON, only scalars compare. */
export function passes({ operator, operand, sort }: Query, value: Json | undefined): boolean {
  if (sort) return isOfSort(sort, value) === (operator === "==");
  if (!operator || value === undefined) return value !== undefined;
  if (value === null) return operator === "==" && operand === "null";
  if (typeof value === "object" && !isNumber(value)) return operator === "!=" && operand === "null";
  if (operator === "%" || operator === "!%") {
    return typeof value === "string" && fitsPattern(operand, value) === (operator === "%");
  }
  const sign = order(value, operand);
  if (operator === "!=") return sign !== 0;
  return (sign === 0 && operator.endsWith("=")) || (sign < 0 && operator[0] === "<") ||
    (sign > 0 && operator[0] === ">");
}
