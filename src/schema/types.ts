/** The types of JSON Schema, and the bounds of its numbers. */
import { isNumber, type Json } from "../base/json.ts";
import { asInteger } from "../base/json_compare.ts";

export const SCHEMA_TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"] as const;

export type SchemaType = typeof SCHEMA_TYPES[number];
export type TypeOrAny = SchemaType | "any";

export const EXCLUSIVE_BOUNDS = new Map([["minimum", "exclusiveMinimum"], ["maximum", "exclusiveMaximum"]]);

export function isSchemaType(name: unknown): name is SchemaType {
  return SCHEMA_TYPES.includes(name as SchemaType);
}

/** The narrowest type of a value. */
export function schemaTypeOf(value: Json): SchemaType {
  if (isNumber(value)) return asInteger(String(value)) === undefined ? "number" : "integer";
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value as SchemaType;
}

/** Whether every value of the type `inner` also has the type `outer`. */
export function covers(outer: TypeOrAny, inner: TypeOrAny): boolean {
  return outer === inner || outer === "any" || (outer === "number" && inner === "integer");
}

export function allows(types: readonly SchemaType[], type: SchemaType): boolean {
  return types.some((each) => covers(each, type));
}
