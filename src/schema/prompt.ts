/** A prompt's arguments as a schema, so that they can be treated like a tool's. */
import { isObject, type Json, type JsonObject } from "../base/json.ts";

const cache = new WeakMap<Json[], JsonObject>();

/** The schema names no types, because prompt arguments are sent as strings, whatever they are in a rondo. */
export function promptSchema(list: Json | undefined): JsonObject {
  if (!Array.isArray(list)) return {};
  if (cache.has(list)) return cache.get(list)!;
  const all = list.filter(isObject).filter(({ name }) => typeof name === "string");
  const properties = Object.fromEntries(all.map(({ name, description, title }) => [name, { description, title }]));
  const required = new Set(all.filter((each) => each.required === true).map(({ name }) => name!));
  cache.set(list, { properties, required: [...required] });
  return cache.get(list)!;
}
