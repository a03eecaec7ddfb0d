/** What was sent and what came back, as the checks see it. */
import type { Note } from "../../base/errors.ts";
import { isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { CODE } from "../../mcp/protocol/messages.ts";

/** Lines for a reader: `>` before what we sent, and `<` before what the server did. */
export interface Evidence {
  frames: string[];
}

/** One message of ours, and all that answered it. */
export interface Exchange extends Evidence {
  message: JsonObject;
  /** Whether we broke a rule of the transport on purpose. Its refusal need not be JSON-RPC. */
  odd: boolean;
  reply?: JsonObject;
  result?: JsonObject;
  error?: JsonObject;
  /** The notifications and requests that came while it was open. */
  heard: JsonObject[];
  http?: { status: number; headers: Headers; type: string; body: string };
}

/** One message from the server, or a text that is none. */
export interface Received extends Evidence {
  value: Json | undefined;
  /** The exchange that it answered, or that was open. */
  during?: Exchange;
  /** Whether it is a reply that no request waited for. */
  stray: boolean;
  /** Whether it came in an array. */
  batched: boolean;
}

/** All that passed in one era, over every connection. */
export interface Transcript {
  exchanges: Exchange[];
  received: Received[];
}

/**
 * The server hung, died or withheld what a check needs. That fails the check at any level, but for the few that
 * let an `excusable` one pass with a warning: a tool may be slow, or closed to us.
 */
export class Broken extends Error {
  constructor(message: string, readonly evidence: Evidence, readonly notes: Note[] = [], readonly excusable = false) {
    super(message);
  }
}

/** An exchange, or why it has no answer. */
export function orBroken(sent: Promise<Exchange>): Promise<Exchange | Broken> {
  return sent.catch((error) => error instanceof Broken ? error : Promise.reject(error));
}

/** Whether a message is meant as a reply. */
export function isReply(value: Json | undefined): value is JsonObject {
  if (!isObject(value) || value.method !== undefined) return false;
  return "jsonrpc" in value || ("id" in value && ("result" in value || "error" in value));
}

/** Takes in a frame. `exchangeOf` says which exchange each message in it belongs to. */
export function receive(
  transcript: Transcript,
  text: string,
  value: Json | undefined,
  exchangeOf: (message: Json | undefined) => Exchange | undefined,
): Received[] {
  const frames = [`< ${text}`];
  const batched = Array.isArray(value) && value.length > 0 && value.every(isObject);
  return (batched ? value : [value]).map((message) => {
    const during = exchangeOf(message);
    const answers = isReply(message) && during !== undefined && during.reply === undefined;
    if (answers) {
      during.reply = message;
      if (isObject(message.result)) during.result = message.result;
      else if (isObject(message.error)) during.error = message.error;
    } else if (isObject(message) && message.method !== undefined) during?.heard.push(message);
    if (during && during.frames.at(-1) !== frames[0]) during.frames.push(frames[0]);
    const received = { value: message, during, stray: isReply(message) && !answers, batched, frames };
    transcript.received.push(received);
    return received;
  });
}

/** Our answer to a message, where it is a request. We declare no capability, so only a ping gets a result. */
export function answerTo(value: Json | undefined): JsonObject | undefined {
  if (!isObject(value) || value.method === undefined || value.id === undefined) return undefined;
  const refusal = { error: { code: CODE.methodNotFound, message: "Method not found" } };
  return { jsonrpc: "2.0", id: value.id, ...value.method === "ping" ? { result: {} } : refusal };
}

/** The code of the error that a request was answered with. */
export function codeOf({ error }: Exchange): number | undefined {
  return isNumber(error?.code) ? Number(error.code) : undefined;
}

/** What a message got, to follow "got": `error -32603`, or `HTTP 500 and no JSON-RPC reply`. */
export function got(exchange: Exchange): string {
  const { reply, result, error, http } = exchange;
  const what = error
    ? `error ${codeOf(exchange) ?? "without a numeric code"}`
    : result
    ? `a result${result.isError === true ? " with isError" : ""}`
    : reply
    ? "a reply with neither a result object nor an error"
    : "no JSON-RPC reply";
  return http && (http.status !== 200 || !reply) ? `HTTP ${http.status} and ${what}` : what;
}

/** A message's `params`, or nothing. */
export function paramsOf(message: JsonObject): JsonObject {
  return isObject(message.params) ? message.params : {};
}

/** The `_meta` of params or of a result, or nothing. */
export function metaOf(holder: JsonObject | undefined): JsonObject {
  return isObject(holder?._meta) ? holder._meta : {};
}

/** The objects in what should be a list of them. */
export function objectsIn(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}
