/** Holds values against JSON Schemas. `format` is an annotation, and nothing is fetched. */
import type { OutputUnit, Schema } from "@cfworker/json-schema";
import { failed, messageOf } from "../base/errors.ts";
import { isNumber, isObject, type Json, type JsonObject, withDoubles } from "../base/json.ts";
import { pathText } from "../base/json_compare.ts";
import { type PreparedSchema, prepareSchema } from "./schema_prepare.ts";

const prepared = new WeakMap<JsonObject, PreparedSchema>();
let library: typeof import("@cfworker/json-schema") | undefined;

function prepareOnce(schema: Json): PreparedSchema {
  if (!isObject(schema)) return prepareSchema(schema, withDoubles);
  return prepared.get(schema) ?? prepared.set(schema, prepareSchema(schema, withDoubles)).get(schema)!;
}

const reasonOf = (error: unknown): string =>
  error instanceof RangeError ? "it refers to itself without end, or nests too deeply" : messageOf(error);

/** Why a schema cannot be evaluated, or `undefined` where it can. It loads no library. */
export function schemaProblem(schema: Json): string | undefined {
  try {
    prepareOnce(schema);
  } catch (error) {
    return reasonOf(error);
  }
}

const isBigInteger = (value: Json): boolean =>
  isNumber(value) && Math.abs(Number(value)) >= 2 ** 53 && /^-?\d{1,300}$/.test(String(value));

/** A copy for the validator, with doubles from `double`, and no prototype to mistake for a property. */
function plain(value: Json, double: (number: Json) => number): Json {
  if (typeof value !== "object" || value === null || isNumber(value)) return isNumber(value) ? double(value) : value;
  if (Array.isArray(value)) return value.map((item) => plain(item, double));
  const copy: JsonObject = Object.create(null);
  for (const key of Object.keys(value)) if (value[key] !== undefined) copy[key] = plain(value[key], double);
  return copy;
}

/** Doubles to stand in for integers beyond 2^53: near them, all different, and in the same order. */
function standIns(values: Json): Map<string, number> {
  const integers = new Set<bigint>();
  plain(values, (number) => (isBigInteger(number) && integers.add(BigInt(String(number))), 0));
  let last = -Infinity;
  return new Map(
    [...integers].sort((a, b) => a < b ? -1 : 1).map((integer) => {
      last = Number(integer) > last ? Number(integer) : last + Math.max(2, Math.abs(last) * Number.EPSILON);
      return [String(integer), last];
    }),
  );
}

const SUMMARIES =
  /^(?:\$ref|allOf|if|properties|patternProperties|items|prefixItems|dependentSchemas|(?:additional|unevaluated)(?:Properties|Items))$/;

/** One line for each fault. The library also reports every schema on the way to one. */
function describe(errors: OutputUnit[]): string[] {
  const place = (error: OutputUnit): string[] =>
    error.instanceLocation.split("/").slice(1).map((token) =>
      decodeURI(token).replaceAll("~1", "/").replaceAll("~0", "~")
    );
  const declared = new Set(
    errors.flatMap((error, index) => error.keyword === "properties" ? [errors[index + 1]] : []).map((error) =>
      error.instanceLocation
    ),
  );
  const lines = errors.flatMap((error, index) => {
    if (SUMMARIES.test(error.keyword) && index + 1 < errors.length) return [];
    // A declared property that is wrong is reported as an additional one too.
    if (
      error.keyword === "false" && errors[index - 1]?.keyword === "additionalProperties" &&
      declared.has(error.instanceLocation)
    ) return [];
    const text = error.keyword === "false" ? "is not allowed" : error.error
      .replace(
        /^Instance type "(\w+)" is invalid\. Expected (.*)\.$/,
        (_, got, types) => `is ${got}, not ${types.replaceAll('", "', " or ").replaceAll('"', "")}`,
      )
      .replace(/^Instance does not have required property/, "lacks the required property")
      .replace(/^Instance /, "").replace(/^[A-Z]/, (letter) => letter.toLowerCase()).replace(/\.$/, "");
    return [`${pathText(place(error))}: ${text}`];
  });
  return [...new Set(lines)];
}

/** Each way in which a value breaks a schema, as `path: fault`. Throws a failure where the schema cannot be evaluated. */
export async function schemaViolations(schema: Json, value: Json): Promise<string[]> {
  const { validate } = library ??= await import("@cfworker/json-schema");
  try {
    let hasBig = false;
    let instance = plain(value, (number) => (hasBig ||= isBigInteger(number), Number(number)));
    let ready = prepareOnce(schema);
    const doubles = hasBig ? standIns([schema, value]) : undefined;
    if (doubles) {
      const convert = (json: Json): Json => plain(json, (number) => doubles.get(String(number)) ?? Number(number));
      [instance, ready] = [convert(value), prepareSchema(schema, convert)];
    }
    const { errors } = validate(
      instance,
      ready.schema as Schema,
      ready.draft,
      ready.lookup as Record<string, Schema>,
      false,
    );
    if (!doubles) return describe(errors);
    const spellings = new Map(Array.from(doubles, ([digits, double]) => [String(double), digits]));
    return describe(errors).map((line) =>
      line.replace(/-?\d[\d.]*(?:e\+\d+)?/g, (double) => spellings.get(double) ?? double)
    );
  } catch (error) {
    throw failed(`the schema cannot be evaluated: ${reasonOf(error)}`);
  }
}
