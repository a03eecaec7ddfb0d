/** The validator knows only doubles. This keeps its verdict exact for integers beyond 2^53. */
import { isNumber, type Json, type JsonObject } from "../base/json.ts";

/** For the digits of each big integer, the double that replaces it in both the schema and the value. */
export type Substitutes = ReadonlyMap<string, number>;

/** A copy whose objects have no prototype that could be mistaken for a property. */
function mapNumbers(value: Json, convert: (number: Json) => number): Json {
  if (isNumber(value)) return convert(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapNumbers(item, convert));
  const copy: JsonObject = Object.create(null);
  for (const key of Object.keys(value)) if (value[key] !== undefined) copy[key] = mapNumbers(value[key], convert);
  return copy;
}

export function toDoubles(value: Json, substitutes: Substitutes | undefined): Json {
  return mapNumbers(value, (number) => substitutes?.get(String(number)) ?? Number(number));
}

/** A value as the validator takes it. If it has a big integer, the schema must be prepared with the same substitutes. */
export function toInstance(value: Json, schema: Json): { instance: Json; substitutes?: Substitutes } {
  const integers: bigint[] = [];
  function collect(number: Json): number {
    if (Math.abs(Number(number)) >= 2 ** 53 && /^-?\d{1,300}$/.test(String(number))) {
      integers.push(BigInt(String(number)));
    }
    return Number(number);
  }
  const instance = mapNumbers(value, collect);
  if (integers.length === 0) return { instance };
  mapNumbers(schema, collect);
  // The substitutes are near their integers, all different, and in the same order.
  const substitutes = new Map<string, number>();
  let last = -Infinity;
  for (const integer of new Set(integers.sort((a, b) => Number(a - b)))) {
    last = Number(integer) > last ? Number(integer) : last + Math.max(2, Math.abs(last) * Number.EPSILON);
    substitutes.set(String(integer), last);
  }
  return { instance: toDoubles(value, substitutes), substitutes };
}

/** A substitute keeps its integer's order but not its divisors, so this schema lists the ones that are multiples. */
export function exactMultipleOf(unit: number, substitutes: Substitutes): JsonObject {
  if (!Number.isInteger(unit) || unit <= 0) return { multipleOf: unit };
  const multiples = [...substitutes].filter(([digits]) => BigInt(digits) % BigInt(unit) === 0n);
  const otherwise = { if: { enum: [...substitutes.values()] }, then: false, else: { multipleOf: unit } };
  return { if: { enum: multiples.map(([, double]) => double) }, else: otherwise };
}
