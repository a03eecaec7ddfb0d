/** The interface that `serve` and `mock` implement. Hosting hides the revision and the transport from them. */
import { isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import type { HeaderAnnotation } from "../transport/http/mirrored_headers.ts";
import { ERROR_CODE, isId, isTooDeep, MAX_MESSAGE_DEPTH } from "../protocol/messages.ts";
import type { Revision, RpcError, ServerMessage } from "../protocol/types.ts";

/** Thrown to answer a request with a JSON-RPC error. */
export class RpcException extends Error {
  constructor(readonly code: number, message: string, readonly data?: Json) {
    super(message);
  }
}

export function errorReply(id: Json | undefined, { code, message, data }: RpcError): JsonObject {
  return { jsonrpc: "2.0", id: isId(id) ? id : null, error: { code, message, data } };
}

export function invalidRequestReply(id: Json | undefined, message: string): JsonObject {
  return errorReply(id, { code: ERROR_CODE.invalidRequest, message });
}

/** A request that a service is answering. */
export interface ServiceRequest {
  method: string;
  params: JsonObject;
  revision: Revision;
  clientCapabilities: JsonObject;
  /** The same for every request of one session. Requests without a session all share one. */
  client: object;
  /** Aborts when the client cancels. A service may abort it too, and still answer. */
  controller: AbortController;
  wantsProgress: boolean;
  /** Sends a notification. Progress gets the caller's token, and what the client did not ask for is dropped. */
  notify(method: string, params: JsonObject): void;
  /** Sends a request to the client and returns its reply. Up to 2025-11-25 only. */
  ask(question: ServerMessage): Promise<JsonObject>;
}

/** An open `subscriptions/listen`. `filter` is what was acknowledged, and `signal` aborts at the stream's end. */
export interface SubscriptionStream {
  filter: JsonObject;
  signal: AbortSignal;
  notify(method: string, params: JsonObject): void;
}

export interface Service {
  serverInfo: JsonObject;
  capabilities: JsonObject;
  instructions?: string;
  revisions: readonly Revision[];
  /** Each tool's `x-mcp-header` annotations. */
  headerAnnotations?: ReadonlyMap<string, HeaderAnnotation[]>;
  /** From 2026-07-28. Without this, a subscription is acknowledged as empty and stays quiet. */
  subscriptions?: {
    /** The part of a client's filter that the service agrees to. */
    accept(filter: JsonObject): JsonObject;
    /** Is called right after the acknowledgment. */
    open(stream: SubscriptionStream): void;
  };
  /** A request's result, or `undefined` for a method that it does not have. */
  answer(request: ServiceRequest): Promise<JsonObject | undefined>;
}

/** Parses a client's frame. For one that nests too deeply, `rejection` is the reply to send. */
export function readFrame(text: string): { value?: Json; rejection?: JsonObject } {
  const value = tryParseJson(text);
  if (!isTooDeep(text, value)) return { value };
  const message = `A message is limited to ${MAX_MESSAGE_DEPTH} levels of nesting`;
  return { rejection: invalidRequestReply(isObject(value) ? value.id : null, message) };
}

/** Sees each frame to and from a client. */
export type Trace = (direction: "sent" | "received", frame: string) => void;
