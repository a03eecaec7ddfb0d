/** CEL's math extensions. */
import { type CelFunc, celFunc, CelScalar, celUint, type CelValue, isCelList, isCelUint } from "@bufbuild/cel";
import { functionError } from "./errors.ts";
import { type CallExpr, createList, identifierOf } from "./tree.ts";
import { describeType, isNumeric, numberOf, type Numeric, wholeNumberOf } from "./values.ts";

const { BOOL, DOUBLE, DYN, INT, UINT } = CelScalar;
const MIN_INT = -(2n ** 63n);

/** A function of the library has a fixed number of parameters, so `math.least(a, b)` becomes `math.least([a, b])`. */
export function packArguments(call: CallExpr): void {
  const isVariadic = identifierOf(call.target) === "math" && Object.hasOwn(EXTREMES, call.function);
  if (isVariadic && call.args.length > 1) call.args = [createList(call.args)];
}

const EXTREMES: Record<string, (candidate: Numeric, best: Numeric) => boolean> = {
  greatest: (candidate, best) => candidate > best,
  least: (candidate, best) => candidate < best,
};

function extreme(name: string, argument: CelValue): CelValue {
  const values = isCelList(argument) ? [...argument] : [argument];
  if (values.length === 0) throw functionError(`math.${name}() was given an empty list`);
  const other = values.find((value) => !isNumeric(value));
  if (other !== undefined) throw functionError(`math.${name}() takes numbers, not ${describeType(other)}`);
  // NaN is neither greater nor less than anything, so the answer would depend on its place.
  if (values.some(Number.isNaN)) throw functionError(`math.${name}() cannot order NaN`);
  return values.reduce((best, value) => EXTREMES[name](numberOf(value), numberOf(best)) ? value : best);
}

const ON_DOUBLES: Record<string, (x: number) => number> = {
  abs: Math.abs,
  ceil: Math.ceil,
  floor: Math.floor,
  // `Math.round` takes -1.5 to -1, where CEL rounds a half away from zero.
  round: (x) => Math.sign(x) * Math.round(Math.abs(x)),
  sign: Math.sign,
  trunc: Math.trunc,
};

const TESTS: Record<string, (x: number) => boolean> = {
  isFinite: Number.isFinite,
  isInf: (x) => Math.abs(x) === Infinity,
  isNaN: Number.isNaN,
};

function absOfInt(x: bigint): bigint {
  if (x === MIN_INT) throw functionError("math.abs() overflows an int");
  return x < 0n ? -x : x;
}

function shiftCount(count: bigint): bigint {
  if (count < 0n) throw functionError("bits cannot be shifted by a negative count");
  return count < 64n ? count : 64n;
}

const ON_BITS: Record<string, (a: bigint, b: bigint) => bigint> = {
  bitAnd: (a, b) => a & b,
  bitOr: (a, b) => a | b,
  bitXor: (a, b) => a ^ b,
  bitShiftLeft: (a, count) => a << shiftCount(count),
  // CEL fills in zeros from the left, also for a negative int.
  bitShiftRight: (a, count) => BigInt.asUintN(64, a) >> shiftCount(count),
};

/** The result has 64 bits, and is a uint where the first argument is one. */
function bitFunction(name: string, count: number, operate: (...args: bigint[]) => bigint): CelFunc {
  return celFunc(name, Array<typeof DYN>(count).fill(DYN), DYN, (...args: CelValue[]) => {
    const bits = operate(...args.map((arg) => wholeNumberOf(arg, name)));
    return isCelUint(args[0]) ? celUint(BigInt.asUintN(64, bits)) : BigInt.asIntN(64, bits);
  });
}

export const MATH_FUNCTIONS: CelFunc[] = [
  ...Object.keys(EXTREMES).map((name) => celFunc(`math.${name}`, [DYN], DYN, (values) => extreme(name, values))),
  ...Object.entries(ON_DOUBLES).map(([name, run]) => celFunc(`math.${name}`, [DOUBLE], DOUBLE, run)),
  ...Object.entries(TESTS).map(([name, run]) => celFunc(`math.${name}`, [DOUBLE], BOOL, run)),
  ...Object.entries(ON_BITS).map(([name, run]) => bitFunction(`math.${name}`, 2, run)),
  bitFunction("math.bitNot", 1, (a) => ~a),
  celFunc("math.abs", [INT], INT, absOfInt),
  celFunc("math.abs", [UINT], UINT, (x) => x),
  celFunc("math.sign", [INT], INT, (x) => BigInt(Math.sign(Number(x)))),
  celFunc("math.sign", [UINT], UINT, (x) => celUint(x.value > 0n ? 1n : 0n)),
  ...[DOUBLE, INT, UINT].map((type) => celFunc("math.sqrt", [type], DOUBLE, (x) => Math.sqrt(Number(numberOf(x))))),
];
