/** Gives an argument that is one whole template the type that its schema asks for. */
import { isNumber, type Json, tryParseJson } from "../base/json.ts";
import { asInteger } from "../base/json_compare.ts";
import { allows, schemaTypeOf } from "./types.ts";
import type { SchemaView } from "./view.ts";

/** Reads JSON, or a number or boolean as spreadsheets and Python write them (`+5`, `007`, `.5`, `TRUE`). */
function parseLoosely(text: string): Json | undefined {
  if (/^(?:true|false)$/i.test(text)) return text.toLowerCase() === "true";
  const number = /^(?:\+|(-))?(?=\.?\d)0*(\d*)(.*)$/s.exec(text);
  if (!number) return tryParseJson(text);
  const [, minus = "", integerPart, rest] = number;
  return tryParseJson(`${minus}${integerPart || "0"}${rest}`);
}

/** The value to send. It stays the text if the schema allows a string or says nothing, or if it does not convert. */
export function coerce(text: string, { types }: SchemaView): Json {
  if (!types || types.includes("string")) return text;
  // The text form of null is empty.
  const value = text === "" ? null : parseLoosely(text.trim());
  if (value === undefined || !allows(types, schemaTypeOf(value))) return text;
  return isNumber(value) ? asInteger(String(value)) ?? value : value;
}
