/** What a lock keeps of a server, in a form that does not depend on the order in which it was listed. */
import { isObject, type Json, type JsonObject, sortedJson } from "../../base/json.ts";
import type { Catalog, Definitions } from "../../mcp/client/catalog.ts";
import { SCHEMA_MAPS } from "../../schema/subschemas.ts";

/** The fields that are locked, for each list that is. Resources come and go with a server's data, so they are not. */
export const LOCKED_FIELDS = {
  tools: ["title", "description", "inputSchema", "outputSchema", "annotations", "execution"],
  prompts: ["title", "description", "arguments"],
  resource_templates: ["name", "title", "description", "mimeType"],
} as const;

/** A list that is locked. */
export type LockedKind = keyof typeof LOCKED_FIELDS;

/** Those lists. */
export const LOCKED_KINDS = Object.keys(LOCKED_FIELDS) as readonly LockedKind[];

/** One server's part of a lock. */
export type Contract = Readonly<Record<LockedKind, Definitions>>;

const DATA = new Set(["const", "default", "examples", "example"]);
const SETS = new Set(["required", "enum", "type"]);
const SCHEMA_SETS = new Set(["allOf", "anyOf", "oneOf"]);

function sorted(items: readonly Json[]): Json[] {
  if (items.length < 2) return [...items];
  return items.map((item) => ({ item, text: sortedJson(item) }))
    .sort((a, b) => a.text < b.text ? -1 : a.text > b.text ? 1 : 0).map(({ item }) => item);
}

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  // The copy has every key as its own, `__proto__` too.
  const copy = { ...object };
  for (const key of Object.keys(copy)) copy[key] = change(copy[key]!, key);
  return copy;
}

/** Sorts the lists whose order means nothing. With `branches`, those of `anyOf` and its like too. */
function orderly(schema: Json, branches: boolean): Json {
  const inner = (each: Json): Json => orderly(each, branches);
  if (Array.isArray(schema)) return schema.map(inner);
  if (!isObject(schema)) return schema;
  return mapValues(schema, (value, key) => {
    if (typeof value !== "object" || DATA.has(key)) return value;
    if (!Array.isArray(value)) return SCHEMA_MAPS.has(key) && isObject(value) ? mapValues(value, inner) : inner(value);
    return SETS.has(key) ? sorted(value) : branches && SCHEMA_SETS.has(key) ? sorted(value.map(inner)) : inner(value);
  });
}

/** The locked fields of a definition. One that is null, or an empty text, is as if absent. */
export function lockedForm(definition: JsonObject, fields: readonly string[]): JsonObject {
  const form: JsonObject = {};
  for (const name of fields) {
    const value = definition[name];
    if (value === undefined || value === null || value === "") continue;
    if (name === "arguments" && Array.isArray(value)) form[name] = value.length > 0 ? sorted(value) : undefined;
    else if (!name.endsWith("Schema")) form[name] = value;
    else if (!isObject(value) && typeof value !== "boolean") form[name] = { "x-malformed": value };
    // A reference may point at a branch by its position.
    else form[name] = orderly(value, !/\/(?:all|any|one)Of\/\d/.test(JSON.stringify(value)));
  }
  return form;
}

/** A server's contract. `clean` takes out what must not reach the file, such as secrets. */
export function contractOf(catalog: Pick<Catalog, LockedKind>, clean: (value: Json) => Json): Contract {
  const list = (kind: LockedKind): Definitions => {
    const forms = new Map<string, JsonObject>();
    for (const id of [...catalog[kind].keys()].sort()) {
      const [definition, fields] = [catalog[kind].get(id)!, LOCKED_FIELDS[kind]];
      let name = String(clean(id));
      // Names that mask alike must not become one.
      while (forms.has(name)) name += "*";
      forms.set(
        name,
        lockedForm(Object.fromEntries(fields.map((key) => [key, clean(definition[key] ?? null)])), fields),
      );
    }
    return forms;
  };
  return { tools: list("tools"), prompts: list("prompts"), resource_templates: list("resource_templates") };
}
