import { failuresOf, type OcarinaError, runError } from "../../../base/errors.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../../base/json.ts";
import { settlesWithin } from "../../../base/waiting.ts";
import {
  ERROR_CODE,
  idNumber,
  isId,
  isReplyTo,
  LISTEN,
  META_PREFIX,
  metaOf,
  paramsOf,
} from "../../protocol/messages.ts";
import { fillReply, type ReplyOutcome } from "../../protocol/reply.ts";
import type { HttpOptions } from "../../protocol/types.ts";
import type { GetStreamState, TransportEvents } from "../transport.ts";
import { mediaType } from "./body.ts";
import { CookieJar } from "./cookies.ts";
import { discard, type Endpoint, POST_HEADERS } from "./endpoint.ts";
import { followStream, getStream } from "./event_stream.ts";
import { encodeHeaderValue, type HeaderAnnotation, mirroredHeaders, storeAnnotations } from "./mirrored_headers.ts";
import { SseChannel } from "./sse.ts";

/** How long we wait for what is optional: the GET stream's start, a stream's end after its reply, and closing. */
const GRACE_MS = 500;

const STATELESS_ERRORS: unknown[] = [ERROR_CODE.headerMismatch, ERROR_CODE.missingCapability, ERROR_CODE.wrongRevision];

/** One request's POST, and the streams that follow from it. */
interface Post {
  message: JsonObject;
  stateless: boolean;
  http?: HttpOptions;
  controller: AbortController;
  answered: boolean;
  closeTimer?: ReturnType<typeof setTimeout>;
}

const keyOf = (id: Json | undefined): string => isId(id) ? String(id) : "";

/** Closes the stream of a request that was cancelled, as soon as nobody wants to hear whether the server goes on. */
function stopReading({ http, controller }: Post): void {
  const until = http?.hearsUntil;
  if (!until || until.aborted) controller.abort();
  else until.addEventListener("abort", () => controller.abort(), { once: true });
}

/** The reply to a POST in a frame. An error without a numeric id can only be meant for the POST that it answers. */
function replyIn(value: Json | undefined, { message }: Post): JsonObject | undefined {
  if (Array.isArray(value)) return value.find((each) => isReplyTo(each, message.id));
  if (!isObject(value)) return undefined;
  const isErrorWithoutId = value.jsonrpc && isObject(value.error) && Number.isNaN(idNumber(value.id));
  return isErrorWithoutId || isReplyTo(value, message.id) ? value : undefined;
}

/**
 * The Streamable HTTP transport, with sessions (2025) and without (2026-07-28). Each message is one POST. A session
 * begins with the reply to `initialize`, gets a GET stream after `notifications/initialized`, and ends with a DELETE.
 * If the server refuses `initialize` and has HTTP+SSE, every message goes that way from then on.
 */
export class StreamableChannel {
  /** Whether the server has a GET stream open. */
  listening = false;
  readonly #requests = new Map<string, Post>();
  readonly #notifications = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  readonly #annotations = new Map<string, HeaderAnnotation[]>();
  #sessionHeaders: Record<string, string> = {};
  /** The headers of a POST in the session. */
  #postHeaders: Record<string, string> = POST_HEADERS;
  #stateless = false;
  #listener?: AbortController;
  /** POSTs may overtake each other, so requests wait here until the handshake and our answers are through. */
  #gate?: Promise<unknown>;
  #fallback?: SseChannel;
  readonly #getStream: GetStreamState = { isOpen: Promise.resolve(false), gaps: 0 };

  constructor(private readonly endpoint: Endpoint, private readonly events: TransportEvents) {}

  get getStream(): GetStreamState | undefined {
    return this.#fallback ? undefined : this.#getStream;
  }

  send(frame: string, message: JsonObject, http?: HttpOptions): void {
    if (this.#closing.signal.aborted) return;
    const hasMethod = message.method !== undefined;
    if (this.#gate && hasMethod) this.#gate.then(() => this.send(frame, message, http));
    else if (this.#fallback) this.#fallback.send(frame, message, http);
    else if (hasMethod && message.id !== undefined) this.#request(frame, message, http);
    else this.#notify(frame, message);
  }

  /** Resolves when the server has accepted our notifications, or has had its time to. */
  async flush(): Promise<void> {
    if (this.#notifications.size) await settlesWithin(Promise.all(this.#notifications), GRACE_MS);
  }

  async close(): Promise<void> {
    if (this.#gate) await settlesWithin(this.#gate, GRACE_MS);
    await this.flush();
    for (const { controller } of this.#requests.values()) controller.abort();
    if (this.#sessionHeaders["mcp-session-id"]) {
      const request = { method: "DELETE", headers: this.#sessionHeaders, signal: this.#closing.signal } as const;
      await settlesWithin(this.endpoint.fetch(request).then(discard), 2 * GRACE_MS);
    }
    this.#closing.abort();
    this.#listener?.abort();
    this.#fallback?.close();
  }

  #closeGateUntil(earlier: Promise<unknown>): void {
    const gate = Promise.all([this.#gate, earlier]).then(() => {
      if (this.#gate === gate) this.#gate = undefined;
    });
    this.#gate = gate;
  }

  /** Forgets the session, if there is one. Its GET stream would be resumed with the next session's cookies. */
  #leaveSession(): void {
    if (this.#sessionHeaders["mcp-session-id"]) {
      this.#listener?.abort();
      this.endpoint.cookies = new CookieJar(this.endpoint.host);
    }
    this.#setSessionHeaders({});
  }

  #setSessionHeaders(headers: Record<string, string>): void {
    this.#sessionHeaders = headers;
    this.#postHeaders = Object.freeze({ ...POST_HEADERS, ...headers });
  }

  /** Sends what gets no reply: a notification, or our answer to a request from the server. */
  #notify(body: string, message: JsonObject): void {
    const { method } = message;
    const cancelledKey = method === "notifications/cancelled" && keyOf(paramsOf(message).requestId);
    const cancelled = cancelledKey ? this.#requests.get(cancelledKey) : undefined;
    // Without sessions, closing a request's stream is what cancels it.
    if (cancelledKey && (cancelled?.stateless ?? this.#stateless)) return cancelled?.controller.abort();
    const { endpoint } = this;
    const { signal } = this.#closing;
    const headers = this.#postHeaders;
    const sent = endpoint.fetch({ method: "POST", headers, body, signal }).then(async (response) => {
      if (!response.ok) throw endpoint.statusError(response, await endpoint.text(response));
      discard(response);
    }).catch((error) => {
      if (!signal.aborted) this.events.lost(message, error);
    }).finally(() => {
      if (cancelled) stopReading(cancelled);
      this.#notifications.delete(sent);
    });
    this.#notifications.add(sent);
    if (method === "notifications/initialized") this.#closeGateUntil(sent.then(() => this.#listen()));
    else if (method === undefined) this.#closeGateUntil(settlesWithin(sent, GRACE_MS));
  }

  #statelessHeaders(revision: string, message: JsonObject): Record<string, string> {
    const mirrored = mirroredHeaders(message, this.#annotations);
    return { ...POST_HEADERS, "mcp-protocol-version": encodeHeaderValue(revision), ...mirrored };
  }

  async #request(body: string, message: JsonObject, http?: HttpOptions): Promise<void> {
    const key = keyOf(message.id);
    const revision = metaOf(paramsOf(message))[META_PREFIX + "protocolVersion"];
    const stateless = typeof revision === "string";
    const post: Post = { message, stateless, http, controller: new AbortController(), answered: false };
    const { signal } = post.controller;
    this.#stateless = stateless;
    if (message.method === "initialize") this.#leaveSession();
    const headers = stateless ? this.#statelessHeaders(revision, message) : this.#postHeaders;
    const longLived = message.method === LISTEN;
    this.#requests.set(key, post);
    try {
      const response = await this.endpoint.fetch({ method: "POST", headers, body, signal, longLived, http });
      const sessionId = response.ok && message.method === "initialize" && response.headers.get("mcp-session-id");
      if (sessionId) this.#setSessionHeaders({ "mcp-session-id": sessionId });
      if (!response.ok) await this.#readErrorStatus(post, response, { headers, body });
      else if (mediaType(response) === "text/event-stream") await this.#readStream(post, response);
      else this.#readBody(post, response, await this.endpoint.text(response));
    } catch (error) {
      if (!signal.aborted && !post.answered) this.events.lost(message, error as OcarinaError);
    } finally {
      if (post.closeTimer) clearTimeout(post.closeTimer);
      // That frees the stream's slot.
      if (longLived) post.controller.abort();
      if (this.#requests.get(key) === post) this.#requests.delete(key);
    }
  }

  async #readStream(post: Post, response: Response): Promise<void> {
    const { endpoint } = this;
    await followStream(endpoint, response, {
      headers: this.#sessionHeaders,
      signal: post.controller.signal,
      onMessage: (data) => {
        this.#deliver(data, tryParseJson(data), post);
        // A stream that is read to its end leaves its connection free for the next request.
        if (post.answered) post.closeTimer ??= setTimeout(() => post.controller.abort(), GRACE_MS);
      },
      shouldResume: (lastId) => !post.answered && !post.stateless && !!lastId,
    });
    if (post.answered) return;
    const { method } = post.message;
    throw runError(`${endpoint.server} ended the stream before its reply to ${method}`, { code: "stream_broke" });
  }

  #readBody(post: Post, response: Response, text: string): void {
    const value = tryParseJson(text);
    if (replyIn(value, post)) return this.#deliver(text, value, post);
    // Some servers send every reply on the GET stream.
    if (response.status === 202 && this.listening) return;
    throw this.endpoint.statusError(response, text, ` without a reply to ${post.message.method}`);
  }

  async #readErrorStatus(post: Post, response: Response, sent: { headers: object; body: string }): Promise<void> {
    const { endpoint } = this;
    const { status } = response;
    const text = await endpoint.text(response).catch(() => "");
    // A status in the handshake may only mean that the server has another revision or transport.
    const isHandshake = post.message.method === "initialize" || post.message.method === "server/discover";
    if (post.http?.expectsRefusal && !isHandshake) throw endpoint.statusError(response, text);
    const value = tryParseJson(text);
    const reply = status === 400 || status === 404 ? replyIn(value, post) : undefined;
    const outcome: ReplyOutcome = {};
    if (reply) fillReply(outcome, reply);
    const { error } = outcome;
    // The SDKs of 2025 refuse a session or a header with a general code, so only their message says which it was.
    const reason = error?.code === -32000 || error?.code === ERROR_CODE.invalidRequest ? error.message : "";
    const sessionLost = status === 404 || /\bsession.?id\b|\bsession not found|not initialized/i.test(reason);
    if (sessionLost && "mcp-session-id" in sent.headers) {
      const { notes } = endpoint.statusError(response, text).failures[0];
      throw runError(`${endpoint.server} does not know our session (HTTP ${status})`, { code: "session_lost", notes });
    }
    const isInitialize = post.message.method === "initialize";
    // A reply answers the request itself, and not the way in which it was sent.
    const isReply = error !== undefined && (isInitialize || !/protocol.?version|\bheader|session.?id/i.test(reason));
    const mayBeSse = isInitialize && [400, 404, 405].includes(status) && !STATELESS_ERRORS.includes(error?.code);
    // A server that answered in JSON-RPC is unlikely to have HTTP+SSE, so it gets less time.
    if (mayBeSse) this.#fallback = await this.#trySse(isReply ? 2000 : 10_000);
    if (mayBeSse && this.#fallback) return this.#fallback.send(sent.body, post.message, post.http);
    if (!isReply) throw endpoint.statusError(response, text);
    this.#deliver(text, value, post);
  }

  async #trySse(timeoutMs: number): Promise<SseChannel | undefined> {
    const channel = new SseChannel(this.endpoint, this.events);
    this.#closing.signal.addEventListener("abort", () => channel.close());
    try {
      if (await settlesWithin(channel.postUrl, timeoutMs) && await channel.postUrl) return channel;
    } catch (error) {
      // These failures say more than the refusal of `initialize` does.
      const [{ code, httpStatus }] = failuresOf(error);
      if (["redirect", "login_needed", "oauth"].includes(code) || httpStatus === 401 || httpStatus === 403) throw error;
    }
    channel.close();
  }

  /** Passes a frame on. `origin` is the POST in whose response it came; a frame from the GET stream has none. */
  #deliver(text: string, value: Json | undefined, origin?: Post): void {
    const post = origin ?? (isObject(value) ? this.#requests.get(keyOf(value.id)) : undefined);
    const reply = post && replyIn(value, post);
    if (reply) {
      const { method } = post.message;
      const revision = method === "initialize" && isObject(reply.result) && reply.result.protocolVersion;
      post.answered = true;
      if (typeof revision === "string") {
        this.#setSessionHeaders({ ...this.#sessionHeaders, "mcp-protocol-version": encodeHeaderValue(revision) });
      }
      if (method === "tools/list" && post.stateless) storeAnnotations(reply.result, this.#annotations);
    }
    this.events.frame(text, value, origin?.message);
  }

  /** Opens the GET stream, which is optional: however the server refuses it, we carry on. */
  async #listen(): Promise<void> {
    this.#listener?.abort();
    if (this.#closing.signal.aborted) return;
    const listener = new AbortController();
    this.#listener = listener;
    let state = Promise.withResolvers<boolean>();
    this.#getStream.isOpen = state.promise;
    const onChange = (isOpen: boolean, lastId?: string): void => {
      if (this.#listener !== listener) return;
      if (!lastId) this.#getStream.gaps++;
      if (isOpen) return state.resolve(true);
      state = Promise.withResolvers();
      this.#getStream.isOpen = state.promise;
    };
    const reader = {
      headers: this.#sessionHeaders,
      signal: listener.signal,
      longLived: true,
      onMessage: (data: string) => this.#deliver(data, tryParseJson(data)),
      shouldResume: () => true,
      onChange,
    };
    const opening = getStream(this.endpoint, reader);
    opening.then(async (response) => {
      this.listening = response !== undefined;
      state.resolve(this.listening);
      if (response) await followStream(this.endpoint, response, reader).catch((error) => this.events.closed(error));
      if (this.#listener === listener) this.listening = false;
      state.resolve(false);
      listener.abort();
    });
    await settlesWithin(opening, GRACE_MS);
  }
}
