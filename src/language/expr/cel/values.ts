/** JSON values as CEL sees them, and back. */
import { celList, celMap, celType, isCelList, isCelMap, isCelUint } from "@bufbuild/cel";
import type { CelList, CelMap, CelValue } from "@bufbuild/cel";
import { runError } from "../../../base/errors.ts";
import { getOwn, type Json, type JsonObject, numberFrom, RawNumber } from "../../../base/json.ts";
import { functionError } from "./errors.ts";

// The library treats a key whose value is null as absent, in `has()` and `in`.
Object.getPrototypeOf(celMap(new Map())).has = function (this: CelMap, key: string): boolean {
  return this.get(key) !== undefined;
};

/** The part of a Map that the library reads, over an object whose values are converted as they are asked for. */
class ObjectView {
  constructor(private readonly object: JsonObject) {}

  get size(): number {
    return this.keys().length;
  }

  get(key: unknown): CelValue | undefined {
    const value = typeof key === "string" ? getOwn(this.object, key) : undefined;
    return value === undefined ? undefined : toCel(value);
  }

  keys(): string[] {
    return Object.keys(this.object).filter((key) => this.object[key] !== undefined);
  }

  entries(): [string, CelValue][] {
    return this.keys().map((key) => [key, this.get(key)!]);
  }
}

// A macro may read the same list once for each item, so a long one is converted only once.
const convertedLists = new WeakMap<Json[], CelList>();
const MIN_CACHED_LENGTH = 32;

/** Numbers are doubles, as in Go, except for the integers that a double cannot represent. */
export function toCel(value: Json): CelValue {
  if (typeof value === "number") {
    return Math.abs(value) < 2 ** 53 || Math.abs(value) >= 1e21 ? value : BigInt(String(value));
  }
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof RawNumber) return /^-?\d{16,}$/.test(value.text) ? BigInt(value.text) : Number(value.text);
  if (!Array.isArray(value)) return celMap(new ObjectView(value) as unknown as Map<string, CelValue>);
  if (value.length < MIN_CACHED_LENGTH) return celList(value.map(toCel));
  if (convertedLists.get(value)?.size !== value.length) convertedLists.set(value, celList(value.map(toCel)));
  return convertedLists.get(value)!;
}

/** A result as JSON. `toText` gives the text of what JSON has no type for, such as a timestamp. */
export function fromCel(value: CelValue, toText: (value: CelValue) => string): Json {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw runError(`the result is ${value}, which JSON has no number for`);
  }
  if (typeof value === "bigint") return numberFrom(String(value));
  if (typeof value !== "object" || value === null) return value;
  if (isCelUint(value)) return numberFrom(String(value.value));
  if (isCelList(value)) return Array.from(value, (item) => fromCel(item, toText));
  if (!isCelMap(value)) return toText(value);
  return Object.fromEntries(Array.from(value, ([key, item]) => [String(fromCel(key, toText)), fromCel(item, toText)]));
}

export type Numeric = number | bigint;

export function isNumeric(value: CelValue): boolean {
  return typeof value === "number" || typeof value === "bigint" || isCelUint(value);
}

/** The JavaScript number in a value that {@link isNumeric}. */
export function numberOf(value: CelValue): number | bigint {
  return isCelUint(value) ? value.value : value as number | bigint;
}

/** An argument of the function `name` that CEL defines as an int. Numbers from JSON are doubles, so a whole one counts. */
export function wholeNumberOf(value: CelValue, name: string): bigint {
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  if (isNumeric(value) && !isFraction) return BigInt(numberOf(value));
  throw functionError(`${name}() takes a whole number, not ${isFraction ? "a fraction" : describeType(value)}`);
}

export const isCollection = (value: CelValue): boolean => isCelList(value) || isCelMap(value);

const TYPE_DESCRIPTIONS: Record<string, string> = {
  bool: "a boolean",
  bytes: "bytes",
  null_type: "null",
  "google.protobuf.Duration": "a duration",
  "google.protobuf.Timestamp": "a timestamp",
};

/** A value's type as a message names it: "a number", "a list". */
export function describeType(value: CelValue): string {
  if (isNumeric(value)) return "a number";
  const { name } = celType(value);
  return TYPE_DESCRIPTIONS[name] ?? `a ${name}`;
}
