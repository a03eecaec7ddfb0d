/** A prompt's arguments as the schema that they amount to, so that they are treated as a tool's are. */
import { isObject, type Json, type JsonObject } from "../base/json.ts";

const schemas = new WeakMap<Json[], JsonObject>();

/** The schema of a prompt's `arguments`. It names no type: they go out as text, whatever they are in a rondo. */
export function promptSchema(list: Json | undefined): JsonObject {
  if (!Array.isArray(list)) return {};
  const all = list.filter(isObject).filter(({ name }) => typeof name === "string");
  return schemas.get(list) ?? schemas.set(list, {
    properties: Object.fromEntries(all.map(({ name, description, title }) => [name, { description, title }])),
    required: [...new Set(all.filter(({ required }) => required === true).map(({ name }) => name!))],
  }).get(list)!;
}
