/** What it means when a request's POST gets no 2xx status. */
import type { Json, JsonObject } from "../../../base/json.ts";
import { CODE } from "../../protocol/messages.ts";
import { fillReply, type Outcome } from "../../protocol/reply.ts";

const STATELESS_ERRORS: unknown[] = [CODE.headerMismatch, CODE.missingCapability, CODE.wrongRevision];

/** How to take a refusal. */
export interface Refusal {
  /** The server does not know the session that we named, so the request has not run. */
  sessionLost: boolean;
  /** The server may have HTTP+SSE only. */
  mayBeSse: boolean;
  /** Its JSON-RPC error is the server's answer to the request, and not to the way it was sent. */
  isReply: boolean;
}

/** Reads a status, and the reply in the body where there is one. */
export function refusalOf(method: Json | undefined, status: number, reply: JsonObject | undefined): Refusal {
  const read: Outcome = {};
  if (reply && (status === 400 || status === 404)) fillReply(read, reply);
  const { error } = read;
  const opens = method === "initialize";
  // The SDKs of 2025 refuse a session or a header with a general code, and say which in words.
  const words = error?.code === -32000 || error?.code === -32600 ? error.message : "";
  return {
    sessionLost: status === 404 || /\bsession.?id\b|\bsession not found|not initialized/i.test(words),
    mayBeSse: opens && [400, 404, 405].includes(status) && !STATELESS_ERRORS.includes(error?.code),
    isReply: error !== undefined && (opens || !/protocol.?version|\bheader|session.?id/i.test(words)),
  };
}
