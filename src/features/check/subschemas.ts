/** The schemas inside a JSON Schema. */
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { SCHEMA_MAPS } from "../../schema/refs.ts";

const APPLICATORS = new Set(
  ("allOf anyOf oneOf not if then else items prefixItems additionalItems unevaluatedItems contains " +
    "additionalProperties unevaluatedProperties propertyNames").split(" "),
);

/** A schema and every schema in it, each with its JSON Pointer. Defaults, examples and unknown keywords are data. */
export function subschemas(root: Json | undefined): [pointer: string, schema: JsonObject][] {
  const found: [string, JsonObject][] = isObject(root) ? [["", root]] : [];
  for (const [pointer, schema] of found) {
    for (const [keyword, value] of Object.entries(schema)) {
      const many = Array.isArray(value) ? APPLICATORS.has(keyword) : isObject(value) && SCHEMA_MAPS.has(keyword);
      if (many) {
        for (const [key, each] of Object.entries(value as JsonObject)) {
          if (isObject(each)) found.push([`${pointer}/${keyword}/${key}`, each]);
        }
      } else if (isObject(value) && APPLICATORS.has(keyword)) found.push([`${pointer}/${keyword}`, value]);
    }
  }
  return found;
}
