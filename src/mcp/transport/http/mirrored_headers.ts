/** From 2026-07-28, parts of a request's body are mirrored into its headers. */
import { getOwn, isNumber, isObject, type Json, type JsonObject } from "../../../base/json.ts";
import { asInteger } from "../../../base/json_compare.ts";

const MARK = "x-mcp-header";
const TOKEN = /^[!#$%&'*+\-.^_`|~0-9A-Za-z]+$/;
const NAMED_BY = new Map([["tools/call", "name"], ["prompts/get", "name"], ["resources/read", "uri"]]);

/** Keywords whose value is data, and those whose keys are names that an author chose. */
const DATA = new Set(["const", "default", "enum", "examples"]);
const MAPS = new Set(["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"]);

/** An `x-mcp-header` annotation. It has a `path` where only `properties` lead to it. */
export interface Mark {
  name: Json;
  type: Json | undefined;
  path?: string[];
}

/** Every `x-mcp-header` annotation in a tool's input schema. */
export function marksOf(tool: JsonObject): Mark[] {
  const marks: Mark[] = [];
  const queue: [Json | undefined, string[]?][] = [[tool.inputSchema, []]];
  for (const [schema, path] of queue) {
    if (Array.isArray(schema)) { for (const item of schema) queue.push([item]); }
    if (!isObject(schema)) continue;
    for (const [keyword, value] of Object.entries(schema)) {
      if (keyword === MARK) marks.push({ name: value!, type: schema.type, path: path?.length ? path : undefined });
      else if (MAPS.has(keyword) && isObject(value)) {
        for (const key in value) {
          queue.push([value[key], keyword === "properties" && path ? [...path, key] : undefined]);
        }
      } else if (!DATA.has(keyword)) queue.push([value]);
    }
  }
  return marks;
}

/** Why a client must reject a tool for its annotations, if it must. */
export function headerFault(tool: JsonObject): string | undefined {
  const seen = new Set<string>();
  for (const { name, type, path } of marksOf(tool)) {
    const its = `its ${MARK} ${JSON.stringify(name)}`;
    if (typeof name !== "string" || !TOKEN.test(name)) return `${its} is no header name`;
    if (seen.size === seen.add(name.toLowerCase()).size) return `${its} is used twice`;
    if (!path) return `${its} is not on a plain property`;
    const types = [type ?? "any"].flat().filter((each) => each !== "null");
    if (types.length === 0 || !types.every((each) => each === "string" || each === "integer" || each === "boolean")) {
      return `${its} is not on a string, integer or boolean`;
    }
  }
}

/** Keeps the valid annotations of each tool in a result of `tools/list`. */
export function learnMarks(result: Json | undefined, tools: Map<string, Mark[]>): void {
  for (const tool of isObject(result) && Array.isArray(result.tools) ? result.tools.filter(isObject) : []) {
    if (typeof tool.name === "string") tools.set(tool.name, headerFault(tool) ? [] : marksOf(tool));
  }
}

/** A text as a header's value: as it is where that is safe, else in Base64 between the specification's marks. */
export function headerValue(text: string): string {
  const plain = !/[^\t\x20-\x7e]|^[\t ]|[\t ]$/.test(text) && !(text.startsWith("=?base64?") && text.endsWith("?="));
  return plain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

/** The headers that mirror a message, given the valid annotations of each tool. */
export function mirroredHeaders(message: JsonObject, tools: ReadonlyMap<string, Mark[]>): Record<string, string> {
  const { method, params } = message;
  if (typeof method !== "string") return {};
  const headers: Record<string, string> = { "mcp-method": headerValue(method) };
  const key = NAMED_BY.get(method);
  if (!key || !isObject(params) || typeof params[key] !== "string") return headers;
  headers["mcp-name"] = headerValue(params[key]);
  for (const { name, path } of method === "tools/call" ? tools.get(params[key]) ?? [] : []) {
    const value = path!.reduce((at, step) => isObject(at) ? getOwn(at, step) : undefined, params.arguments);
    if (typeof value !== "string" && typeof value !== "boolean" && !isNumber(value)) continue;
    const text = String(isNumber(value) ? asInteger(String(value)) ?? value : value);
    headers[`mcp-param-${String(name).toLowerCase()}`] = headerValue(text);
  }
  return headers;
}
