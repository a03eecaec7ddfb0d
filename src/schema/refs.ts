/** Finds the target of a `$ref` inside its own schema document. Nothing is ever fetched. */
import { attempt } from "../base/errors.ts";
import { getOwn, isObject, type Json, type JsonObject, textOf } from "../base/json.ts";
import { DATA_KEYWORDS, SCHEMA_MAPS } from "./subschemas.ts";

export const REFERENCE_KEYWORDS: readonly string[] = ["$ref", "$dynamicRef", "$recursiveRef"];

const ROOT_URI = "schema://root/";

interface DocumentIndex {
  /** Resources and anchors, by absolute URI. */
  targets: Map<string, JsonObject>;
  baseUris: Map<JsonObject, string>;
  /** Each declaration of a dynamic anchor. `$recursiveAnchor` has the empty name. */
  dynamicAnchors: string[];
}

const indexes = new WeakMap<JsonObject, DocumentIndex>();

function resolveUri(reference: string, base: string): [resource: string, fragment: string] {
  const [, address, fragment = ""] = /^([^#]*)(?:#([^]*))?$/.exec(reference)!;
  return [address === "" ? base : URL.parse(address, base)?.href ?? address, fragment];
}

/** It looks under unknown keywords too, because references point there: `#/components/schemas/User`. */
function indexDocument(root: JsonObject): DocumentIndex {
  if (indexes.has(root)) return indexes.get(root)!;
  const index: DocumentIndex = { targets: new Map([[ROOT_URI, root]]), baseUris: new Map(), dynamicAnchors: [] };
  const isDraft4 = textOf(root.$schema ?? null).includes("draft-04");
  const pending: [Json | undefined, string][] = [[root, ROOT_URI]];
  for (const [node, outerBase] of pending) {
    for (const item of listOf(node)) pending.push([item, outerBase]);
    if (!isObject(node)) continue;
    const id = node.$id ?? (isDraft4 ? node.id : undefined);
    const [base, fragment] = typeof id === "string" ? resolveUri(id, outerBase) : [outerBase, ""];
    if (!index.targets.has(base)) index.targets.set(base, node);
    index.baseUris.set(node, base);
    for (const anchor of [fragment, node.$anchor, node.$dynamicAnchor]) {
      if (anchor && typeof anchor === "string") index.targets.set(`${base}#${anchor}`, node);
    }
    const dynamicAnchor = node.$recursiveAnchor === true ? "" : node.$dynamicAnchor;
    if (typeof dynamicAnchor === "string") index.dynamicAnchors.push(dynamicAnchor);
    for (const [key, value] of Object.entries(node)) {
      if (DATA_KEYWORDS.has(key)) continue;
      pending.push([SCHEMA_MAPS.has(key) && isObject(value) ? Object.values(value) as Json : value, base]);
    }
  }
  indexes.set(root, index);
  return index;
}

/** A keyword's list. A malformed one counts as empty. */
export function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function referenceOf(schema: JsonObject): string | undefined {
  const reference = schema.$ref ?? schema.$dynamicRef ?? schema.$recursiveRef;
  return typeof reference === "string" ? reference : undefined;
}

/** The keys that a JSON Pointer names, one after the other. */
export function pointerKeys(pointer: string): string[] {
  return pointer.split("/").slice(1).map((token) => token.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function childOf(parent: Json | undefined, key: string): Json | undefined {
  return isObject(parent) ? getOwn(parent, key) : listOf(parent)[Number(key)];
}

/** The target of a reference in the schema `from`, or `undefined` if it is not in the document `root`. */
export function resolveRef(root: JsonObject, from: JsonObject, reference: string): Json | undefined {
  const { targets, baseUris } = indexDocument(root);
  const [resource, fragment] = resolveUri(reference, baseUris.get(from) ?? ROOT_URI);
  const pointer = attempt(() => decodeURIComponent(fragment)) ?? fragment;
  if (pointer !== "" && pointer[0] !== "/") return targets.get(`${resource}#${pointer}`);
  return pointerKeys(pointer).reduce<Json | undefined>(childOf, targets.get(resource));
}

/** Whether the target of a `$dynamicRef` or `$recursiveRef` depends on the way to it. If not, it is a plain `$ref`. */
export function isAmbiguous(root: JsonObject, reference: string): boolean {
  const [, anchor] = resolveUri(reference, ROOT_URI);
  const { dynamicAnchors } = indexDocument(root);
  return dynamicAnchors.indexOf(anchor) !== dynamicAnchors.lastIndexOf(anchor);
}
