/** Finds what a `$ref` names inside its own schema document. Nothing is ever fetched. */
import { getOwn, isObject, type Json, type JsonObject, textOf } from "../base/json.ts";

const ROOT_URI = "schema://root/";
const DATA_KEYWORDS = new Set(["const", "enum", "default", "examples", "example"]);

/** The keywords whose value maps names to schemas. */
export const SCHEMA_MAPS: ReadonlySet<string> = new Set([
  "properties",
  "patternProperties",
  "dependentSchemas",
  "dependencies",
  "$defs",
  "definitions",
]);

interface Index {
  /** Resources and anchors, by absolute URI. */
  named: Map<string, JsonObject>;
  bases: Map<JsonObject, string>;
  /** How often each dynamic anchor is declared. `$recursiveAnchor` counts under the empty name. */
  dynamic: Map<string, number>;
}

const indexes = new WeakMap<JsonObject, Index>();

function absolute(reference: string, base: string): [resource: string, fragment: string] {
  const [, address, fragment = ""] = /^([^#]*)(?:#([^]*))?$/.exec(reference)!;
  return [address === "" ? base : URL.canParse(address, base) ? new URL(address, base).href : address, fragment];
}

function indexOf(root: JsonObject): Index {
  if (indexes.has(root)) return indexes.get(root)!;
  const index: Index = { named: new Map([[ROOT_URI, root]]), bases: new Map(), dynamic: new Map() };
  const pending: [Json | undefined, string][] = [[root, ROOT_URI]];
  for (const [node, outer] of pending) {
    if (Array.isArray(node)) { for (const item of node) pending.push([item, outer]); }
    if (!isObject(node)) continue;
    const id = node.$id ?? (textOf(root.$schema ?? null).includes("draft-04") ? node.id : undefined);
    const [base, fragment] = typeof id === "string" ? absolute(id, outer) : [outer, ""];
    if (!index.named.has(base)) index.named.set(base, node);
    index.bases.set(node, base);
    for (const anchor of [fragment, node.$anchor, node.$dynamicAnchor]) {
      if (anchor && typeof anchor === "string") index.named.set(`${base}#${anchor}`, node);
    }
    const dynamic = node.$recursiveAnchor === true ? "" : node.$dynamicAnchor;
    if (typeof dynamic === "string") index.dynamic.set(dynamic, (index.dynamic.get(dynamic) ?? 0) + 1);
    for (const [key, value] of Object.entries(node)) {
      if (!DATA_KEYWORDS.has(key)) {
        pending.push([SCHEMA_MAPS.has(key) && isObject(value) ? Object.values(value) as Json : value, base]);
      }
    }
  }
  indexes.set(root, index);
  return index;
}

/** A keyword's list. What is malformed is empty. */
export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** A schema's reference, of any kind. */
export function referenceOf(schema: JsonObject): Json | undefined {
  return schema.$ref ?? schema.$dynamicRef ?? schema.$recursiveRef;
}

function decoded(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

/** What a reference in the schema `from` names, or `undefined` where that is not in the document `root`. */
export function resolveRef(root: JsonObject, from: JsonObject, reference: string): Json | undefined {
  const { named, bases } = indexOf(root);
  const [resource, fragment] = absolute(reference, bases.get(from) ?? ROOT_URI);
  const pointer = decoded(fragment);
  if (pointer !== "" && pointer[0] !== "/") return named.get(`${resource}#${pointer}`);
  return pointer.split("/").slice(1).reduce<Json | undefined>((node, token) => {
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    return Array.isArray(node) ? node[Number(key)] : isObject(node) ? getOwn(node, key) : undefined;
  }, named.get(resource));
}

/** Whether what a `$dynamicRef` or `$recursiveRef` names depends on the way to it. Otherwise it is a plain `$ref`. */
export function isAmbiguous(root: JsonObject, reference: string): boolean {
  return (indexOf(root).dynamic.get(absolute(reference, ROOT_URI)[1]) ?? 0) > 1;
}
