/** The MCP endpoint of Streamable HTTP: its sessions, and the response to each POST. */
import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { isObject, type Json, JSON_NUMBER, type JsonObject, textOf } from "../../base/json.ts";
import { sameNumber } from "../../base/json_compare.ts";
import { ERROR_CODE, paramsOf, STATELESS } from "../protocol/messages.ts";
import type { RpcError } from "../protocol/types.ts";
import { encodeHeaderValue, mirroredHeaders } from "../transport/http/mirrored_headers.ts";
import { revisionInMeta, statelessSettings, unsupportedRevision } from "./revisions.ts";
import { HttpError } from "./http_guard.ts";
import { Peer } from "./peer.ts";
import { errorReply, type RpcException, type Service, type Trace } from "./service.ts";

const STREAM_HEADERS = { "content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no" };

/** A quiet stream gets a comment this often, so that proxies keep it open. */
const KEEP_ALIVE_MS = 15_000;

/** Few clients end their sessions. Past this many, the idle one that was used longest ago is forgotten. */
const MAX_SESSIONS = 1000;

/** How a POST relates to sessions: it opens one, belongs to one, or needs none, as from 2026-07-28. */
type PostKind = "initialize" | "session" | "stateless";

function kindOfPost(headers: IncomingHttpHeaders, message: JsonObject | undefined): PostKind {
  if (revisionInMeta(message?.params) !== undefined) return "stateless";
  if (message?.method === "initialize") return "initialize";
  return headers["mcp-protocol-version"] === STATELESS ? "stateless" : "session";
}

function isRequest(value: Json | undefined): value is JsonObject {
  return isObject(value) && value.method !== undefined && value.id !== undefined;
}

/** An error is a reply like any other, except for those to which the specification gives a status. */
function statusOf(reply: Json, kind: PostKind): number {
  if (!isObject(reply) || !isObject(reply.error)) return 200;
  const { code } = reply.error;
  if (reply.id === null || code === ERROR_CODE.wrongRevision) return 400;
  if (kind === "stateless" && code === ERROR_CODE.methodNotFound) return 404;
  return kind === "stateless" && code === ERROR_CODE.missingCapability ? 400 : 200;
}

/** Returns `undefined` for a value that is not encoded as the specification says. */
function decodeHeaderValue(value: string): string | undefined {
  if (!value.startsWith("=?base64?") || !value.endsWith("?=")) return /[^\t\x20-\x7e]/.test(value) ? undefined : value;
  const base64 = value.slice("=?base64?".length, -"?=".length);
  const bytes = Buffer.from(base64, "base64");
  return bytes.toString("base64") === base64 ? bytes.toString() : undefined;
}

/** Compares the headers of a 2026-07-28 request with its body, since a proxy may have routed it by them. */
function headerMismatch(headers: IncomingHttpHeaders, body: JsonObject, service: Service): string | undefined {
  const revision = encodeHeaderValue(textOf(revisionInMeta(body.params) ?? null));
  const expected = {
    "mcp-protocol-version": revision,
    ...mirroredHeaders(body, service.headerAnnotations ?? new Map()),
  };
  for (const [name, value] of Object.entries(expected)) {
    if (headers[name] === undefined) return `The header ${name} is missing`;
    const given = decodeHeaderValue(String(headers[name]).trim());
    const wanted = decodeHeaderValue(value) ?? "";
    const areNumbers = name.startsWith("mcp-param-") && given && JSON_NUMBER.test(given) && JSON_NUMBER.test(wanted);
    if (areNumbers ? !sameNumber(given, wanted) : given !== wanted) return `The header ${name} does not match the body`;
  }
}

/** The response to one POST: a JSON body, or an event stream once something has to go before the reply. */
export class HttpReply {
  /** Set once the response is a stream. */
  #keepAlive?: ReturnType<typeof setInterval>;

  constructor(readonly response: ServerResponse, private readonly accept: string, private readonly trace?: Trace) {}

  /** Sends a message before the reply. A client that accepts no stream does not get it. */
  readonly send = (message: Json): void => {
    if (!this.#accepts("text/event-stream")) return;
    this.#startStream();
    this.response.write(`event: message\ndata: ${this.#serialize(message)}\n\n`);
  };

  finish(status: number, reply: Json): void {
    const needsStream = status === 200 && !this.#accepts("application/json") && this.#accepts("text/event-stream");
    if (this.#keepAlive || needsStream) {
      this.send(reply);
      return this.endStream();
    }
    const body = this.#serialize(reply);
    this.respond(status, { "content-type": "application/json", "content-length": Buffer.byteLength(body) }, body);
  }

  respond(status: number, headers?: OutgoingHttpHeaders, body?: string): void {
    this.response.writeHead(status, headers).end(body);
  }

  /** A request that was cancelled has no reply, and ends with this alone. */
  endStream(): void {
    this.#startStream();
    clearInterval(this.#keepAlive);
    this.response.end();
  }

  #accepts(type: string): boolean {
    return this.accept.includes("*") || this.accept.toLowerCase().includes(type);
  }

  #startStream(): void {
    if (this.#keepAlive) return;
    this.response.writeHead(200, STREAM_HEADERS);
    this.#keepAlive = setInterval(() => this.response.write(":\n\n"), KEEP_ALIVE_MS);
  }

  #serialize(message: Json): string {
    const frame = JSON.stringify(message);
    this.trace?.("sent", frame);
    return frame;
  }
}

/** Keeps the sessions, and passes each message to its client's `Peer`. */
export class HttpEndpoint {
  /** The one that was used longest ago comes first. */
  readonly #sessions = new Map<string, Peer>();

  constructor(private readonly service: Service, private readonly closing: AbortSignal) {}

  async post(headers: IncomingHttpHeaders, value: Json | undefined, reply: HttpReply): Promise<void> {
    const message = isObject(value) ? value : undefined;
    const kind = kindOfPost(headers, message);
    const error = kind === "initialize" ? undefined : this.#validate(headers, value, kind);
    if (error) return reply.finish(400, errorReply(message?.id, error));
    const isBatch = Array.isArray(value);
    if (kind === "stateless" && isBatch) throw new HttpError(400, `${STATELESS} has no batches`);
    const needsSession = kind === "session" && (message || isBatch);
    const peer = needsSession ? this.#find(headers) : new Peer(this.service, this.closing);
    // Without a session, hanging up is how a client cancels.
    if (kind === "stateless") reply.response.on("close", () => peer.cancelAll());
    const answer = await peer.receive(value, reply.send);
    if (kind === "initialize" && peer.settings) reply.response.setHeader("mcp-session-id", this.#add(peer));
    if (answer !== undefined) reply.finish(statusOf(answer, kind), answer);
    else if ([value].flat().some(isRequest)) reply.endStream();
    else reply.respond(202, { "content-length": 0 });
  }

  delete(headers: IncomingHttpHeaders, reply: HttpReply): void {
    this.#find(headers).cancelAll();
    this.#sessions.delete(String(headers["mcp-session-id"]));
    reply.respond(204);
  }

  /** Why a message is refused before it runs, if it is. */
  #validate(headers: IncomingHttpHeaders, value: Json | undefined, kind: PostKind): RpcError | undefined {
    const { service } = this;
    if (kind !== "stateless" || !isRequest(value)) {
      const revision = headers["mcp-protocol-version"];
      if (revision === undefined || service.revisions.some((each) => each === revision)) return undefined;
      return unsupportedRevision(String(revision), service);
    }
    const mismatch = revisionInMeta(value.params) !== undefined && headerMismatch(headers, value, service);
    if (mismatch) return { code: ERROR_CODE.headerMismatch, message: mismatch };
    try {
      statelessSettings(paramsOf(value), service);
    } catch (error) {
      return error as RpcException;
    }
  }

  #find(headers: IncomingHttpHeaders): Peer {
    const id = headers["mcp-session-id"] as string | undefined;
    if (id === undefined) throw new HttpError(400, "The header Mcp-Session-Id is missing; send initialize first");
    const peer = this.#sessions.get(id);
    if (!peer) throw new HttpError(404, "Session not found; send initialize again");
    this.#sessions.delete(id);
    this.#sessions.set(id, peer);
    return peer;
  }

  /** Returns the new session's id. */
  #add(peer: Peer): string {
    for (const [id, old] of this.#sessions) {
      if (this.#sessions.size < MAX_SESSIONS) break;
      if (!old.busy) this.#sessions.delete(id);
    }
    const id = crypto.randomUUID();
    this.#sessions.set(id, peer);
    return id;
  }
}
