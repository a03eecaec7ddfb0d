/** The comparisons inside a path: `*` patterns and the operators of `#(…)`. */
import { isNumber, type Json, JSON_NUMBER } from "../base/json.ts";
import { asInteger, sameNumber } from "../base/json_compare.ts";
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

/** Whether the value that a query's path gave passes its comparison. As in GJSON, only scalars compare. */
export function passes({ operator, operand }: Query, value: Json): boolean {
  if (!operator) return true;
  if (value === null) return operator === "==" && operand === "null";
  if (typeof value === "object" && !isNumber(value)) return false;
  if (operator === "%" || operator === "!%") {
    return typeof value === "string" && fitsPattern(operand, value) === (operator === "%");
  }
  const sign = order(value, operand);
  if (operator === "!=") return sign !== 0;
  return (sign === 0 && operator.endsWith("=")) || (sign < 0 && operator[0] === "<") ||
    (sign > 0 && operator[0] === ">");
}
