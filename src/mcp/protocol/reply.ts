/** Reading what a server answered. */
import { type OcarinaError, runError } from "../../base/errors.ts";
import { isNumber, isObject, type JsonObject } from "../../base/json.ts";
import type { Reply } from "./types.ts";

const ID_FIRST = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)\s*,\s*"(?:result|error|jsonrpc)"/;
const RESULT_FIRST = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"(?:result|error)"/;
const ID_LAST = /,\s*"id"\s*:\s*(\d+)\s*\}\s*$/;

/** The id in a text that looks like a reply, for when it is not JSON: Python's encoder writes `NaN`, for one. */
export function idOfUnreadable(text: string): number {
  const found = RESULT_FIRST.test(text) ? ID_LAST.exec(text.slice(-64)) : ID_FIRST.exec(text);
  return Number(found?.[1]);
}

export type ReplyOutcome = Pick<Reply, "result" | "error">;

/** Puts a message's result or error into a reply. Where the message is not a valid reply, describes what it has instead. */
export function fillReply(reply: ReplyOutcome, message: JsonObject): string | undefined {
  if (message.jsonrpc !== "2.0") return 'a message that lacks "jsonrpc": "2.0"';
  const result = message.result ?? undefined;
  const error = message.error ?? undefined;
  if (error === undefined) {
    if (!isObject(result)) return "no result object";
    reply.result = result;
    reply.error = undefined;
    return;
  }
  if (result !== undefined) return "both a result and an error";
  const code = isObject(error) && isNumber(error.code) ? Number(String(error.code)) : NaN;
  if (!isObject(error) || !Number.isInteger(code)) return "an error without a whole number as its code";
  if (typeof error.message !== "string") return "an error without a message";
  reply.result = undefined;
  reply.error = { code, message: error.message };
  if (error.data !== undefined) reply.error.data = error.data;
}

export function brokenReply(message: string, reply: string | JsonObject): OcarinaError {
  const text = typeof reply === "string" ? reply : JSON.stringify(reply);
  return runError(message, { code: "broken_reply", notes: [{ label: "reply", text }] });
}
