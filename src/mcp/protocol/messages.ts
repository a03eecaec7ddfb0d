/** What the layers of the client agree on about JSON-RPC messages. */
import { MIB } from "../../base/files.ts";
import { isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { MESSAGE_LIMIT } from "../transport/lines.ts";
import type { ServerSpec } from "./types.ts";

/** The revision without sessions. */
export const STATELESS = "2026-07-28";

/** The prefix of the protocol's own keys in `_meta`. */
export const META = "io.modelcontextprotocol/";

/** The error codes that the client acts on. */
export const CODE = {
  methodNotFound: -32601,
  headerMismatch: -32020,
  missingCapability: -32021,
  wrongRevision: -32022,
};

/** The key in an error's `data` by which `mock` says that the error is its own, and not the recorded server's. */
export const NOT_RECORDED = "ocarina/notRecorded";

/** Whether an error is such a one. */
export function isMockMiss({ data }: { data?: Json }): boolean {
  return isObject(data) && data[NOT_RECORDED] === true;
}

/** What a server did that sends too much. */
export const TOO_LARGE = `sent a message larger than the limit of ${MESSAGE_LIMIT / MIB} MiB`;

/** How deep a message may nest. Much deeper, and it could not be written or searched. */
export const DEEPEST = 1000;

/** What a server did that nests too deep. */
export const TOO_DEEP = `sent a message that nests deeper than the limit of ${DEEPEST} levels`;

const READS =
  /^(ping|server\/discover|(tools|prompts|resources(\/templates)?)\/list|resources\/read|prompts\/get|completion\/complete)$/;

/** Whether a method of the protocol changes nothing on the server. */
export function isRead(method: string): boolean {
  return READS.test(method);
}

function nestsBeyond(value: Json | undefined, levels: number): boolean {
  if (Array.isArray(value)) return levels === 0 || value.some((item) => nestsBeyond(item, levels - 1));
  if (!isObject(value)) return false;
  for (const key in value) if (levels > 0 && nestsBeyond(value[key], levels - 1)) return true;
  return levels === 0;
}

/** Whether a frame's JSON nests deeper than the limit. */
export function isTooDeep(text: string, value: Json | undefined): boolean {
  return text.length > 2 * DEEPEST && nestsBeyond(value, DEEPEST);
}

/** A server as the subject of a sentence. */
export function serverName(spec: ServerSpec): string {
  return spec.name && spec.name !== "default" ? `the server "${spec.name}"` : "the server";
}

/** Whether a value can be a request's id, or a progress token. */
export function isId(id: Json | undefined): boolean {
  return typeof id === "string" || isNumber(id);
}

/** What a server's message is meant as. Anything else, such as a line of a log in JSON, gives `undefined`. */
export function kindOf(message: Json | undefined): "reply" | "question" | "notification" | undefined {
  if (!isObject(message)) return undefined;
  const { jsonrpc, id, method } = message;
  // Some encoders write every member, and null for those that a message lacks.
  if (method === undefined || method === null) {
    const looksLikeReply = id !== undefined && (message.result !== undefined || message.error !== undefined);
    return jsonrpc !== undefined || looksLikeReply ? "reply" : undefined;
  }
  if (jsonrpc === undefined || typeof method !== "string") return undefined;
  if (id === undefined || id === null) return "notification";
  return isId(id) ? "question" : undefined;
}

/** The number that a reply's id spells, or `NaN`. Our ids are numbers, and some servers send them back as text. */
export function idNumber(id: Json | undefined): number {
  if (typeof id === "number") return id;
  return isNumber(id) || (typeof id === "string" && /^\d+$/.test(id)) ? Number(String(id)) : NaN;
}

/** Whether a message is the reply to the request with this id. */
export function isReplyTo(message: Json | undefined, id: Json | undefined): message is JsonObject {
  if (!isObject(message) || kindOf(message) !== "reply") return false;
  return message.id === id || idNumber(message.id) === idNumber(id);
}
