/** Checks a JSON Schema, and copies it into the form that the validator needs. */
import { isNumber, isObject, type Json, type JsonObject, textOf, withDoubles } from "../base/json.ts";
import type { ExactNumbers } from "./numbers.ts";
import { mayBacktrack, unicodePattern } from "./pattern.ts";
import { isAmbiguous, resolveRef, SCHEMA_MAPS } from "./refs.ts";
import { SCHEMA_TYPES } from "./types.ts";

/** A schema with only its assertions, and with each `$ref` as a key of `lookup`. */
export interface PreparedSchema {
  schema: Json;
  lookup: Record<string, Json>;
  draft: "4" | "7" | "2019-09" | "2020-12";
  /** The schemas in it whose `pattern` may backtrack. */
  risky: JsonObject[];
}

const words = (text: string): Set<string> => new Set(text.split(" "));
const ONE_SCHEMA = words(
  "not if then else items additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames",
);
const SCHEMA_LISTS = words("allOf anyOf oneOf prefixItems");
const NUMBERS = words(
  "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties",
);
const REFERENCES = words("$ref $dynamicRef $recursiveRef");

const isNames = (value: Json | undefined): boolean =>
  Array.isArray(value) && value.every((name) => typeof name === "string");

function draftOf(root: Json): PreparedSchema["draft"] {
  const dialect = isObject(root) ? root.$schema : undefined;
  if (dialect === undefined) return "2020-12";
  const known = /^https?:\/\/json-schema\.org\/(?:draft-0([467])\/|draft\/(2019-09|2020-12)\/)?schema#?$/.exec(
    textOf(dialect),
  );
  if (!known) throw new Error(`its dialect ${JSON.stringify(dialect)} is not known`);
  return known[1] ? (known[1] === "4" ? "4" : "7") : known[2] as "2019-09" | undefined ?? "2020-12";
}

/** Prepares a schema, or throws an `Error` that says what is wrong with it. */
export function prepareSchema(root: Json, exact?: ExactNumbers): PreparedSchema {
  const plain = exact?.convert ?? withDoubles;
  const draft = draftOf(root);
  const lookup: Record<string, Json> = Object.create(null);
  const keys = new Map<Json, string>();
  const pending: [target: Json, key: string, at: string][] = [];
  const risky: JsonObject[] = [];

  function patternOf(value: Json, at: string): string {
    if (typeof value !== "string") throw new Error(`${at} is not a string`);
    const pattern = unicodePattern(value);
    if (pattern === undefined) throw new Error(`${at} is not a regular expression of JavaScript's: ${value}`);
    return pattern;
  }

  function refer(from: JsonObject, keyword: string, reference: Json, at: string): string {
    if (typeof reference !== "string") throw new Error(`${at} is not a string`);
    const target = resolveRef(root as JsonObject, from, reference);
    if (target === undefined) throw new Error(`${at} names ${reference}, which is not in the schema`);
    if (keyword !== "$ref" && isAmbiguous(root as JsonObject, reference)) {
      throw new Error(`${at} has more than one anchor, which is not supported`);
    }
    if (!keys.has(target)) pending.push([target, keys.set(target, String(keys.size)).get(target)!, reference]);
    return keys.get(target)!;
  }

  function copyKeyword(keyword: string, value: Json, at: string): Json | undefined {
    const need = (holds: boolean, what: string): Json => {
      if (!holds) throw new Error(`${at} is not ${what}`);
      return value;
    };
    if (SCHEMA_LISTS.has(keyword) || (keyword === "items" && Array.isArray(value))) {
      return (need(Array.isArray(value), "a list of schemas") as Json[]).map((item, index) =>
        copy(item, `${at}/${index}`)
      );
    }
    if (ONE_SCHEMA.has(keyword)) return copy(value, at);
    if (SCHEMA_MAPS.has(keyword) && keyword !== "$defs" && keyword !== "definitions") {
      return Object.fromEntries(
        Object.entries(need(isObject(value), "an object") as JsonObject).map(([name, item]) => [
          keyword === "patternProperties" ? patternOf(name, at) : name,
          keyword === "dependencies" && isNames(item) ? item : copy(item!, `${at}/${name}`),
        ]),
      );
    }
    if (NUMBERS.has(keyword)) {
      return plain(need(isNumber(value) || (draft === "4" && typeof value === "boolean"), "a number"));
    }
    switch (keyword) {
      case "type":
        return need(
          [value].flat().every((type) => SCHEMA_TYPES.some((known) => known === type)),
          `a type: ${JSON.stringify(value)}`,
        );
      case "required":
        return need(isNames(value), "a list of names");
      case "dependentRequired":
        return need(isObject(value) && Object.values(value).every(isNames), "an object of lists of names");
      case "uniqueItems":
        return need(typeof value === "boolean", "a boolean");
      case "pattern":
        return patternOf(value, at);
      case "enum":
        return plain(need(Array.isArray(value), "a list"));
      case "const":
        return plain(value);
    }
  }

  function copy(schema: Json, at: string): Json {
    if (typeof schema === "boolean") return schema;
    if (!isObject(schema)) throw new Error(`${at} is not a schema`);
    const result: JsonObject = {};
    const references: JsonObject[] = [];
    for (const [keyword, value] of Object.entries(schema)) {
      if (value === undefined) continue;
      if (REFERENCES.has(keyword)) references.push({ $ref: refer(schema, keyword, value, `${at}/${keyword}`) });
      const copied = copyKeyword(keyword, value, `${at}/${keyword}`);
      if (copied !== undefined) result[keyword] = copied;
    }
    if (typeof result.pattern === "string" && mayBacktrack(result.pattern)) risky.push(result);
    if (references.length === 1) Object.assign(result, references[0]);
    else if (references.length > 1) result.allOf = [...references, ...result.allOf as Json[] ?? []];
    if (exact && typeof result.multipleOf === "number") {
      result.allOf = [...result.allOf as Json[] ?? [], exact.multipleOf(result.multipleOf)];
      delete result.multipleOf;
    }
    // OpenAPI's spelling, which the official SDKs' validator reads too.
    if (schema.nullable === true && result.type) result.type = [...new Set([result.type, "null"].flat())];
    return result;
  }

  const schema = copy(root, "#");
  for (const [target, key, at] of pending) lookup[key] = copy(target, at);
  return { schema, lookup, draft, risky };
}
