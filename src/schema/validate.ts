/** Holds values against JSON Schemas. `format` is an annotation, and nothing is fetched. */
import type { OutputUnit, Schema } from "@cfworker/json-schema";
import { messageOf, runError } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { pathText } from "../base/json_compare.ts";
import { instanceFor } from "./numbers.ts";
import { linearMatchers } from "./pattern.ts";
import { type PreparedSchema, prepareSchema } from "./prepare.ts";

const prepared = new WeakMap<JsonObject, PreparedSchema>();
let library: typeof import("@cfworker/json-schema") | undefined;

function prepareOnce(schema: Json): PreparedSchema {
  if (!isObject(schema)) return prepareSchema(schema);
  return prepared.get(schema) ?? prepared.set(schema, prepareSchema(schema)).get(schema)!;
}

function reasonOf(error: unknown): string {
  if (error instanceof URIError) return "a key is not valid Unicode";
  return error instanceof RangeError ? "it refers to itself without end, or nests too deeply" : messageOf(error);
}

/** Why a schema cannot be evaluated, or `undefined` where it can. It loads no library. */
export function schemaProblem(schema: Json): string | undefined {
  try {
    prepareOnce(schema);
  } catch (error) {
    return reasonOf(error);
  }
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
      .replace(/^String does not match format [^]*/, "String does not match pattern.")
      .replace(/^Instance does not have required property/, "lacks the required property")
      .replace(/^Instance /, "").replace(/^[A-Z]/, (letter) => letter.toLowerCase()).replace(/\.$/, "");
    return [`${pathText(place(error))}: ${text}`];
  });
  return [...new Set(lines)];
}

/** The library has no option for another engine, but it takes formats of ours: each risky pattern becomes one. */
async function defuse({ risky }: PreparedSchema, formats: Record<string, (text: string) => boolean>): Promise<void> {
  const matchers = await linearMatchers(risky.map(({ pattern }) => pattern as string));
  for (const schema of risky.splice(0)) {
    const matcher = matchers.get(schema.pattern as string);
    if (!matcher) continue;
    formats[schema.format = `pattern ${schema.pattern}`] = matcher.test;
    delete schema.pattern;
  }
}

/** Each way in which a value breaks a schema, as `path: fault`. Throws a failure where the schema cannot be evaluated. */
export async function schemaViolations(schema: Json, value: Json): Promise<string[]> {
  const { validate, format } = library ??= await import("@cfworker/json-schema");
  try {
    const { instance, exact } = instanceFor(schema, value);
    const ready = exact ? prepareSchema(schema, exact) : prepareOnce(schema);
    if (ready.risky.length > 0) await defuse(ready, format);
    const { schema: root, draft, lookup } = ready;
    const lines = describe(validate(instance, root as Schema, draft, lookup as Record<string, Schema>, false).errors);
    return exact ? lines.map(exact.respell) : lines;
  } catch (error) {
    throw runError(`the schema cannot be evaluated: ${reasonOf(error)}`);
  }
}
