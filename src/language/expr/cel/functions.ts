/** The functions that we add to CEL, and those of the library's that we replace. */
import { celFunc, celList, CelScalar, celUint, listType } from "@bufbuild/cel";
import type { CelFunc, CelList, CelUint, CelValue } from "@bufbuild/cel";
import type { Regex } from "../../../base/regex.ts";
import { parseLoose } from "../loose_json.ts";
import { functionError } from "./errors.ts";
import { method, STRING_FUNCTIONS } from "./strings.ts";
import { type CallExpr, identifierOf } from "./tree.ts";
import { toCel } from "./values.ts";

const { BOOL, DOUBLE, DYN, INT, STRING, UINT } = CelScalar;
const LIST = listType(DYN);

type Numeric = number | bigint;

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

/** `map()` and `filter()` build their result with `result + [item]`, which takes quadratic time. This rewrites that. */
export function appendInPlace(call: CallExpr): void {
  if (call.function !== "_+_" || call.args[1].exprKind.case !== "listExpr") return;
  if (/^(?:@result|__result__)$/.test(identifierOf(call.args[0]) ?? "")) call.function = "@append";
}

/** The array behind each list that `append` made. */
const accumulators = new WeakMap<CelList, CelValue[]>();

function append(list: CelList, more: CelList): CelList {
  const items = accumulators.get(list) ?? [...list];
  items.push(...more);
  if (accumulators.has(list)) return list;
  const accumulator = celList(items);
  accumulators.set(accumulator, items);
  return accumulator;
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
  throw functionError("double() was given a string that is not a number", { actual: text });
}

function fromSeconds(seconds: Numeric): { $typeName: "google.protobuf.Timestamp"; seconds: bigint; nanos: number } {
  const whole = Math.floor(Number(seconds));
  const isInYears1To9999 = whole >= -62135596800 && whole <= 253402300799;
  if (!isInYears1To9999) throw functionError(`timestamp() takes seconds since 1970, and ${seconds} is out of range`);
  const nanos = Math.floor((Number(seconds) - whole) * 1e9);
  return { $typeName: "google.protobuf.Timestamp", seconds: BigInt(whole), nanos };
}

function json(value: CelValue): CelValue {
  if (typeof value !== "string") return value;
  const parsed = parseLoose(value);
  if (parsed === undefined) throw functionError("json() was given a string that is not JSON", { actual: value });
  return toCel(parsed);
}

/** The functions beyond CEL's standard ones. One with a standard signature replaces the library's. */
export function createFunctions(compileRegex: (source: string) => Regex): CelFunc[] {
  const matches = (text: string, pattern: string): boolean => compileRegex(pattern).test(text);
  return [
    ...STRING_FUNCTIONS,
    ...[[INT, DOUBLE] as const, [DOUBLE, INT] as const].flatMap((types) => [
      ...Object.keys(ARITHMETIC).map((name) => celFunc(name, types, DYN, (a, b) => mixedArithmetic(name, a, b))),
      ...Object.entries(ORDER).map(([name, compare]) => celFunc(name, types, BOOL, compare)),
    ]),
    celFunc("_%_", [DOUBLE, DOUBLE], DYN, (a, b) => mixedArithmetic("_%_", a, b)),
    celFunc("int", [STRING], INT, toInt),
    celFunc("uint", [STRING], UINT, toUint),
    celFunc("double", [STRING], DOUBLE, toDouble),
    // The library reads the number as milliseconds, but CEL defines it as seconds.
    ...[INT, DOUBLE].map((type) => celFunc("timestamp", [type], DYN, fromSeconds)),
    celFunc("json", [DYN], DYN, json),
    celFunc("matches", [STRING, STRING], BOOL, matches),
    ...method("matches", matches, [STRING]),
    celFunc("@append", [LIST, LIST], LIST, append),
  ];
}
