/**
 * Validates values against JSON Schemas. `format` is an annotation, and nothing is fetched. The library was chosen for
 * its start: a first validation takes 3 ms of CPU time, against 27 for schemasafe, 43 for Ajv and 166 for Hyperjump.
 */
import type { Schema } from "@cfworker/json-schema";
import { messageOf, runError } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { loadRegex } from "../base/regex.ts";
import { toInstance } from "./numbers.ts";
import { linearMatcher } from "./pattern.ts";
import { PreparedSchema } from "./prepare.ts";
import { type SchemaViolation, toViolations } from "./violation.ts";

const cache = new WeakMap<JsonObject, PreparedSchema>();
let library: typeof import("@cfworker/json-schema") | undefined;

function prepareOnce(schema: Json): PreparedSchema {
  if (!isObject(schema)) return new PreparedSchema(schema);
  if (!cache.has(schema)) cache.set(schema, new PreparedSchema(schema));
  return cache.get(schema)!;
}

function reasonOf(error: unknown): string {
  if (error instanceof URIError) return "a key is not valid Unicode";
  return error instanceof RangeError ? "it refers to itself without end, or nests too deeply" : messageOf(error);
}

/** Why a schema cannot be evaluated, or `undefined` if it can. This loads no library. */
export function schemaProblem(schema: Json): string | undefined {
  try {
    prepareOnce(schema);
  } catch (error) {
    return reasonOf(error);
  }
}

/** The validator has no option for another regular expression engine, so each slow pattern becomes a custom format. */
async function replaceSlowPatterns(schemas: JsonObject[], formats: Record<string, (text: string) => boolean>) {
  const compile = await loadRegex();
  for (const schema of schemas.splice(0)) {
    const matcher = linearMatcher(schema.pattern as string, compile);
    if (!matcher) continue;
    schema.format = `pattern ${schema.pattern}`;
    formats[schema.format] = matcher.test;
    delete schema.pattern;
  }
}

/** Each way in which a value breaks a schema. Throws an `OcarinaError` if the schema cannot be evaluated. */
export async function findViolations(schema: Json, value: Json): Promise<SchemaViolation[]> {
  library ??= await import("@cfworker/json-schema");
  try {
    const { instance, substitutes } = toInstance(value, schema);
    let prepared = substitutes ? new PreparedSchema(schema, { substitutes }) : prepareOnce(schema);
    if (prepared.lacksMetaSchemas) {
      const { META_SCHEMAS } = await import("./meta_schemas.ts");
      prepared = new PreparedSchema(schema, { substitutes, metaSchemas: META_SCHEMAS });
      if (!substitutes) cache.set(schema as JsonObject, prepared);
    }
    if (prepared.slowPatterns.length > 0) await replaceSlowPatterns(prepared.slowPatterns, library.format);
    const targets = prepared.targets as Record<string, Schema>;
    // Only draft 4's exclusive bounds are left to tell the dialects apart.
    const draft = prepared.dialect === "draft-04" ? "4" : "2020-12";
    const stopAtFirstError = false;
    const { errors } = library.validate(instance, prepared.schema as Schema, draft, targets, stopAtFirstError);
    return errors.length === 0 ? [] : toViolations(errors, prepared, value);
  } catch (error) {
    throw runError(`the schema cannot be evaluated: ${reasonOf(error)}`);
  }
}
