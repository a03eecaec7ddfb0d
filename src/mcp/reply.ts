/** Reading what a server answered. */
import { failed, type OcarinaError } from "../base/errors.ts";
import { isNumber, isObject, type Json, type JsonObject } from "../base/json.ts";
import type { Reply } from "./types.ts";

const REPLY_START = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)\s*,\s*"(?:result|error|jsonrpc)"/;

/** The number that a reply's id spells, or `NaN`. Our ids are numbers, and some servers send them back as text. */
export function idNumber(id: Json | undefined): number {
  return typeof id === "number" ? id : typeof id === "string" || isNumber(id) ? Number(String(id)) : NaN;
}

/** The id in a text that begins like a reply, for when it is not JSON: Python's encoder writes `NaN`, for one. */
export function idOfUnreadable(text: string): number {
  return Number(REPLY_START.exec(text)?.[1]);
}

/** Puts a message's result or error into a reply. Where it has not exactly one, says what it has. */
export function fillReply(reply: Reply, message: JsonObject): string | undefined {
  const result = message.result ?? undefined, error = message.error ?? undefined;
  if (error === undefined) {
    if (!isObject(result)) return "no result object";
    reply.result = result;
    reply.error = undefined;
    return;
  }
  if (result !== undefined) return "both a result and an error";
  if (!isObject(error) || !isNumber(error.code)) return "an error without a code";
  reply.result = undefined;
  reply.error = { code: Number(String(error.code)), message: typeof error.message === "string" ? error.message : "" };
  if (error.data !== undefined) reply.error.data = error.data;
}

/** The failure for a reply that cannot be used. */
export function brokenReply(message: string, reply: string | JsonObject): OcarinaError {
  const text = typeof reply === "string" ? reply : JSON.stringify(reply);
  return failed(message, { cause: "broken reply", notes: [{ label: "reply", text }] });
}
