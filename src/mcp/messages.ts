/** What the layers of the client agree on about JSON-RPC messages. */
import type { Note } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { MESSAGE_LIMIT } from "./lines.ts";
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

/** What a server did that sends too much. */
export const TOO_LARGE = `sent a message larger than the limit of ${MESSAGE_LIMIT / MIB} MiB`;

/** A server as the subject of a sentence. */
export function serverName(spec: ServerSpec): string {
  return spec.name && spec.name !== "default" ? `the server "${spec.name}"` : "the server";
}

/** Whether a message is the reply to the request with this id. */
export function isReplyTo(message: Json | undefined, id: Json | undefined): message is JsonObject {
  return isObject(message) && message.method === undefined && String(message.id) === String(id);
}

/** A note, unless it would be empty. */
export function noteOf(label: string, text: string): Note[] {
  return text ? [{ label, text }] : [];
}
