/** JSON values as CEL sees them, and back. */
import {
  type CelList,
  celList,
  type CelMap,
  celMap,
  type CelValue,
  isCelList,
  isCelMap,
  isCelUint,
} from "@bufbuild/cel";
import { runError } from "../../base/errors.ts";
import { getOwn, type Json, type JsonObject, numberFrom, RawNumber } from "../../base/json.ts";

// The library takes a key whose value is null for an absent one, in `has()` and `in`.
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

const lists = new WeakMap<Json[], CelList>();
const LONG_LIST = 32;

/** Numbers are doubles, as in Go, except for the integers that a double cannot hold. */
export function toCel(value: Json): CelValue {
  if (typeof value === "number") {
    return Math.abs(value) < 2 ** 53 || Math.abs(value) >= 1e21 ? value : BigInt(String(value));
  }
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof RawNumber) return /^-?\d{16,}$/.test(value.text) ? BigInt(value.text) : Number(value.text);
  if (!Array.isArray(value)) return celMap(new ObjectView(value) as unknown as Map<string, CelValue>);
  if (value.length < LONG_LIST) return celList(value.map(toCel));
  let list = lists.get(value);
  if (list?.size !== value.length) lists.set(value, list = celList(value.map(toCel)));
  return list;
}

/** A result as JSON. `spell` gives the text of what JSON has no type for, such as a timestamp. */
export function fromCel(value: CelValue, spell: (value: CelValue) => string): Json {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw runError(`the result is ${value}, which is no JSON number`);
  }
  if (typeof value === "bigint") return numberFrom(String(value));
  if (typeof value !== "object" || value === null) return value;
  if (isCelUint(value)) return numberFrom(String(value.value));
  if (isCelList(value)) return Array.from(value, (item) => fromCel(item, spell));
  if (!isCelMap(value)) return spell(value);
  return Object.fromEntries(Array.from(value, ([key, item]) => [String(fromCel(key, spell)), fromCel(item, spell)]));
}
