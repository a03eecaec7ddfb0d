/** The protocol's constants, and how to read a JSON-RPC message. */
import { MIB } from "../../base/files.ts";
import { isNumber, isObject, type Json, type JsonObject, objectOrEmpty, textOf } from "../../base/json.ts";
import { MAX_MESSAGE_BYTES } from "../transport/lines.ts";
import type { ServerMessage, ServerSpec } from "./types.ts";

/** The revision that a client tries first. */
export const DEFAULT_REVISION = "2025-11-25";

/** The revision without sessions. */
export const STATELESS = "2026-07-28";

/** From 2026-07-28, the request that stays open for notifications. */
export const LISTEN = "subscriptions/listen";

/** The prefix of the protocol's own keys in `_meta`. */
export const META_PREFIX = "io.modelcontextprotocol/";

/** The key in `_meta` by which a notification names its `subscriptions/listen`. */
export const SUBSCRIPTION_ID = META_PREFIX + "subscriptionId";

/** The error codes of JSON-RPC, and those that the protocol adds. */
export const ERROR_CODE = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  /** Up to 2025-11-25. Later revisions use `invalidParams`. */
  resourceNotFound: -32002,
  headerMismatch: -32020,
  missingCapability: -32021,
  wrongRevision: -32022,
  linkRequired: -32042,
};

/** The key in an error's `data` by which `mock` says that the error is its own, and not the recorded server's. */
export const NOT_RECORDED = "ocarina/notRecorded";

export const isMockMiss = ({ data }: { data?: Json }): boolean => isObject(data) && data[NOT_RECORDED] === true;

/** How deep a message may nest. Writing or searching a much deeper one would overflow the stack. */
export const MAX_MESSAGE_DEPTH = 1000;

/** These follow a server's name in a message. */
export const TOO_LARGE = `sent a message larger than the limit of ${MAX_MESSAGE_BYTES / MIB} MiB`;
export const TOO_DEEP = `sent a message that nests deeper than the limit of ${MAX_MESSAGE_DEPTH} levels`;

const LISTING_METHODS = ["tools/list", "prompts/list", "resources/list", "resources/templates/list"];
const LOOKUP_METHODS = ["ping", "server/discover", "prompts/get", "resources/read", "completion/complete"];
const READ_ONLY_METHODS = new Set([...LISTING_METHODS, ...LOOKUP_METHODS]);

export const isReadOnlyMethod = (method: string): boolean => READ_ONLY_METHODS.has(method);

export function nestsBeyond(value: Json | undefined, levels: number): boolean {
  if (Array.isArray(value)) return levels === 0 || value.some((item) => nestsBeyond(item, levels - 1));
  if (!isObject(value)) return false;
  if (levels === 0) return true;
  for (const key in value) if (nestsBeyond(value[key], levels - 1)) return true;
  return false;
}

export function isTooDeep(text: string, value: Json | undefined): boolean {
  // Each level takes two characters, so a short text needs no walk.
  return text.length > 2 * MAX_MESSAGE_DEPTH && nestsBeyond(value, MAX_MESSAGE_DEPTH);
}

/** A server as the subject of a sentence. */
export function serverName(spec: Pick<ServerSpec, "name">): string {
  return spec.name && spec.name !== "default" ? `the server "${spec.name}"` : "the server";
}

/** Whether a value can be a request's id, or a progress token. */
export const isId = (id: Json | undefined): boolean => typeof id === "string" || isNumber(id);

/** A question is a request from the server to the client. */
export type MessageKind = "reply" | "question" | "notification";

/** What a server's message is meant as. Anything else, such as a line of a log in JSON, gives `undefined`. */
export function kindOf(message: Json | undefined): MessageKind | undefined {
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

export const paramsOf = (message: JsonObject): JsonObject => objectOrEmpty(message.params);

/** The `_meta` of params or of a result. */
export const metaOf = (parent: JsonObject | undefined): JsonObject => isObject(parent?._meta) ? parent._meta : {};

/** Drops one key of `_meta`, and `_meta` itself if that was its last. */
export function withoutMeta(parent: JsonObject, key: string): JsonObject {
  const { [key]: value, ...meta } = metaOf(parent);
  if (value === undefined) return parent;
  const { _meta, ...others } = parent;
  return Object.keys(meta).length > 0 ? { ...others, _meta: meta } : others;
}

/** The request that only asks for a sign of life. The stateless revision has no `ping`. */
export const pingMethod = (revision: string): string => revision === STATELESS ? "server/discover" : "ping";

/** A notification or a question without its JSON-RPC envelope. */
export function serverMessage(message: JsonObject): ServerMessage {
  return { method: textOf(message.method ?? null), params: paramsOf(message) };
}

/** A reply's id as a number, or `NaN`. Our ids are numbers, and some servers send them back as strings. */
export function idNumber(id: Json | undefined): number {
  if (typeof id === "number") return id;
  return isNumber(id) || (typeof id === "string" && /^\d+$/.test(id)) ? Number(String(id)) : NaN;
}

export function isReplyTo(message: Json | undefined, id: Json | undefined): message is JsonObject {
  if (!isObject(message) || kindOf(message) !== "reply") return false;
  return message.id === id || idNumber(message.id) === idNumber(id);
}
