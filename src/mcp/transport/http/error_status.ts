import type { Json, JsonObject } from "../../../base/json.ts";
import { CODE } from "../../protocol/messages.ts";
import { fillReply, type Outcome } from "../../protocol/reply.ts";

const STATELESS_ERRORS: unknown[] = [CODE.headerMismatch, CODE.missingCapability, CODE.wrongRevision];

/** What it means that a request's POST got no 2xx status. `reply` is the reply in the body, if there is one. */
export function interpretErrorStatus(method: Json | undefined, status: number, reply: JsonObject | undefined) {
  const outcome: Outcome = {};
  if (reply && (status === 400 || status === 404)) fillReply(outcome, reply);
  const { error } = outcome;
  const isInitialize = method === "initialize";
  // The SDKs of 2025 refuse a session or a header with a general code, so only their message says which it was.
  const text = error?.code === -32000 || error?.code === -32600 ? error.message : "";
  return {
    /** The server does not know the session that we named, so the request has not run. */
    sessionLost: status === 404 || /\bsession.?id\b|\bsession not found|not initialized/i.test(text),
    /** The server may have HTTP+SSE only. */
    mayBeSse: isInitialize && [400, 404, 405].includes(status) && !STATELESS_ERRORS.includes(error?.code),
    /** The JSON-RPC error answers the request itself, and not the way in which it was sent. */
    isReply: error !== undefined && (isInitialize || !/protocol.?version|\bheader|session.?id/i.test(text)),
  };
}
