/** JSON Schemas for the reports that we read back. Ajv is slow to start, but validates a long report much faster. */
import { Ajv, type SchemaObject } from "ajv";

export type Schema = SchemaObject;

export const text: Schema = { type: "string" };
export const number: Schema = { type: "number" };
export const list = (items: Schema): Schema => ({ type: "array", items });

/** An object with these fields, and perhaps more. */
export function object(required: Record<string, Schema>, optional: Record<string, Schema> = {}): Schema {
  return { type: "object", required: Object.keys(required), properties: { ...required, ...optional } };
}

let ajv: Ajv | undefined;

/** Where and how a value, which is called `name`, breaks a schema. */
export function firstViolation(schema: Schema, value: unknown, name: string): string | undefined {
  ajv ??= new Ajv({ meta: false, validateSchema: false });
  const validate = ajv.compile(schema);
  return validate(value) ? undefined : `${name}${validate.errors![0].instancePath}: ${validate.errors![0].message}`;
}
