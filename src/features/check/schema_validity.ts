/** Whether a tool's schema is a valid one in its dialect, by that dialect's own meta-schema. */
import { Ajv } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { isObject, type Json, withDoubles } from "../../base/json.ts";
import { resolveRef } from "../../schema/refs.ts";
import { schemaProblem } from "../../schema/validate.ts";
import type { Revision } from "../../mcp/protocol/types.ts";
import type { Observation } from "./check.ts";
import { subschemas } from "./subschemas.ts";

const DIALECTS = { "draft-07": Ajv, "2019-09": Ajv2019, "2020-12": Ajv2020 };
type Dialect = keyof typeof DIALECTS;

const validators = new Map<Dialect, Pick<Ajv, "validateSchema" | "errors">>();

function faultIn(dialect: Dialect, schema: Json): string | undefined {
  if (!validators.has(dialect)) {
    validators.set(dialect, new DIALECTS[dialect]({ validateFormats: false, code: { optimize: false } }));
  }
  const ajv = validators.get(dialect)!;
  if (ajv.validateSchema({ ...withDoubles(schema) as object, $schema: undefined })) return undefined;
  const [{ instancePath, message, params }] = ajv.errors!;
  const allowed = params.allowedValues ? ` (${params.allowedValues.join(", ")})` : "";
  return `is not valid JSON Schema ${dialect}: ${instancePath} ${message}${allowed}`;
}

/** What is wrong with a schema, or keeps us from telling, as words to follow its name. */
export function schemaValidity(schema: Json | undefined, revision: Revision): Omit<Observation, "evidence"> {
  if (!isObject(schema)) return { fault: "is not an object" };
  const dialect = schema.$schema;
  const named = /^https?:\/\/json-schema\.org\/(?:draft\/)?(draft-07|2019-09|2020-12)\/schema#?$/
    .exec(typeof dialect === "string" ? dialect : "")?.[1] as Dialect | undefined;
  if (dialect !== undefined && !named) {
    return {
      doubt: `has the dialect ${JSON.stringify(dialect)}, which clients need not know; it was not checked`,
    };
  }
  try {
    const fault = faultIn(named ?? "2020-12", schema);
    // Earlier revisions name no default dialect.
    const excused = fault && !named && revision < "2025-11-25" && !faultIn("draft-07", schema);
    if (fault && !excused) return { fault };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { doubt: "nests too deeply to be checked" };
  }
  let doubt: string | undefined;
  for (const [pointer, each] of subschemas(schema)) {
    if (typeof each.$ref !== "string" || resolveRef(schema, each, each.$ref) !== undefined) continue;
    const words = `refers at ${pointer}/$ref to ${each.$ref}, which is not in it`;
    if (each.$ref.startsWith("#")) return { fault: words };
    doubt ??= `${words}, and which clients do not fetch`;
  }
  // A meta-schema does not read patterns, and `play` warns of a schema that it cannot use.
  const problem = doubt ? undefined : schemaProblem(schema);
  return problem ? { doubt: `cannot be used to validate: ${problem}` } : doubt ? { doubt } : {};
}
