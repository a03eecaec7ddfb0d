/** JSON that keeps every digit of its numbers. */

const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

/** A number whose digits a double would change, such as `9007199254740993` or `6.0`. */
export class RawNumber {
  constructor(readonly text: string) {}

  toJSON(): unknown {
    return rawJSON(this.text);
  }

  toString(): string {
    return this.text;
  }
}

/** `JSON.stringify` writes it back digit for digit. */
export type Json = null | boolean | number | string | RawNumber | Json[] | JsonObject;

/** Read keys that come from outside with {@link getOwn}. */
export type JsonObject = { [key: string]: Json | undefined };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof RawNumber);
}

export function isCollection(value: Json | undefined): value is Json[] | JsonObject {
  return Array.isArray(value) || isObject(value);
}

export function isNumber(value: unknown): value is number | RawNumber {
  return typeof value === "number" || value instanceof RawNumber;
}

/** A value that should be an object, or an empty one in its place. */
export function objectOrEmpty(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

/** The objects in what should be a list of them. */
export function objectsIn(list: Json | undefined): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

/** An object's own value: `constructor` and `__proto__` are keys like any other. */
export function getOwn(object: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

export function numberFrom(literal: string): number | RawNumber {
  const value = Number(literal);
  return String(value) === literal ? value : new RawNumber(literal);
}

export const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

// A reviver is slow, so it runs only on texts with a number that might not survive a double.
const MAY_LOSE_DIGITS = /(?:^|[:,[])[ \t\r\n]*(?:-0|-?(?:[\d.]{16}|\d+\.\d*0(?!\d)|0\.0{6}|[\d.]+[eE]))/;

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === "number" && context?.source ? numberFrom(context.source) : value;
}

/** Parses JSON, and throws a `SyntaxError` if the text is not valid. */
export function parseJson(text: string): Json {
  return MAY_LOSE_DIGITS.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

const JSON_FIRST_CHARACTERS = '{["-0123456789tfn';

export function tryParseJson(text: string): Json | undefined {
  // An exception is slow, and most prose shows by its first character that it is not JSON.
  const first = text.trimStart().charAt(0);
  if (first === "" || !JSON_FIRST_CHARACTERS.includes(first)) return undefined;
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** `JSON.stringify` looks for each listed key in each object, so a list of keys must be short. */
const MAX_LISTED_KEYS = 64;

/** Adds the keys at every depth of a value. Gives false if they are too many, or one is inherited by every object. */
function listKeys(value: Json | undefined, keys: Set<string>): boolean {
  if (Array.isArray(value)) return value.every((item) => listKeys(item, keys));
  if (!isObject(value)) return true;
  for (const key in value) {
    keys.add(key);
    if (keys.size > MAX_LISTED_KEYS || key in Object.prototype || !listKeys(value[key], keys)) return false;
  }
  return true;
}

/** JSON with sorted keys: compact, or indented by `indent`. */
export function sortedJson(value: Json, indent = "", margin = ""): string {
  if (typeof value !== "object" || value === null || value instanceof RawNumber) return JSON.stringify(value);
  const keys = new Set<string>();
  if (listKeys(value, keys)) {
    // It writes keys in the order of this list. On a long table that takes a tenth of the memory of the way below.
    const text = JSON.stringify(value, [...keys].sort(), indent);
    return margin ? text.replaceAll("\n", `\n${margin}`) : text;
  }
  const inner = margin + indent;
  const items = Array.isArray(value)
    ? value.map((item) => sortedJson(item, indent, inner))
    : Object.keys(value).filter((key) => value[key] !== undefined).sort()
      .map((key) => `${JSON.stringify(key)}:${indent && " "}${sortedJson(value[key]!, indent, inner)}`);
  const body = indent && items.length ? `\n${inner}${items.join(`,\n${inner}`)}\n${margin}` : items.join(",");
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

export function withSortedKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key]!)]));
}

/** A value as text: a string without quotes, null as empty, anything else as JSON. */
export function textOf(value: Json): string {
  if (typeof value === "string") return value;
  return value === null ? "" : JSON.stringify(value);
}

/** A copy with every number as a double, for libraries that know no {@link RawNumber}. */
export function withDoubles(value: Json): Json {
  return JSON.parse(JSON.stringify(value));
}
