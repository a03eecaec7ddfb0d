/** Checks a JSON Schema, and copies it into the form that the validator needs. */
import { isNumber, isObject, type Json, type JsonObject, textOf } from "../base/json.ts";
import { exactMultipleOf, type Substitutes, toDoubles } from "./numbers.ts";
import { mayBacktrack, unicodePattern } from "./pattern.ts";
import { isAmbiguous, listOf, REFERENCE_KEYWORDS, resolveRef } from "./refs.ts";
import { SCHEMA_LISTS, SCHEMA_MAPS, SINGLE_SCHEMAS } from "./subschemas.ts";
import { isSchemaType } from "./types.ts";

type Draft = "4" | "7" | "2019-09" | "2020-12";

const DIALECT = /^https?:\/\/json-schema\.org\/(?:draft-0([467])\/|draft\/(2019-09|2020-12)\/)?schema#?$/;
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

function draftOf(root: Json): Draft {
  if (!isObject(root) || root.$schema === undefined) return "2020-12";
  const match = DIALECT.exec(textOf(root.$schema));
  if (!match) throw new Error(`its dialect ${JSON.stringify(root.$schema)} is not known`);
  const draft = match[1] ?? match[2] ?? "2020-12";
  return draft === "6" ? "7" : draft as Draft;
}

function assertIs(condition: boolean, pointer: string, expected: string): asserts condition {
  if (!condition) throw new Error(`${pointer} is not ${expected}`);
}

function copyPattern(value: Json, pointer: string): string {
  assertIs(typeof value === "string", pointer, "a string");
  const pattern = unicodePattern(value);
  assertIs(pattern !== undefined, pointer, `a regular expression of JavaScript's: ${value}`);
  return pattern;
}

/**
 * A copy of a schema with only its assertions. Each object in it keeps the original under the key `source`, which the
 * validator ignores. The constructor throws an `Error` that says what is wrong with the schema.
 */
export class PreparedSchema {
  readonly draft: Draft;
  readonly schema: Json;
  /** The target of each `$ref` in the copy. */
  readonly targets: Record<string, Json> = Object.create(null);
  /** The copies whose `pattern` may backtrack. */
  readonly slowPatterns: JsonObject[] = [];
  readonly #referenced = new Map<Json, { key: string; pointer: string }>();

  constructor(private readonly root: Json, private readonly substitutes?: Substitutes) {
    this.draft = draftOf(root);
    this.schema = this.#copySchema(root, "#");
    // Copying a target may add further entries, which this loop then visits.
    for (const [target, { key, pointer }] of this.#referenced) this.targets[key] = this.#copySchema(target, pointer);
  }

  #copyReference(from: JsonObject, keyword: string, pointer: string): JsonObject {
    const reference = from[keyword];
    assertIs(typeof reference === "string", pointer, "a string");
    const target = resolveRef(this.root as JsonObject, from, reference);
    if (target === undefined) throw new Error(`${pointer} names ${reference}, which is not in the schema`);
    if (keyword !== "$ref" && isAmbiguous(this.root as JsonObject, reference)) {
      throw new Error(`${pointer} has more than one anchor, which is not supported`);
    }
    const entry = this.#referenced.get(target) ?? { key: String(this.#referenced.size), pointer: reference };
    this.#referenced.set(target, entry);
    return { $ref: entry.key };
  }

  /** Gives `undefined` for a keyword that asserts nothing. */
  #copyKeyword(keyword: string, value: Json, pointer: string): Json | undefined {
    if (SCHEMA_LISTS.has(keyword) || (keyword === "items" && Array.isArray(value))) {
      assertIs(Array.isArray(value), pointer, "a list of schemas");
      return value.map((item, index) => this.#copySchema(item, `${pointer}/${index}`));
    }
    if (SINGLE_SCHEMAS.has(keyword)) return this.#copySchema(value, pointer);
    if (SCHEMA_MAPS.has(keyword) && keyword !== "$defs" && keyword !== "definitions") {
      assertIs(isObject(value), pointer, "an object");
      const entries = Object.entries(value).map(([name, item]) => [
        keyword === "patternProperties" ? copyPattern(name, pointer) : name,
        keyword === "dependencies" && isNameList(item) ? item : this.#copySchema(item!, `${pointer}/${name}`),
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
      assertIs(isNumber(value) || (this.draft === "4" && typeof value === "boolean"), pointer, "a number");
    } else return undefined;
    return toDoubles(value, this.substitutes);
  }

  #copySchema(schema: Json, pointer: string): Json {
    if (typeof schema === "boolean") return schema;
    assertIs(isObject(schema), pointer, "a schema");
    const copy: JsonObject = { source: schema };
    const references: JsonObject[] = [];
    for (const [keyword, value] of Object.entries(schema)) {
      if (value === undefined) continue;
      const location = `${pointer}/${keyword}`;
      if (REFERENCE_KEYWORDS.includes(keyword)) references.push(this.#copyReference(schema, keyword, location));
      const copied = this.#copyKeyword(keyword, value, location);
      if (copied !== undefined) copy[keyword] = copied;
    }
    if (typeof copy.pattern === "string" && mayBacktrack(copy.pattern)) this.slowPatterns.push(copy);
    if (references.length === 1) copy.$ref = references[0].$ref;
    if (references.length > 1) copy.allOf = [...references, ...listOf(copy.allOf)];
    if (this.substitutes && typeof copy.multipleOf === "number") {
      copy.allOf = [...listOf(copy.allOf), exactMultipleOf(copy.multipleOf, this.substitutes)];
      delete copy.multipleOf;
    }
    // `nullable` comes from OpenAPI, and the validator of the official SDKs reads it too.
    if (schema.nullable === true && copy.type) copy.type = [...new Set([copy.type, "null"].flat())];
    return copy;
  }
}
