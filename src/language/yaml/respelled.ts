/** Unquoted scalars that lose their spelling when they become a number, a boolean or null: `007`, `1.10`, `True`, `~`. */
import { attempt, createFailure, EXIT, type Failure } from "../../base/errors.ts";
import { isNumber, isObject, type Json, RawNumber } from "../../base/json.ts";
import type { JsonPath } from "../../base/json_compare.ts";
import type { Span } from "../../base/source.ts";
import { allows, schemaTypeOf } from "../../schema/types.ts";
import type { SchemaView } from "../../schema/view.ts";
import { type Node, type Scalar, scalarValue } from "./nodes.ts";

/** One such scalar in a list or map. `text` is as it was typed, and `value` as YAML reads it. */
export type Respelled = { path: JsonPath; text: string; value: Json; span: Span };

/** A short commit id such as `5319e7` has this form once in a hundred. People write shorter exponents. */
const HASH_LIKE = /^(?=.{6})\d+[eE]\d+$/;
const OCTAL_LIKE = /^0+[1-7][0-7]+$/;

function respelledValue(node: Scalar): Json | undefined {
  if (!node.plain || !/^[-+.\dTFN~]/.test(node.text)) return undefined;
  const value = attempt(() => scalarValue(node));
  if (value === undefined || typeof value === "string") return undefined;
  // Most servers read a number as a double, which has no trailing zeros and few digits.
  return String(isNumber(value) ? Number(value) : value) === node.text ? undefined : value;
}

/** It gives `undefined` for none, which keeps the plan of a large file small. */
export function findRespelled(root: Node): Respelled[] | undefined {
  let found: Respelled[] | undefined;
  function visit(node: Node, path: JsonPath): void {
    if (node.kind === "list") return node.items.forEach((item, index) => visit(item, [...path, index]));
    if (node.kind === "map") return node.entries.forEach(({ value }, name) => visit(value, [...path, name]));
    const value = respelledValue(node);
    if (value === undefined) return;
    const { source, start, end, text } = node;
    found ??= [];
    found.push({ path, text, value, span: { source, start, end } });
  }
  visit(root, []);
  return found;
}

/** What the number loses, if it is spelled as texts are more often than numbers: a zip code, a phone number, a hash. */
function describeLoss(text: string): string | undefined {
  if (/^[-+]?0\d/.test(text)) return "a number, without its leading zeros";
  if (text.startsWith("+")) return "a number, without its +";
  if (text.startsWith("0x")) return "a hexadecimal number";
  return HASH_LIKE.test(text) ? "a number with an exponent" : undefined;
}

/** As with any misreading, the warning does not quote the value. */
function warningAbout({ span }: Respelled, reading: string): Failure {
  const message = `YAML reads this as ${reading}; quote it to keep it as text, or write the value as JSON does`;
  return createFailure(EXIT.failed, message, { span });
}

/** The warnings about a value that no schema describes. */
export function respellingWarnings(node: Node): Failure[] {
  return (findRespelled(node) ?? []).flatMap((scalar) => {
    const loss = describeLoss(scalar.text);
    return loss ? warningAbout(scalar, loss) : [];
  });
}

export function viewAt(view: SchemaView, path: JsonPath): SchemaView {
  return path.reduce((outer, key) => typeof key === "number" ? outer.item(key) : outer.property(key), view);
}

/** Whether the scalar can only have been meant as text. A null may be meant even where the schema forbids it. */
function mustBeText({ text, value }: Pick<Respelled, "text" | "value">, { types }: SchemaView): boolean {
  if (value === null || (types && !types.includes("string"))) return false;
  if (HASH_LIKE.test(text) && Number(text) === Infinity) return true;
  return types !== undefined && !allows(types, schemaTypeOf(value));
}

/** Gives text where the schema wants it in a variable's list or map, whose numbers have kept their spelling. */
export function restoreNumberSpellings(value: Json, view: SchemaView): Json {
  if (value instanceof RawNumber) return mustBeText({ text: value.text, value }, view) ? value.text : value;
  if (Array.isArray(value)) return value.map((item, index) => restoreNumberSpellings(item, view.item(index)));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map((
    [name, item],
  ) => [name, restoreNumberSpellings(item!, view.property(name))]);
  return Object.fromEntries(entries);
}

/** How YAML reads a scalar that is not sent as text, if that may come as a surprise under this schema. */
function describeSurprise({ text, value }: Respelled, { types }: SchemaView): string | undefined {
  if (value === null) return types?.includes("string") && !types.includes("null") ? "null" : undefined;
  if (types && !types.includes("string")) return OCTAL_LIKE.test(text) ? "a decimal number, not as octal" : undefined;
  const hasTrailingZeros = types !== undefined && /\.\d*0$/.test(text);
  return describeLoss(text) ?? (hasTrailingZeros ? "a number, whose trailing zeros do not count" : undefined);
}

/** A list or map that may be changed. The parts of a plan are shared by all its runs, so each is copied once. */
function ownCopy(value: Json, copies: Set<Json>): Record<string | number, Json> {
  const copy = copies.has(value) ? value : isObject(value) ? { ...value } : [...value as Json[]];
  copies.add(copy);
  return copy as Record<string | number, Json>;
}

export interface SpellingOptions {
  /** A step that expects an error may send the wrong type on purpose, so nothing is changed for it. */
  expectsError?: boolean;
  warn(warning: Failure): void;
}

/** The arguments with each of these scalars as it was typed, where the schema wants text. A doubt gets a warning. */
export function restoreSpellings(args: Json, scalars: Respelled[], schema: SchemaView, options: SpellingOptions): Json {
  const copies = new Set<Json>();
  const restored = ownCopy(args, copies);
  for (const scalar of scalars) {
    const { path, text, value } = scalar;
    const view = viewAt(schema, path);
    if (!mustBeText(scalar, view)) {
      const surprise = describeSurprise(scalar, view);
      if (surprise) options.warn(warningAbout(scalar, surprise));
    } else if (options.expectsError) {
      options.warn(warningAbout(scalar, `a ${isNumber(value) ? "number" : "boolean"}, which may cause the error`));
    } else {
      let parent = restored;
      for (const key of path.slice(0, -1)) {
        parent[key] = ownCopy(parent[key], copies);
        parent = parent[key] as typeof parent;
      }
      parent[path.at(-1)!] = text;
    }
  }
  return restored;
}
