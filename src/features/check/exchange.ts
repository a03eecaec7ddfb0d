/** What was sent and what came back, as the checks see it. */
import type { Note } from "../../base/errors.ts";
import { isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { ERROR_CODE, metaOf, paramsOf, SUBSCRIPTION_ID } from "../../mcp/protocol/messages.ts";

/** Lines for the report: `>` stands before what we sent, and `<` before what we received. */
export type Evidence = { frames: string[] };

export interface SendOptions {
  /** The request is irregular on purpose, so the server may reject it with something other than JSON-RPC. */
  mayBeRejected?: boolean;
  /** Is sent in place of the message's JSON. */
  body?: string;
  /** An HTTP request without a body, in place of a POST. */
  httpMethod?: "GET" | "DELETE";
  /** HTTP headers in lower case. They replace the usual ones and the user's, and `undefined` removes one. */
  headers?: Record<string, string | undefined>;
  /** Another URL on the server's origin. */
  url?: string;
  /** Leaves out the user's credentials, and accepts any status as an answer. */
  anonymous?: boolean;
  timeoutMs?: number;
  /** Ends the wait at a message that is not the reply. */
  until?(message: JsonObject): boolean;
  /** Hears each notification that comes for the request. */
  onMessage?(message: JsonObject): void;
  /** Ends the wait without a reply, which is then no fault. Over HTTP that closes the request's stream. */
  stop?: AbortSignal;
}

/**
 * One message of ours, and all that answered it. `Connection.send` creates it, the transport and the `Receiver` fill
 * it in, and it is kept until the end of the run for the checks that read every message.
 */
export class Exchange implements Evidence {
  readonly frames: string[] = [];
  /** The first message that `options.until` accepted. */
  awaitedMessage?: JsonObject;
  reply?: JsonObject;
  http?: { status: number; headers: Headers; type: string; body: string };
  readonly method: string;
  /** It is null for anything but a request. */
  readonly id: Json;
  /** Lets a transport wait for the reply. */
  readonly waiter = Promise.withResolvers<void>();

  constructor(readonly message: JsonObject, readonly options: SendOptions) {
    this.method = String(message.method ?? options.httpMethod ?? "a request");
    this.id = message.id ?? null;
  }

  get result(): JsonObject | undefined {
    return isObject(this.reply?.result) ? this.reply.result : undefined;
  }

  get error(): JsonObject | undefined {
    return !this.result && isObject(this.reply?.error) ? this.reply.error : undefined;
  }

  get code(): number | undefined {
    return isNumber(this.error?.code) ? Number(this.error.code) : undefined;
  }

  /** The HTTP status, or 0 over another transport. */
  get status(): number {
    return this.http?.status ?? 0;
  }

  get isClientError(): boolean {
    return this.status >= 400 && this.status < 500;
  }

  /** Whether the server has the method, but answered this request with an error. */
  get declined(): boolean {
    return this.error !== undefined && this.code !== ERROR_CODE.methodNotFound;
  }

  /** Whether there is a final result, and not for example a request for input. */
  get isComplete(): boolean {
    return this.result !== undefined && (this.result.resultType ?? "complete") === "complete";
  }

  /** Words to follow "got" in a message, such as `error -32603` or `HTTP 500 and no JSON-RPC reply`. */
  get outcome(): string {
    let text = "no JSON-RPC reply";
    if (this.error) text = `error ${this.code ?? "without a numeric code"}`;
    else if (this.result) text = this.result.isError === true ? "a result with isError" : "a result";
    else if (this.reply) text = "a reply with neither a result object nor an error";
    return this.http && (this.status !== 200 || !this.reply) ? `HTTP ${this.status} and ${text}` : text;
  }

  responseIncludes(text: string): boolean {
    return this.frames.some((frame) => frame.startsWith("<") && frame.includes(text));
  }
}

/** One connection, which sends exactly what it is given. */
export interface RawTransport {
  readonly isAlive: boolean;
  /** Sends the exchange's message, and waits for its answer until `signal` aborts. Throws if the server has gone. */
  send(exchange: Exchange, signal: AbortSignal): Promise<void>;
  /** What may explain a missing reply. */
  notes(): Note[];
  close(): Promise<void>;
}

/** The server hung, died, or did not give what a check needs. That fails the check at any level. */
export class NoAnswerError extends Error implements Evidence {
  constructor(message: string, readonly evidence: Evidence, readonly notes: Note[] = []) {
    super(message);
  }

  get frames(): string[] {
    return [...this.evidence.frames, ...this.notes.map(({ label, text }) => `${label}: ${text}`)];
  }
}

/** A timeout or a refusal of access. A few checks only warn of it, because a tool may be slow or closed to us. */
export class TolerableError extends NoAnswerError {}

/** A list was answered with an error that the specification allows. Checks cannot go on, but it only warns. */
export class AllowedError extends NoAnswerError {}

export function orNoAnswer(exchange: Promise<Exchange>): Promise<Exchange | NoAnswerError> {
  return exchange.catch((error) => error instanceof NoAnswerError ? error : Promise.reject(error));
}

export function joinEvidence(...parts: Evidence[]): Evidence {
  return { frames: parts.flatMap(({ frames }) => frames) };
}

export function subscriptionIdOf(message: JsonObject): Json | undefined {
  return metaOf(paramsOf(message))[SUBSCRIPTION_ID];
}
