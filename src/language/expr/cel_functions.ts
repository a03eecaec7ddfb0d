/** The functions that we add to CEL, and those of the library's that we replace. */
import {
  type CelFunc,
  celFunc,
  type CelList,
  celList,
  celMethod,
  CelScalar,
  type CelUint,
  celUint,
  type CelValue,
  listType,
} from "@bufbuild/cel";
import { celFailure } from "./cel_errors.ts";
import { STRING_FUNCTIONS } from "./cel_strings.ts";
import { toCel } from "./cel_values.ts";
import { parseLoose } from "./loose_json.ts";
import type { Regex } from "../../base/regex.ts";

const { BOOL, DOUBLE, DYN, INT, STRING, UINT } = CelScalar;
const LIST = listType(DYN);

/** `APPEND(accumulator, [item])` grows a macro's private list in place, where `+` would take quadratic time. */
export const APPEND = "@append";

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
function mixed(name: string, a: Numeric, b: Numeric): Numeric {
  const operate = ARITHMETIC[name];
  const [x, y] = [Number(a), Number(b)];
  if (y === 0 && (name === "_/_" || name === "_%_")) throw celFailure("division by zero");
  const result = operate(x, y);
  const isExact = Math.max(Math.abs(x), Math.abs(y), Math.abs(result)) < 2 ** 53;
  if (isExact || !Number.isInteger(x) || !Number.isInteger(y)) return result;
  if (name === "_/_" && BigInt(a) % BigInt(b) !== 0n) return result;
  return (operate as unknown as (a: bigint, b: bigint) => bigint)(BigInt(a), BigInt(b));
}

const accumulators = new WeakMap<CelList, CelValue[]>();

function append(list: CelList, more: CelList): CelList {
  let items = accumulators.get(list);
  if (!items) accumulators.set(list = celList(items = [...list]), items);
  items.push(...more);
  return list;
}

function toInt(text: string): bigint {
  const digits = /^\s*([+-]?\d+)(?:\.0+)?\s*$/.exec(text)?.[1];
  if (digits === undefined) throw celFailure("int() was given text that is no whole number", { actual: text });
  return BigInt(digits);
}

function toUint(text: string): CelUint {
  if (!/^\s*\+?\d+\s*$/.test(text)) throw celFailure("uint() was given text that is not digits", { actual: text });
  return celUint(BigInt(text));
}

function toDouble(text: string): number {
  if (/^\s*[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?\s*$/i.test(text)) return Number(text);
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  throw celFailure("double() was given text that is no number", { actual: text });
}

function fromSeconds(seconds: Numeric): { $typeName: "google.protobuf.Timestamp"; seconds: bigint; nanos: number } {
  const whole = Math.floor(Number(seconds));
  if (!(whole >= -62135596800 && whole <= 253402300799)) {
    throw celFailure(`timestamp() takes seconds since 1970, and ${seconds} is out of range`);
  }
  return {
    $typeName: "google.protobuf.Timestamp",
    seconds: BigInt(whole),
    nanos: Math.floor((Number(seconds) - whole) * 1e9),
  };
}

function json(value: CelValue): CelValue {
  if (typeof value !== "string") return value;
  const parsed = parseLoose(value);
  if (parsed === undefined) throw celFailure("json() was given text that is not JSON", { actual: value });
  return toCel(parsed);
}

/** The functions beyond CEL's standard ones. One with a standard signature replaces the library's. */
export function celFunctions(regex: (source: string) => Regex): CelFunc[] {
  return [
    ...STRING_FUNCTIONS,
    ...[[INT, DOUBLE] as const, [DOUBLE, INT] as const].flatMap((types) => [
      ...Object.keys(ARITHMETIC).map((name) =>
        celFunc(name, types, DYN, (a: Numeric, b: Numeric) => mixed(name, a, b))
      ),
      ...Object.entries(ORDER).map(([name, compare]) => celFunc(name, types, BOOL, compare)),
    ]),
    celFunc("_%_", [DOUBLE, DOUBLE], DYN, (a, b) => mixed("_%_", a, b)),
    celFunc("int", [STRING], INT, toInt),
    celFunc("uint", [STRING], UINT, toUint),
    celFunc("double", [STRING], DOUBLE, toDouble),
    // The library takes the number for milliseconds.
    ...[INT, DOUBLE].map((type) => celFunc("timestamp", [type], DYN, fromSeconds)),
    celFunc("json", [DYN], DYN, json),
    celFunc("matches", [STRING, STRING], BOOL, (text, pattern) => regex(pattern).test(text)),
    celMethod("matches", STRING, [STRING], BOOL, function (pattern) {
      return regex(pattern).test(this);
    }),
    celFunc(APPEND, [LIST, LIST], LIST, append),
  ];
}
