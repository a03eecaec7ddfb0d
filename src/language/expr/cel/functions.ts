/** The functions that we add to CEL, and those of the library's that we replace. */
import { celFunc, CelScalar, celUint } from "@bufbuild/cel";
import type { CelFunc, CelUint, CelValue } from "@bufbuild/cel";
import type { Json } from "../../../base/json.ts";
import type { Regex } from "../../../base/regex.ts";
import { parseLoose } from "../loose_json.ts";
import { BASE64_FUNCTIONS } from "./base64.ts";
import { functionError } from "./errors.ts";
import { LIST_FUNCTIONS } from "./lists.ts";
import { MATH_FUNCTIONS } from "./math.ts";
import { method, STRING_FUNCTIONS } from "./strings.ts";
import { TIME_FUNCTIONS } from "./times.ts";
import { type Numeric, toCel } from "./values.ts";

const { BOOL, DOUBLE, DYN, INT, STRING, UINT } = CelScalar;

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "_+_": (a, b) => a + b,
  "_-_": (a, b) => a - b,
  "_*_": (a, b) => a * b,
  "_/_": (a, b) => a / b,
  "_%_": (a, b) => a % b,
};

const ORDER: Record<string, (a: Numeric, b: Numeric) => boolean> = {
  "_<_": (a, b) => a < b,
  "_<=_": (a, b) => a <= b,
  "_>_": (a, b) => a > b,
  "_>=_": (a, b) => a >= b,
};

/** Arithmetic on an int and a double gives a double, unless that would cost a whole number its last digits. */
function mixedArithmetic(name: string, a: Numeric, b: Numeric): Numeric {
  const operate = ARITHMETIC[name];
  const x = Number(a);
  const y = Number(b);
  if (y === 0 && (name === "_/_" || name === "_%_")) throw functionError("division by zero");
  const result = operate(x, y);
  const isExact = Math.max(Math.abs(x), Math.abs(y), Math.abs(result)) < 2 ** 53;
  if (isExact || !Number.isInteger(x) || !Number.isInteger(y)) return result;
  if (name === "_/_" && BigInt(a) % BigInt(b) !== 0n) return result;
  return (operate as unknown as (a: bigint, b: bigint) => bigint)(BigInt(a), BigInt(b));
}

function toInt(text: string): bigint {
  const digits = /^\s*([+-]?\d+)(?:\.0+)?\s*$/.exec(text)?.[1];
  if (digits !== undefined) return BigInt(digits);
  throw functionError("int() was given a string that is not a whole number", { actual: text });
}

function toUint(text: string): CelUint {
  if (/^\s*\+?\d+\s*$/.test(text)) return celUint(BigInt(text));
  throw functionError("uint() was given a string that is not digits", { actual: text });
}

function toDouble(text: string): number {
  if (/^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?\s*$/i.test(text)) return Number(text);
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  if (text === "NaN") return NaN;
  throw functionError("double() was given a string that is not a number", { actual: text });
}

/** The last long texts that `json()` read. A loop or a macro may read the same list once for each of its items. */
const recentlyParsed = new Map<string, Json | undefined>();
const MAX_RECENT_TEXTS = 4;
const MIN_KEPT_LENGTH = 1000;

function parseOnce(text: string): Json | undefined {
  if (text.length < MIN_KEPT_LENGTH) return parseLoose(text);
  const parsed = recentlyParsed.get(text) ?? parseLoose(text);
  // Adding it again makes it the last to be dropped.
  recentlyParsed.delete(text);
  recentlyParsed.set(text, parsed);
  if (recentlyParsed.size > MAX_RECENT_TEXTS) recentlyParsed.delete(recentlyParsed.keys().next().value!);
  return parsed;
}

function json(value: CelValue): CelValue {
  if (typeof value !== "string") return value;
  const parsed = parseOnce(value);
  if (parsed === undefined) throw functionError("json() was given a string that is not JSON", { actual: value });
  return toCel(parsed);
}

/** The functions beyond CEL's standard ones. One with a standard signature replaces the library's. */
export function createFunctions(compileRegex: (source: string) => Regex): CelFunc[] {
  const matches = (text: string, pattern: string): boolean => compileRegex(pattern).test(text);
  return [
    ...STRING_FUNCTIONS,
    ...TIME_FUNCTIONS,
    ...LIST_FUNCTIONS,
    ...MATH_FUNCTIONS,
    ...BASE64_FUNCTIONS,
    ...[[INT, DOUBLE] as const, [DOUBLE, INT] as const].flatMap((types) => [
      ...Object.keys(ARITHMETIC).map((name) => celFunc(name, types, DYN, (a, b) => mixedArithmetic(name, a, b))),
      ...Object.entries(ORDER).map(([name, compare]) => celFunc(name, types, BOOL, compare)),
    ]),
    celFunc("_%_", [DOUBLE, DOUBLE], DYN, (a, b) => mixedArithmetic("_%_", a, b)),
    celFunc("int", [STRING], INT, toInt),
    celFunc("uint", [STRING], UINT, toUint),
    celFunc("double", [STRING], DOUBLE, toDouble),
    celFunc("json", [DYN], DYN, json),
    celFunc("matches", [STRING, STRING], BOOL, matches),
    ...method("matches", matches, [STRING]),
  ];
}
