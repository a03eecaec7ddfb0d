/**
 * One place in a JSON Schema, as the set of schemas that all apply there. Unlike a `SchemaView` it loses no keyword,
 * and it has an identity, so that comparing two recursive schemas ends.
 */
import { getOwn, isObject, type Json, type JsonObject, sortedJson } from "../../base/json.ts";
import { sameJson } from "../../base/json_compare.ts";
import { listOf, referenceOf, resolveRef } from "../../schema/refs.ts";
import { covers, SCHEMA_TYPES, type SchemaType, schemaTypeOf } from "../../schema/types.ts";

/** One shape that a value may have: a place with every choice made, and one type. */
export interface Alternative {
  place: Place;
  type: SchemaType | "any";
  /** The branch of a `oneOf` that it comes from. A value must then fit no other branch. */
  exclusive?: Place;
}

interface Document {
  root: JsonObject;
  ids: Map<JsonObject, number>;
}

const MOST_ALTERNATIVES = 1000;
const NONE: Json[] = [];
const NEVER: JsonObject = { enum: [] };

/** A place. */
export class Place {
  readonly parts: readonly JsonObject[];
  /** References that name nothing in the document. */
  readonly unresolved: string[] = [];
  /** The values of each keyword. */
  readonly keywords = new Map<string, Json[]>();

  private constructor(private readonly document: Document, schemas: readonly (Json | undefined)[]) {
    const parts = new Set<JsonObject>();
    const pending = [...schemas];
    for (const schema of pending) {
      if (schema === false) parts.add(NEVER);
      if (!isObject(schema) || parts.has(schema)) continue;
      parts.add(schema);
      const reference = referenceOf(schema);
      const target = typeof reference === "string" ? resolveRef(document.root, schema, reference) : true;
      if (target === undefined) this.unresolved.push(reference as string);
      pending.push(target, ...listOf(schema.allOf));
    }
    this.parts = [...parts];
    for (const part of parts) {
      for (const name in part) {
        if (part[name] !== undefined) this.keywords.set(name, [...this.values(name), part[name]]);
      }
    }
  }

  /** The top of a schema. */
  static of(schema: Json | undefined): Place {
    return new Place({ root: isObject(schema) ? schema : {}, ids: new Map() }, [schema]);
  }

  /** The same for the same schemas of one document. */
  get key(): string {
    const { ids } = this.document;
    return this.parts.map((part) => ids.get(part) ?? ids.set(part, ids.size).get(part)).sort().join();
  }

  /** The place where these schemas of the same document apply. */
  at(schemas: readonly (Json | undefined)[]): Place {
    return new Place(this.document, schemas);
  }

  /** Each value that a keyword has here. */
  values(keyword: string): Json[] {
    return this.keywords.get(keyword) ?? NONE;
  }

  /** The schemas as text, where that is all that they mean: where they hold no reference. */
  get text(): string | undefined {
    const text = JSON.stringify(this.parts);
    return /"\$(?:ref|dynamicRef|recursiveRef)"/.test(text) ? undefined : text;
  }

  /** The names under a keyword that holds a map, such as `properties`. */
  names(keyword: string): Set<string> {
    if (!this.keywords.has(keyword)) return new Set();
    return new Set(this.values(keyword).filter(isObject).flatMap(Object.keys));
  }

  /** The place under one of those names. */
  named(keyword: string, name: string): Place {
    return this.at(this.values(keyword).filter(isObject).map((map) => getOwn(map, name)));
  }

  /** The only values allowed, from `enum` and `const`. */
  get allowed(): Json[] | undefined {
    const lists = [...this.values("enum").filter(Array.isArray), ...this.values("const").map((value) => [value])];
    return lists.length === 0
      ? undefined
      : lists.reduce((a, b) => a.filter((x) => b.some((y: Json) => sameJson(x, y))));
  }

  #types(): Alternative["type"][] {
    const limits = this.values("type").map((type) => [type].flat() as SchemaType[]);
    const allowed = this.allowed?.map(schemaTypeOf);
    if (allowed) limits.push(allowed);
    if (limits.length === 0) return ["any"];
    const types = SCHEMA_TYPES.filter((type) => limits.every((limit) => limit.some((each) => covers(each, type))));
    if (this.values("nullable").includes(true) && !types.includes("null")) types.push("null");
    return types.filter((type) => type !== "integer" || !types.includes("number"));
  }

  /** Every shape that a value may have. Throws a `RangeError` where they are too many. */
  alternatives(): Alternative[] {
    if (!this.keywords.has("anyOf") && !this.keywords.has("oneOf")) {
      return this.#types().map((type) => ({ place: this, type }));
    }
    const found: Alternative[] = [];
    const pending = [{ place: this as Place, chosen: [] as Json[], exclusive: undefined as Place | undefined }];
    for (const { place, chosen, exclusive } of pending) {
      if (pending.length > MOST_ALTERNATIVES) throw new RangeError("too many alternatives");
      const oneOf = place.values("oneOf");
      const choice = [...place.values("anyOf"), ...oneOf].find((each) => Array.isArray(each) && !chosen.includes(each));
      if (!choice) found.push(...place.#types().map((type) => ({ place, type, exclusive })));
      for (const branch of listOf(choice)) {
        const only = exclusive ?? (oneOf.includes(choice!) ? place.at([branch]) : undefined);
        pending.push({ place: place.at([...place.parts, branch]), chosen: [...chosen, choice!], exclusive: only });
      }
    }
    return found;
  }

  /** The properties that have one possible value, which tell the objects of a union apart. */
  tags(): Map<string, string> {
    return new Map([...this.names("properties")].flatMap((name) => {
      const { allowed } = this.named("properties", name);
      return allowed?.length === 1 ? [[name, sortedJson(allowed[0])]] : [];
    }));
  }
}
