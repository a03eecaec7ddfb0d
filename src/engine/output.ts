/** A result as the text that checks see. */
import { runError } from "../base/errors.ts";
import { isObject, type Json, type JsonObject, sortedJson, textOf, tryParseJson } from "../base/json.ts";

/** One block of a result, as text. */
export type Block = { type: string; text: string };

function byteCount(base64: Json | undefined): number {
  if (typeof base64 !== "string") return 0;
  const digits = /\s/.test(base64) ? base64.replace(/\s/g, "") : base64;
  return Math.floor((digits.length - (digits.endsWith("==") ? 2 : digits.endsWith("=") ? 1 : 0)) * 3 / 4);
}

const field = (object: JsonObject, name: string): string => textOf(object[name] ?? null);

function malformed(what: string, value: Json | undefined): Error {
  return runError(`the server's reply is malformed: ${what}`, {
    actual: JSON.stringify(value ?? null),
    code: "malformed_reply",
  });
}

/** The objects in a result's list. */
function objectsAt(result: JsonObject, name: string): JsonObject[] {
  const list = result[name];
  if (Array.isArray(list) && list.every(isObject)) return list;
  throw malformed(`"${name}" must be a list of objects`, result);
}

function contentText(block: JsonObject): string {
  switch (block.type) {
    case "text":
      if (typeof block.text !== "string") throw malformed('a text block must have "text"', block);
      return block.text;
    case "image":
    case "audio":
      return `[${block.type} ${field(block, "mimeType")}, ${byteCount(block.data)} bytes]`;
    case "resource_link":
      return `[resource ${field(block, "uri")}]`;
    case "resource":
      return isObject(block.resource) && typeof block.resource.text === "string"
        ? block.resource.text
        : "[embedded resource]";
    default:
      return JSON.stringify(block);
  }
}

/** The content blocks of a tool's result. */
export function contentBlocks(result: JsonObject): Block[] {
  if (result.content === undefined || result.content === null) return [];
  return objectsAt(result, "content").map((block) => ({ type: field(block, "type"), text: contentText(block) }));
}

/** The contents of a resource. */
export function resourceBlocks(result: JsonObject): Block[] {
  return objectsAt(result, "contents").map((part) =>
    typeof part.text === "string"
      ? { type: "text", text: part.text }
      : { type: "blob", text: `[blob ${field(part, "mimeType")}, ${byteCount(part.blob)} bytes]` }
  );
}

/** The URI of a listed resource. */
export function resourceUri(resource: JsonObject): string {
  if (typeof resource.uri === "string") return resource.uri;
  throw malformed('a resource must have "uri"', resource);
}

/** Blocks as one text. */
export function joined(blocks: readonly Block[]): string {
  return blocks.length === 1 ? blocks[0].text : blocks.map((block) => block.text).join("\n");
}

/** The value of a lone `{"result": …}`, in which some SDKs wrap what is no object. */
export function loneResult(value: Json | undefined): Json | undefined {
  return isObject(value) && Object.keys(value).length === 1 ? value.result : undefined;
}

/** A tool's output: its structured content where it has any, else its content blocks. */
export function toolOutput(result: JsonObject): string {
  const structured = result.structuredContent;
  if (structured === undefined || structured === null) return joined(contentBlocks(result));
  const lone = loneResult(structured);
  return typeof lone === "string" && tryParseJson(lone) !== undefined ? lone : sortedJson(structured);
}

/** Whether a tool's result says that it failed. A flag of the wrong type still counts. */
export function isErrorResult(result: JsonObject): boolean {
  return result.isError !== undefined && result.isError !== null && result.isError !== false;
}

/** The output of `prompts/get`. */
export function promptOutput(result: JsonObject): string {
  return sortedJson({ description: result.description ?? "", messages: objectsAt(result, "messages") });
}

/** The output of `completion/complete`. */
export function completionOutput(result: JsonObject): string {
  const { completion } = result;
  if (!isObject(completion) || !Array.isArray(completion.values)) {
    throw malformed('"completion" must have "values"', result);
  }
  return sortedJson({ values: completion.values, total: completion.total, hasMore: completion.hasMore ?? false });
}
