/** In version 2, text from outside is read as the type of its param, or of the default that it replaces. */
import { usageError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import { coerce } from "../schema/coerce.ts";
import { allows, type SchemaType, schemaTypeOf } from "../schema/types.ts";
import { viewOf } from "../schema/view.ts";
import type { ValueTemplate } from "./expr/template_value.ts";
import type { Plan } from "./plan.ts";
import { Value } from "./value.ts";

const TYPE_NAMES: Partial<Record<SchemaType, string>> = {
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a JSON array",
  object: "a JSON object",
};

/** A default of 3 says that the variable is a number, and not that it must be whole. */
function typeOfDefault(template: ValueTemplate | undefined): SchemaType | undefined {
  if (template?.kind === "list") return "array";
  if (template?.kind === "map") return "object";
  if (template?.kind !== "data") return undefined;
  const type = schemaTypeOf(template.value.json);
  if (type === "null" || type === "string") return undefined;
  return type === "integer" ? "number" : type;
}

const hasType = (json: Json, type: SchemaType): boolean => allows([type], schemaTypeOf(json));

/** The value as that type, or `undefined` if it cannot be read so. A number keeps its spelling, such as `007`. */
function readAsType(given: Value, type: SchemaType): Value | undefined {
  if (hasType(given.typed, type)) return given;
  const json = coerce(given.text, viewOf({ type }));
  if (!hasType(json, type)) return undefined;
  const isNumber = type === "number" || type === "integer";
  return Value.fromJson(json, "given", isNumber ? given.text.trim() : undefined);
}

/** The type that a file wants for an input. A value that came with a JSON type keeps it, unless a param says otherwise. */
function wantedType(name: string, given: Value, { params, keys }: Plan): SchemaType | undefined {
  const param = params.find((each) => each.name === name);
  if (param) return param.type;
  return given.isPlainText && given.origin === "given" ? typeOfDefault(keys.get(name)) : undefined;
}

/** Throws a usage error where the input is not of its type. `where` says in which row it is. */
export function readInput(name: string, given: Value, plan: Plan, where = ""): Value {
  const type = plan.version === 2 ? wantedType(name, given, plan) : undefined;
  const value = type ? readAsType(given, type) : given;
  if (value) return value;
  const span = plan.params.find((param) => param.name === name)?.span;
  const hint = span
    ? undefined
    : `its default in ${plan.source.path} has that type; quote the default to make it a string`;
  throw usageError(`${where}the variable "${name}" must be ${TYPE_NAMES[type!]}`, {
    span,
    hint,
    actual: given.text || '""',
  });
}
