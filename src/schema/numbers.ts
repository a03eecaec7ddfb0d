/** The validator knows only doubles. This keeps its verdict exact for integers beyond 2^53. */
import { isNumber, isObject, type Json, type JsonObject } from "../base/json.ts";

/** For the digits of each big integer, the double that replaces it in both the schema and the value. */
export type Substitutes = ReadonlyMap<string, number>;

/** A copy for the validator. Its objects have no prototype that could be mistaken for a property. */
export function toDoubles(value: Json, substitutes: Substitutes): Json {
  if (isNumber(value)) return substitutes.size > 0 ? substitutes.get(String(value)) ?? Number(value) : Number(value);
  if (Array.isArray(value)) return value.map((item) => toDoubles(item, substitutes));
  if (!isObject(value)) return value;
  const copy: JsonObject = Object.create(null);
  for (const key of Object.keys(value)) if (value[key] !== undefined) copy[key] = toDoubles(value[key], substitutes);
  return copy;
}

function collectBigIntegers(value: Json | undefined, found: Set<bigint>): void {
  if (isNumber(value)) {
    if (Math.abs(Number(value)) >= 2 ** 53 && /^-?\d{1,300}$/.test(String(value))) found.add(BigInt(String(value)));
  } else if (typeof value === "object" && value !== null) {
    for (const item of Object.values(value)) collectBigIntegers(item, found);
  }
}

/** Doubles that are near the big integers, all different, and in the same order. None if the value has no such integer. */
export function chooseSubstitutes(schema: Json, value: Json): Substitutes {
  const integers = new Set<bigint>();
  collectBigIntegers(value, integers);
  if (integers.size > 0) collectBigIntegers(schema, integers);
  const substitutes = new Map<string, number>();
  let last = -Infinity;
  for (const integer of [...integers].sort((a, b) => a < b ? -1 : 1)) {
    last = Number(integer) > last ? Number(integer) : last + Math.max(2, Math.abs(last) * Number.EPSILON);
    substitutes.set(String(integer), last);
  }
  return substitutes;
}

/** A substitute keeps its integer's order but not its divisors, so this schema lists the ones that are multiples. */
export function exactMultipleOf(unit: number, substitutes: Substitutes): JsonObject {
  if (!Number.isInteger(unit) || unit <= 0) return { multipleOf: unit };
  const multiples = [...substitutes].filter(([digits]) => BigInt(digits) % BigInt(unit) === 0n);
  const otherwise = { if: { enum: [...substitutes.values()] }, then: false, else: { multipleOf: unit } };
  return { if: { enum: multiples.map(([, double]) => double) }, else: otherwise };
}
