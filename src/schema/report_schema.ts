/** JSON Schemas for the reports that we read back. Ajv checks a long one in a fraction of the others' time and memory. */
import { Ajv, type SchemaObject } from "ajv";

/** A JSON Schema. */
export type Schema = SchemaObject;

/** Any string. */
export const text: Schema = { type: "string" };

/** Any finite number. */
export const number: Schema = { type: "number" };

/** A list of these. */
export function list(items: Schema): Schema {
  return { type: "array", items };
}

/** An object with these fields, and perhaps more. */
export function object(required: Record<string, Schema>, optional: Record<string, Schema> = {}): Schema {
  return { type: "object", required: Object.keys(required), properties: { ...required, ...optional } };
}

let ajv: Ajv | undefined;

/** Where and how a value, which is called `name`, does not fit a schema. */
export function firstViolation(schema: Schema, value: unknown, name: string): string | undefined {
  const fits = (ajv ??= new Ajv({ meta: false, validateSchema: false })).compile(schema);
  return fits(value) ? undefined : `${name}${fits.errors![0].instancePath}: ${fits.errors![0].message}`;
}
