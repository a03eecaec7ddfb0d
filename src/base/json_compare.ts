/** Compares JSON values exactly: numbers by value at any size, objects in any key order. */
import { getOwn, isNumber, isObject, type Json, type JsonObject, numberFrom, type RawNumber } from "./json.ts";

/** The keys and indexes that lead to a part of a value. */
export type JsonPath = readonly (string | number)[];

/** One path at which two values differ. A side that has no value there is `undefined`. */
export type Difference = { path: JsonPath; expected: Json | undefined; actual: Json | undefined };

const DECIMAL = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

function parseDecimal(literal: string): { sign: string; digits: string; exponent: number } {
  const [, sign = "", whole = literal, fraction = "", power = "0"] = DECIMAL.exec(literal) ?? [];
  const padded = (whole + fraction).replace(/^0+/, "");
  let end = padded.length;
  while (padded[end - 1] === "0") end--;
  if (end === 0) return { sign: "", digits: "0", exponent: 0 };
  return { sign, digits: padded.slice(0, end), exponent: Number(power) - fraction.length + padded.length - end };
}

export function sameNumber(leftLiteral: string, rightLiteral: string): boolean {
  const a = parseDecimal(leftLiteral);
  const b = parseDecimal(rightLiteral);
  return a.sign === b.sign && a.digits === b.digits && a.exponent === b.exponent;
}

/** A whole number written as an integer (`5.0` is `5`, `1.2e+12` is `1200000000000`), else `undefined`. */
export function asInteger(literal: string): number | RawNumber | undefined {
  const { sign, digits, exponent } = parseDecimal(literal);
  return exponent >= 0 && exponent <= 308 ? numberFrom(sign + digits + "0".repeat(exponent)) : undefined;
}

/** Every difference, in document order. With `subset`, an actual object may have more keys. */
export function* differences(
  expected?: Json,
  actual?: Json,
  subset = false,
  path: JsonPath = [],
): Generator<Difference> {
  // Parts that are the same are skipped before the call, since a generator and a path for each take much memory.
  if (Array.isArray(expected) && Array.isArray(actual)) {
    for (let index = 0; index < Math.max(expected.length, actual.length); index++) {
      if (sameJson(expected[index], actual[index])) continue;
      yield* differences(expected[index], actual[index], subset, [...path, index]);
    }
  } else if (isObject(expected) && isObject(actual)) {
    for (const key of new Set([...Object.keys(expected), ...(subset ? [] : Object.keys(actual))])) {
      if (sameJson(getOwn(expected, key), getOwn(actual, key))) continue;
      yield* differences(getOwn(expected, key), getOwn(actual, key), subset, [...path, key]);
    }
  } else if (!sameJson(expected, actual)) yield { path, expected, actual };
}

function sameItems(left: Json[], right: Json[]): boolean {
  if (left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (!sameJson(left[index], right[index])) return false;
  return true;
}

function sameEntries(left: JsonObject, right: JsonObject): boolean {
  for (const key in left) if (!sameJson(left[key], getOwn(right, key))) return false;
  for (const key in right) if (right[key] !== undefined && !Object.hasOwn(left, key)) return false;
  return true;
}

export function sameJson(left: Json | undefined, right: Json | undefined): boolean {
  if (left === right) return true;
  if (isNumber(left) && isNumber(right)) return sameNumber(String(left), String(right));
  if (Array.isArray(left) && Array.isArray(right)) return sameItems(left, right);
  return isObject(left) && isObject(right) && sameEntries(left, right);
}

/** A path in the syntax of `grab`. */
export function pathText(path: JsonPath): string {
  return path.map((part) => String(part).replace(/[\\.*?|#@[\]{}(),:]|^!|^\$$/g, "\\$&")).join(".") || "(whole value)";
}
