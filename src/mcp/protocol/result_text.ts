/** Reads the results of tools, resources, prompts and completions. */
import { runError } from "../../base/errors.ts";
import {
  isObject,
  type Json,
  type JsonObject,
  objectOrEmpty,
  objectsIn,
  sortedJson,
  textOf,
  tryParseJson,
} from "../../base/json.ts";

export type TextBlock = { type: string; text: string };

function byteCount(base64: Json | undefined): number {
  return typeof base64 === "string" ? Buffer.byteLength(base64.replace(/\s/g, ""), "base64") : 0;
}

const textField = (object: JsonObject, name: string): string => textOf(object[name] ?? null);

function malformedError(reason: string, value: Json): Error {
  const actual = JSON.stringify(value);
  return runError(`the server's reply is malformed: ${reason}`, { code: "malformed_reply", actual });
}

function objectsAt(result: JsonObject, name: string): JsonObject[] {
  const list = result[name];
  if (Array.isArray(list) && list.every(isObject)) return list;
  throw malformedError(`"${name}" must be a list of objects`, result);
}

function contentText(block: JsonObject): string {
  const { type, text, data, resource } = block;
  const isMedia = type === "image" || type === "audio";
  if (isMedia) return `[${type} ${textField(block, "mimeType")}, ${byteCount(data)} bytes]`;
  if (type === "resource_link") return `[resource ${textField(block, "uri")}]`;
  if (type === "resource") {
    return isObject(resource) && typeof resource.text === "string" ? resource.text : "[embedded resource]";
  }
  if (type !== "text") return JSON.stringify(block);
  if (typeof text !== "string") throw malformedError('a text block must have "text"', block);
  return text;
}

export function contentBlocks(result: JsonObject): TextBlock[] {
  if (result.content === undefined || result.content === null) return [];
  return objectsAt(result, "content").map((block) => ({ type: textField(block, "type"), text: contentText(block) }));
}

export function resourceBlocks(result: JsonObject): TextBlock[] {
  return objectsAt(result, "contents").map((part) => {
    if (typeof part.text === "string") return { type: "text", text: part.text };
    return { type: "blob", text: `[blob ${textField(part, "mimeType")}, ${byteCount(part.blob)} bytes]` };
  });
}

export function joinBlocks(blocks: readonly TextBlock[]): string {
  return blocks.length === 1 ? blocks[0].text : blocks.map((block) => block.text).join("\n");
}

/** The text of each text block, if this is the result of a tool, a resource or a prompt. */
export function textsOf(result: JsonObject): string[] | undefined {
  const isText = (block: JsonObject): boolean => block.type === "text";
  let blocks: JsonObject[];
  if ("content" in result || "structuredContent" in result) blocks = objectsIn(result.content).filter(isText);
  else if ("contents" in result) blocks = objectsIn(result.contents);
  else if ("messages" in result) {
    blocks = objectsIn(objectsIn(result.messages).map(({ content }) => content ?? null)).filter(isText);
  } else return undefined;
  return blocks.map(({ text }) => text).filter((text) => typeof text === "string");
}

export function resourceUri(resource: JsonObject): string {
  if (typeof resource.uri === "string") return resource.uri;
  throw malformedError('a resource must have "uri"', resource);
}

/** Some SDKs wrap a value that is no object as `{"result": …}`. This gives that value. */
export function wrappedResult(structured: Json | undefined): Json | undefined {
  return isObject(structured) && Object.keys(structured).length === 1 ? structured.result : undefined;
}

/** The wrapped value, if it is a string that contains JSON. */
export function wrappedJsonText(structured: Json | undefined): string | undefined {
  const wrapped = wrappedResult(structured);
  return typeof wrapped === "string" && tryParseJson(wrapped) !== undefined ? wrapped : undefined;
}

/** A tool's result as text: its structured content where it has any, and otherwise its content blocks. */
export function toolResultText(result: JsonObject): string {
  const structured = result.structuredContent ?? undefined;
  if (structured === undefined) return joinBlocks(contentBlocks(result));
  return wrappedJsonText(structured) ?? sortedJson(structured);
}

/** Whether a tool's result says that it failed. A flag of the wrong type counts too. */
export const isErrorResult = (result: JsonObject): boolean => (result.isError ?? false) !== false;

export const toolHints = (tool?: JsonObject): JsonObject => isObject(tool?.annotations) ? tool.annotations : {};

export const isReadOnly = (tool: JsonObject | undefined): boolean => toolHints(tool).readOnlyHint === true;

export function promptOutput(result: JsonObject): JsonObject {
  return { description: result.description ?? "", messages: objectsAt(result, "messages") };
}

export function completionOutput(result: JsonObject): JsonObject {
  const completion = objectOrEmpty(result.completion);
  if (!Array.isArray(completion.values)) throw malformedError('"completion" must have "values"', result);
  return { values: completion.values, total: completion.total, hasMore: completion.hasMore ?? false };
}
