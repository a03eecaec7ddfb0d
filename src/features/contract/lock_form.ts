/** What a lock keeps of a server, in a form that does not depend on the order in which it was listed. */
import { isObject, type Json, type JsonObject, sortedJson } from "../../base/json.ts";
import { type Catalog, type Definitions, LISTS } from "../../mcp/client/catalog.ts";
import { DATA_KEYWORDS, SCHEMA_MAPS } from "../../schema/subschemas.ts";
import { withoutSources } from "../../secrets/masks.ts";

/** Resources come and go with a server's data, so they are not locked. */
export type LockedKind = "tools" | "prompts" | "resource_templates";

const LOCKED_FIELDS: Record<LockedKind, readonly string[]> = {
  tools: ["title", "description", "inputSchema", "outputSchema", "annotations", "execution", "_meta"],
  prompts: ["title", "description", "arguments", "_meta"],
  resource_templates: ["name", "title", "description", "mimeType", "_meta"],
};

export const LOCKED_KINDS = Object.keys(LOCKED_FIELDS) as readonly LockedKind[];

/** A lock's format. Go Ocarina's has no version, and counts as 0. */
export type LockVersion = 0 | 1 | 2;

export const LOCK_VERSION = 2;

/** The fields that a lock of some version has of a definition. There are none for a list that it does not have. */
export function fieldsIn(version: LockVersion, kind: LockedKind): readonly string[] {
  if (version === 0) return kind === "tools" ? ["description", "inputSchema"] : [];
  return version === 1 ? LOCKED_FIELDS[kind].filter((field) => field !== "_meta") : LOCKED_FIELDS[kind];
}

/** One server's part of a lock. */
export type Contract = Readonly<Record<LockedKind, Definitions> & { instructions?: string }>;

type ListOf = (kind: LockedKind) => Iterable<[string, JsonObject]>;

/** Empty instructions count as none. */
export function createContract(listOf: ListOf, instructions?: string): Contract {
  const list = (kind: LockedKind): Definitions => new Map(listOf(kind));
  const lists = { tools: list("tools"), prompts: list("prompts"), resource_templates: list("resource_templates") };
  return instructions ? { ...lists, instructions } : lists;
}

const UNORDERED_VALUES = new Set(["required", "enum", "type"]);
const UNORDERED_SCHEMAS = new Set(["allOf", "anyOf", "oneOf"]);

function sorted(items: readonly Json[]): Json[] {
  if (items.length < 2) return [...items];
  const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
  const keyed = items.map((item) => {
    const text = sortedJson(item);
    return { item, text, bareText: withoutSources(text) };
  });
  // An item has the same place whether or not its masks name their secrets.
  return keyed.sort((a, b) => compare(a.bareText, b.bareText) || compare(a.text, b.text)).map(({ item }) => item);
}

function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  // The copy has every key as its own, `__proto__` too.
  const copy = { ...object };
  for (const key of Object.keys(copy)) copy[key] = change(copy[key]!, key);
  return copy;
}

/** Sorts the lists whose order means nothing. */
function normalizeSchema(root: Json): Json {
  // A reference may point at a branch by its position.
  const canSortBranches = !/\/(?:all|any|one)Of\/\d/.test(JSON.stringify(root));
  function normalizeKeyword(value: Json, keyword: string): Json {
    if (Array.isArray(value) && UNORDERED_VALUES.has(keyword)) return sorted(value);
    if (typeof value !== "object" || DATA_KEYWORDS.has(keyword)) return value;
    if (SCHEMA_MAPS.has(keyword) && isObject(value)) return mapValues(value, normalize);
    if (canSortBranches && UNORDERED_SCHEMAS.has(keyword) && Array.isArray(value)) return sorted(value.map(normalize));
    return normalize(value);
  }
  function normalize(schema: Json): Json {
    if (Array.isArray(schema)) return schema.map(normalize);
    return isObject(schema) ? mapValues(schema, normalizeKeyword) : schema;
  }
  return normalize(root);
}

/** The locked fields of a definition. One that is null, an empty string or an empty `_meta` counts as absent. */
export function lockedForm(definition: JsonObject, fields: readonly string[]): JsonObject {
  const form: JsonObject = {};
  for (const name of fields) {
    const value = definition[name];
    if (value === undefined || value === null || value === "") continue;
    if (name === "_meta" && isObject(value) && Object.keys(value).length === 0) continue;
    if (name === "arguments" && Array.isArray(value)) form[name] = value.length > 0 ? sorted(value) : undefined;
    else if (!name.endsWith("Schema")) form[name] = value;
    else form[name] = isObject(value) || typeof value === "boolean" ? normalizeSchema(value) : { "x-malformed": value };
  }
  return form;
}

/** `clean` removes what must not reach the file, such as secrets. */
export function contractOf(source: Contract, clean: (value: Json) => Json): Contract {
  function cleanList(kind: LockedKind): Definitions {
    const forms = new Map<string, JsonObject>();
    for (const id of [...source[kind].keys()].sort()) {
      const definition = source[kind].get(id)!;
      const cleaned = Object.fromEntries(LOCKED_FIELDS[kind].map((key) => [key, clean(definition[key] ?? null)]));
      let name = String(clean(id));
      // Two names may be the same once they are masked.
      while (forms.has(name)) name += "*";
      forms.set(name, lockedForm(cleaned, LOCKED_FIELDS[kind]));
    }
    return forms;
  }
  return createContract(cleanList, String(clean(source.instructions ?? "")));
}

/** A server that lists one name with several definitions has each of them locked, since clients differ in their choice. */
function withDuplicates(catalog: Catalog, kind: LockedKind): Definitions {
  const definitions = new Map(catalog[kind]);
  const lockedText = (item: JsonObject): string => sortedJson(lockedForm(item, LOCKED_FIELDS[kind]));
  for (const [id, items] of Map.groupBy(catalog.replaced?.[kind] ?? [], (item) => String(item[LISTS[kind].id]))) {
    const distinct = new Map(items.map((item) => [lockedText(item), item]));
    distinct.delete(lockedText(catalog[kind].get(id)!));
    let number = 1;
    for (const item of distinct.values()) {
      while (definitions.has(`${id} (duplicate ${number})`)) number++;
      definitions.set(`${id} (duplicate ${number})`, item);
    }
  }
  return definitions;
}

/** The contract of a live server. */
export function contractOfCatalog(catalog: Catalog, clean: (value: Json) => Json): Contract {
  return contractOf(createContract((kind) => withDuplicates(catalog, kind), catalog.discovery.instructions), clean);
}
