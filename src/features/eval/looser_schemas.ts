/** Tool definitions for an API that takes only a part of JSON Schema. Calls are still checked against the whole. */
import { isObject, type Json, type JsonObject, objectOrEmpty, parseJson } from "../../base/json.ts";
import { sameJson } from "../../base/json_compare.ts";
import { listOf, resolveRef } from "../../schema/refs.ts";
import { subschemas } from "../../schema/subschemas.ts";

/** The keywords that OpenAI and Anthropic refuse at the top of a schema. */
export const COMBINERS = ["anyOf", "oneOf", "allOf"];

/** The keywords without which a model could not tell what the arguments are. */
const ESSENTIAL_KEYWORDS = new Set([
  ...["type", "properties", "items", "required", "enum", "description", "$ref", "$defs", "definitions"],
  ...COMBINERS,
]);

const schemaOf = (definition: JsonObject): JsonObject => (definition.function as JsonObject).parameters as JsonObject;

function withSchema(definition: JsonObject, parameters: JsonObject): JsonObject {
  return { ...definition, function: { ...definition.function as JsonObject, parameters } };
}

/** One object with the properties of all of a schema's branches. It allows more than the schema does. */
function flattenSchema(root: JsonObject): JsonObject {
  const choices = new Map<string, Json[]>();
  const required = new Set<Json>();
  const visited = new Set<JsonObject>();
  function visit(schema: Json | undefined, alwaysApplies: boolean): void {
    if (!isObject(schema) || visited.has(schema)) return;
    visited.add(schema);
    for (const [name, property] of Object.entries(objectOrEmpty(schema.properties))) {
      const known = choices.get(name) ?? [];
      if (!known.some((each) => sameJson(each, property!))) choices.set(name, [...known, property!]);
    }
    if (alwaysApplies) listOf(schema.required).forEach((name) => required.add(name));
    if (typeof schema.$ref === "string") visit(resolveRef(root, schema, schema.$ref), alwaysApplies);
    for (const branch of listOf(schema.allOf)) visit(branch, alwaysApplies);
    for (const branch of [...listOf(schema.anyOf), ...listOf(schema.oneOf)]) visit(branch, false);
  }
  visit(root, true);
  const kept = Object.entries(root).filter(([keyword]) => !COMBINERS.includes(keyword));
  const properties = [...choices].map(([name, list]) => [name, list.length === 1 ? list[0] : { anyOf: list }]);
  return { ...Object.fromEntries(kept), properties: Object.fromEntries(properties), required: [...required] };
}

/** A definition without {@link COMBINERS} at the top of its schema. One that has none is returned as it is. */
export function flattenDefinition(definition: JsonObject): JsonObject {
  const schema = schemaOf(definition);
  if (!COMBINERS.some((keyword) => keyword in schema)) return definition;
  return withSchema(definition, flattenSchema(schema));
}

/** The keywords in these definitions' schemas, at any depth, that may be left out. */
export function optionalKeywordsIn(definitions: readonly JsonObject[]): string[] {
  const schemas = definitions.flatMap((definition) => subschemas(schemaOf(definition)));
  const keywords = new Set(schemas.flatMap(([, schema]) => Object.keys(schema)));
  return [...keywords].filter((keyword) => !ESSENTIAL_KEYWORDS.has(keyword));
}

export function withoutKeywords(definition: JsonObject, keywords: readonly string[]): JsonObject {
  if (keywords.length === 0) return definition;
  const copy = parseJson(JSON.stringify(schemaOf(definition))) as JsonObject;
  for (const [, schema] of subschemas(copy)) {
    // The model needs to know the value, and an enum says the same.
    if (keywords.includes("const") && schema.const !== undefined) schema.enum = [schema.const];
    for (const keyword of keywords) delete schema[keyword];
  }
  return withSchema(definition, copy);
}
