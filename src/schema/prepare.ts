/** Checks a JSON Schema, and copies it into the form that the validator needs. */
import { isNumber, isObject, type Json, type JsonObject, objectOrEmpty } from "../base/json.ts";
import { type Dialect, dialectOf, namesMetaSchema } from "./dialect.ts";
import { exactMultipleOf, type Substitutes, toDoubles } from "./numbers.ts";
import { mayBacktrack, unicodePattern } from "./pattern.ts";
import { type DynamicAnchors, indexOf, listOf, REFERENCE_KEYWORDS, ReferenceIndex } from "./refs.ts";
import { SCHEMA_LISTS, SCHEMA_MAPS, SINGLE_SCHEMAS } from "./subschemas.ts";
import { isSchemaType } from "./types.ts";

/** Each set of dynamic anchors needs its own copy of a reference's target, and their number can grow exponentially. */
const MAX_SCOPES = 200;
const NUMBER_KEYWORD = /^(?:(?:min|max)(?:imum|Length|Items|Contains|Properties)|exclusiveM(?:in|ax)imum|multipleOf)$/;

const isNameList = (value: unknown): boolean => Array.isArray(value) && value.every((name) => typeof name === "string");
const isNameListMap = (value: Json): boolean => isObject(value) && Object.values(value).every(isNameList);

/** The other keywords that contain no schema: what each value must be, and the test for that. */
const VALUE_KEYWORDS = new Map<string, [expected: string, test: (value: Json) => boolean]>([
  ["required", ["a list of names", isNameList]],
  ["dependentRequired", ["an object of lists of names", isNameListMap]],
  ["uniqueItems", ["a boolean", (value) => typeof value === "boolean"]],
  ["enum", ["a list", Array.isArray]],
  ["const", ["a value", () => true]],
]);

function assertIs(condition: boolean, pointer: string, expected: string): asserts condition {
  if (!condition) throw new Error(`${pointer} is not ${expected}`);
}

function copyPattern(value: Json, pointer: string): string {
  assertIs(typeof value === "string", pointer, "a string");
  const pattern = unicodePattern(value);
  assertIs(pattern !== undefined, pointer, `a regular expression of JavaScript's: ${value}`);
  return pattern;
}

/** The dynamic scope: for each name, the anchor of the outermost resource that evaluation has entered. */
interface Scope {
  anchors: DynamicAnchors;
  /** The scope that this one becomes inside a resource, by that resource's anchors. */
  inner: Map<DynamicAnchors, Scope>;
  /** The key in `targets` of each schema that is referred to in this scope. */
  keys: Map<Json, string>;
}

const createScope = (anchors: DynamicAnchors): Scope => ({ anchors, inner: new Map(), keys: new Map() });

export interface PrepareOptions {
  substitutes?: Substitutes;
  /** Without them, a reference to a meta-schema allows anything, and sets `lacksMetaSchemas`. */
  metaSchemas?: readonly JsonObject[];
}

/**
 * A copy of a schema with only its assertions, in which every reference is a plain `$ref`. Each object in it keeps the
 * original under the key `source`, which the validator ignores. The constructor throws an `Error` that says what is
 * wrong with the schema.
 */
export class PreparedSchema {
  readonly dialect: Dialect;
  readonly schema: Json;
  /** The target of each `$ref` in the copy. */
  readonly targets: Record<string, Json> = Object.create(null);
  /** The copies whose `pattern` may backtrack. */
  readonly slowPatterns: JsonObject[] = [];
  lacksMetaSchemas = false;
  readonly #index: ReferenceIndex;
  readonly #referenced: { target: Json; pointer: string; scope: Scope }[] = [];
  #scopeCount = 0;

  constructor(root: Json, private readonly options: PrepareOptions = {}) {
    const document = objectOrEmpty(root);
    const dialect = dialectOf(document);
    if (!dialect) throw new Error(`its dialect ${JSON.stringify(document.$schema)} is not known`);
    this.dialect = dialect;
    this.#index = options.metaSchemas ? new ReferenceIndex([document, ...options.metaSchemas]) : indexOf(document);
    this.schema = this.#copySchema(root, "#", createScope(new Map()));
    // Copying a target may add further entries, which this loop then visits.
    for (const [key, { target, pointer, scope }] of this.#referenced.entries()) {
      this.targets[key] = this.#copySchema(target, pointer, scope);
    }
  }

  #enter(schema: JsonObject, outer: Scope): Scope {
    const anchors = this.#index.dynamicAnchorsAround(schema);
    if (!anchors || [...anchors.keys()].every((name) => outer.anchors.has(name))) return outer;
    if (!outer.inner.has(anchors)) {
      this.#scopeCount++;
      if (this.#scopeCount > MAX_SCOPES) throw new Error(`its dynamic anchors combine in over ${MAX_SCOPES} ways`);
      outer.inner.set(anchors, createScope(new Map([...anchors, ...outer.anchors])));
    }
    return outer.inner.get(anchors)!;
  }

  #copyReference(from: JsonObject, keyword: string, pointer: string, scope: Scope): JsonObject {
    const reference = from[keyword];
    assertIs(typeof reference === "string", pointer, "a string");
    const target = keyword === "$ref"
      ? this.#index.resolve(from, reference)
      : this.#index.resolveDynamic(from, reference, scope.anchors);
    if (target === undefined) {
      const mayResolveLater = !this.options.metaSchemas && namesMetaSchema(reference);
      if (!mayResolveLater) throw new Error(`${pointer} names ${reference}, which is not in the schema`);
      this.lacksMetaSchemas = true;
      return {};
    }
    if (!scope.keys.has(target)) {
      scope.keys.set(target, String(this.#referenced.length));
      this.#referenced.push({ target, pointer: reference, scope });
    }
    return { $ref: scope.keys.get(target) };
  }

  /** Gives `undefined` for a keyword that asserts nothing. */
  #copyKeyword(keyword: string, value: Json, pointer: string, scope: Scope): Json | undefined {
    if (SCHEMA_LISTS.has(keyword) || (keyword === "items" && Array.isArray(value))) {
      assertIs(Array.isArray(value), pointer, "a list of schemas");
      return value.map((item, index) => this.#copySchema(item, `${pointer}/${index}`, scope));
    }
    if (SINGLE_SCHEMAS.has(keyword)) return this.#copySchema(value, pointer, scope);
    if (SCHEMA_MAPS.has(keyword) && keyword !== "$defs" && keyword !== "definitions") {
      assertIs(isObject(value), pointer, "an object");
      const entries = Object.entries(value).map(([name, item]) => [
        keyword === "patternProperties" ? copyPattern(name, pointer) : name,
        keyword === "dependencies" && isNameList(item) ? item : this.#copySchema(item!, `${pointer}/${name}`, scope),
      ]);
      return Object.fromEntries(entries);
    }
    if (keyword === "pattern") return copyPattern(value, pointer);
    if (keyword === "type") {
      assertIs([value].flat().every(isSchemaType), pointer, `a type: ${JSON.stringify(value)}`);
    } else if (VALUE_KEYWORDS.has(keyword)) {
      const [expected, test] = VALUE_KEYWORDS.get(keyword)!;
      assertIs(test(value), pointer, expected);
    } else if (NUMBER_KEYWORD.test(keyword)) {
      assertIs(isNumber(value) || (this.dialect === "draft-04" && typeof value === "boolean"), pointer, "a number");
    } else return undefined;
    return toDoubles(value, this.options.substitutes);
  }

  #copySchema(schema: Json, pointer: string, outerScope: Scope): Json {
    if (typeof schema === "boolean") return schema;
    assertIs(isObject(schema), pointer, "a schema");
    const copy: JsonObject = { source: schema };
    const references: JsonObject[] = [];
    const scope = this.#enter(schema, outerScope);
    const keywords = this.#index.isBareReference(schema) ? { $ref: schema.$ref } : schema;
    for (const [keyword, value] of Object.entries(keywords)) {
      if (value === undefined) continue;
      const location = `${pointer}/${keyword}`;
      if (REFERENCE_KEYWORDS.includes(keyword)) references.push(this.#copyReference(schema, keyword, location, scope));
      const copied = this.#copyKeyword(keyword, value, location, scope);
      if (copied !== undefined) copy[keyword] = copied;
    }
    if (typeof copy.pattern === "string" && mayBacktrack(copy.pattern)) this.slowPatterns.push(copy);
    if (references.length === 1) copy.$ref = references[0].$ref;
    if (references.length > 1) copy.allOf = [...references, ...listOf(copy.allOf)];
    const { substitutes } = this.options;
    if (substitutes && typeof copy.multipleOf === "number") {
      copy.allOf = [...listOf(copy.allOf), exactMultipleOf(copy.multipleOf, substitutes)];
      delete copy.multipleOf;
    }
    // `nullable` comes from OpenAPI, and the validator of the official SDKs reads it too.
    if (schema.nullable === true && copy.type) copy.type = [...new Set([copy.type, "null"].flat())];
    return copy;
  }
}
