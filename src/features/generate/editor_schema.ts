/** The JSON Schema of a rondo, made from the parser's own description of its fields. Draft 7 is what editors read. */
import type { JsonObject } from "../../base/json.ts";
import { ACTIONS, CALLS, type Field, type Fields, RONDO, type Shape, STEP } from "../../language/fields.ts";

/** The name under which the schema is kept beside rondos. */
export const SCHEMA_FILE = "rondo.schema.json";

const ref = (name: string): JsonObject => ({ $ref: `#/definitions/${name}` });
const has = (name: string): JsonObject => ({ required: [name] });

const anyCase = (word: string): string => word.replace(/./g, (letter) => `[${letter}${letter.toUpperCase()}]`);

const BASICS: Record<string, JsonObject> = {
  text: { type: ["string", "number", "boolean", "null"] },
  boolean: {
    anyOf: [{ type: "boolean" }, {
      type: "string",
      pattern: `^(${["true", "false", "yes", "no", "on", "off", "y", "n"].map(anyCase).join("|")})$`,
    }],
  },
  duration: {
    type: ["string", "integer"],
    pattern: "^\\s*\\+?(0|((\\d+(\\.\\d*)?|\\.\\d+)(ns|us|µs|μs|ms|s|m|h))+)\\s*$",
    minimum: 0,
    maximum: 0,
    examples: ["250ms", "5s", "1m30s"],
  },
  integer: { type: ["integer", "string"], pattern: "^-?\\d+$" },
  count: { type: ["integer", "string"], pattern: "^\\d+$", minimum: 0 },
  empty: { enum: [null, ""] },
  call: { anyOf: CALLS.map(has) },
};

/** Each set of fields is written once, under the name of the first field that has it. */
const shared = new Map<Fields, [name: string, schema: JsonObject]>();

function shapeSchema(shape: Shape, name: string): JsonObject {
  const inner = (each: Shape): JsonObject => shapeSchema(each, name);
  if (typeof shape === "string") return shape === "any" ? {} : ref(shape);
  if ("choice" in shape) return { enum: [...shape.choice] };
  if ("list" in shape) return { type: "array", items: inner(shape.list) };
  if ("map" in shape) return { type: "object", additionalProperties: inner(shape.map) };
  if ("either" in shape) return { anyOf: shape.either.map(inner) };
  if (!shared.has(shape.fields)) shared.set(shape.fields, [name, fieldsSchema(shape.fields)]);
  return ref(shared.get(shape.fields)![0]);
}

function fieldSchema(name: string, { shape, doc, filled }: Field): JsonObject {
  if (shape === "any") return { description: doc };
  if (!filled) return { description: doc, anyOf: [shapeSchema(shape, name), ref("empty")] };
  return {
    description: doc,
    allOf: [shapeSchema(shape, name)],
    not: { enum: name === "loop" ? [null, ""] : [null, "", [], ...name === "expect" ? [{}] : []] },
  };
}

const spellings = (fields: Fields, name: string): string[] => [name, ...fields[name].aliases ?? []];

function fieldsSchema(fields: Fields): JsonObject {
  const names = Object.keys(fields);
  const required = names.filter((name) => fields[name].required && !fields[name].aliases);
  const aliased = names.filter((name) => fields[name].aliases).map((name): JsonObject => {
    const one = spellings(fields, name).map(has);
    return { oneOf: fields[name].required ? one : [...one, { not: { anyOf: one } }] };
  });
  return {
    type: "object",
    properties: Object.fromEntries(
      names.flatMap((name) => spellings(fields, name).map((key) => [key, fieldSchema(name, fields[name])])),
    ),
    patternProperties: { "^(x-|<<$)": {} },
    additionalProperties: false,
    required: required.length > 0 ? required : undefined,
    allOf: aliased.length > 0 ? aliased : undefined,
  };
}

/** A step has one action, and only the fields that this action can use. */
function stepSchema(): JsonObject {
  const action = (name: string): JsonObject => name === "block" ? { anyOf: [has("block"), has("always")] } : has(name);
  const anyAction = (names: readonly string[]): JsonObject[] =>
    CALLS.every((call) => names.includes(call))
      ? [ref("call"), ...names.filter((name) => !CALLS.some((call) => call === name)).map(action)]
      : names.map(action);
  const limits = Object.entries(STEP).flatMap(([name, { on }]) =>
    spellings(STEP, name).flatMap((key) => {
      const usable = name === "rescue" ? [has("block")] : on && anyAction(on);
      return usable ? [[key, { anyOf: [...usable, { properties: { [key]: ref("empty") } }] }]] : [];
    })
  );
  return { ...fieldsSchema(STEP), oneOf: ACTIONS.map(action), dependencies: Object.fromEntries(limits) };
}

/** JSON that keeps what is short on one line. */
function layout(value: unknown, margin = ""): string {
  const line = JSON.stringify(value);
  if (typeof value !== "object" || value === null || line.length <= 200) return line;
  const inner = `${margin}  `;
  const items = Object.entries(value).filter(([, item]) => item !== undefined)
    .map(([key, item]) => inner + (Array.isArray(value) ? "" : `${JSON.stringify(key)}: `) + layout(item, inner));
  return `${line[0]}\n${items.join(",\n")}\n${margin}${line.at(-1)}`;
}

/** The schema as a file's text. */
export function editorSchemaText(): string {
  const head = { $schema: "http://json-schema.org/draft-07/schema#", title: "Ocarina rondo" };
  const [file, step] = [fieldsSchema(RONDO), stepSchema()];
  return `${layout({ ...head, ...file, definitions: { step, ...Object.fromEntries(shared.values()), ...BASICS } })}\n`;
}
