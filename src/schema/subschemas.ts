/** Where a JSON Schema contains other schemas. */
import { isObject, type Json, type JsonObject } from "../base/json.ts";

/** The keywords whose value is one schema. Before 2020-12, `items` may also be a list. */
export const SINGLE_SCHEMAS: ReadonlySet<string> = new Set([
  ...["not", "if", "then", "else", "items", "additionalItems", "unevaluatedItems", "contains"],
  ...["additionalProperties", "unevaluatedProperties", "propertyNames"],
]);

export const SCHEMA_LISTS: ReadonlySet<string> = new Set(["allOf", "anyOf", "oneOf", "prefixItems"]);

/** The keywords whose value maps names to schemas. */
export const SCHEMA_MAPS: ReadonlySet<string> = new Set(
  ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"],
);

/** The keywords whose value is data, even if it looks like a schema. */
export const DATA_KEYWORDS: ReadonlySet<string> = new Set(["const", "enum", "default", "examples", "example"]);

/** A schema and every schema in it, each with its location. References are not followed. */
export function subschemas(root: Json | undefined): [pointer: string, schema: JsonObject][] {
  const found: [string, JsonObject][] = isObject(root) ? [["", root]] : [];
  for (const [pointer, schema] of found) {
    for (const [keyword, value] of Object.entries(schema)) {
      const takesSchemas = SINGLE_SCHEMAS.has(keyword) || SCHEMA_LISTS.has(keyword);
      if (isObject(value) && takesSchemas) found.push([`${pointer}/${keyword}`, value]);
      if ((Array.isArray(value) && takesSchemas) || (isObject(value) && SCHEMA_MAPS.has(keyword))) {
        for (const [key, child] of Object.entries(value)) {
          if (isObject(child)) found.push([`${pointer}/${keyword}/${key}`, child]);
        }
      }
    }
  }
  return found;
}
