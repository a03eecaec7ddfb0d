/** Gives an argument that is one whole template the type that its schema asks for. */
import { isNumber, type Json, tryParseJson } from "../base/json.ts";
import { asInteger } from "../base/json_compare.ts";
import { allows, schemaTypeOf } from "./types.ts";
import type { SchemaView } from "./view.ts";

/** What a text spells: JSON, or a number or boolean as spreadsheets and Python write them (`+5`, `007`, `.5`, `TRUE`). */
function spelt(text: string): Json | undefined {
  const word = text.trim();
  if (/^(?:true|false)$/i.test(word)) return word.length === 4;
  if (!/^[+-]?\.?\d/.test(word)) return tryParseJson(word);
  return tryParseJson(word.replace(/^(?:\+|(-))?0*/, (_, minus = "") => `${minus}0`).replace(/^(-?)0(?=\d)/, "$1"));
}

/** The value to send. Where the schema allows a string or says nothing, or the text does not convert, it is the text. */
export function coerce(text: string, view: SchemaView): Json {
  const { types } = view;
  if (!types || types.includes("string")) return text;
  // A variable holds null as empty text.
  const value = text === "" ? null : spelt(text);
  if (value === undefined || !allows(types, schemaTypeOf(value))) return text;
  return isNumber(value) ? asInteger(String(value)) ?? value : value;
}
