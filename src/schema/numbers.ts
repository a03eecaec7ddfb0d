/** The validator knows doubles only. This keeps its verdict exact for integers beyond 2^53. */
import { isNumber, type Json, type JsonObject } from "../base/json.ts";

/** How a schema's numbers are changed to go with an instance that holds big integers. */
export interface ExactNumbers {
  convert(value: Json): Json;
  /** A schema that asserts `multipleOf`. */
  multipleOf(unit: number): Json;
  /** Puts the true digits back into a message. */
  respell(message: string): string;
}

function isBigInteger(number: Json): boolean {
  return Math.abs(Number(number)) >= 2 ** 53 && /^-?\d{1,300}$/.test(String(number));
}

/** A copy with doubles from `double`, and no prototype to mistake for a property. */
function plain(value: Json, double: (number: Json) => number): Json {
  if (typeof value !== "object" || value === null || isNumber(value)) return isNumber(value) ? double(value) : value;
  if (Array.isArray(value)) return value.map((item) => plain(item, double));
  const copy: JsonObject = Object.create(null);
  for (const key of Object.keys(value)) if (value[key] !== undefined) copy[key] = plain(value[key], double);
  return copy;
}

/** Doubles to stand in for the big integers in `values`: near them, all different, and in the same order. */
function standIns(values: Json): ExactNumbers {
  const integers = new Set<bigint>();
  plain(values, (number) => (isBigInteger(number) && integers.add(BigInt(String(number))), 0));
  const doubles = new Map<string, number>();
  let last = -Infinity;
  for (const integer of [...integers].sort((a, b) => a < b ? -1 : 1)) {
    last = Number(integer) > last ? Number(integer) : last + Math.max(2, Math.abs(last) * Number.EPSILON);
    doubles.set(String(integer), last);
  }
  const spellings = new Map(Array.from(doubles, ([digits, double]) => [String(double), digits]));
  return {
    convert: (value) => plain(value, (number) => doubles.get(String(number)) ?? Number(number)),
    multipleOf(unit) {
      if (!Number.isInteger(unit) || unit <= 0) return { multipleOf: unit };
      const multiples = [...doubles].filter(([digits]) => BigInt(digits) % BigInt(unit) === 0n).map(([, double]) =>
        double
      );
      const others = { if: { enum: [...doubles.values()] }, then: false, else: { multipleOf: unit } };
      return { if: { enum: multiples }, else: others };
    },
    respell: (message) => message.replace(/-?\d[\d.]*(?:e\+\d+)?/g, (double) => spellings.get(double) ?? double),
  };
}

/** A value as the validator takes it. Where it holds a big integer, the schema must be prepared with `exact`. */
export function instanceFor(schema: Json, value: Json): { instance: Json; exact?: ExactNumbers } {
  let hasBig = false;
  const instance = plain(value, (number) => (hasBig ||= isBigInteger(number), Number(number)));
  const exact = hasBig ? standIns([schema, value]) : undefined;
  return { instance: exact?.convert(value) ?? instance, exact };
}
