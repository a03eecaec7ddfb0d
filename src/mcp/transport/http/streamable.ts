/** The Streamable HTTP transport, with sessions (2025) and without (2026-07-28). */
import { type OcarinaError, runError } from "../../../base/errors.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../../base/json.ts";
import { idNumber, isId, isReplyTo, META } from "../../protocol/messages.ts";
import type { TransportEvents } from "../transport.ts";
import { within } from "../../../base/waiting.ts";
import { discard, type Endpoint, mediaType } from "./endpoint.ts";
import { headerValue, learnMarks, type Mark, mirroredHeaders } from "./mirrored_headers.ts";
import { refusalOf } from "./refusal.ts";
import { followStream, getStream } from "./resumption.ts";
import { type Channel, fallBack } from "./sse.ts";

const POST_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

/** How long we wait for what is optional: the GET stream's start, a stream's end after its reply, and goodbyes. */
const COURTESY_MS = 500;

/** One request's POST, and the streams that follow from it. */
interface Exchange {
  message: JsonObject;
  stateless: boolean;
  controller: AbortController;
  answered: boolean;
  linger?: ReturnType<typeof setTimeout>;
}

const keyOf = (id: Json | undefined): string => isId(id) ? String(id) : "";

/** A connection over Streamable HTTP, which becomes one over HTTP+SSE where the server has only that. */
export class StreamableChannel implements Channel {
  /** Whether the server has a GET stream open. */
  listening = false;
  readonly #exchanges = new Map<string, Exchange>();
  readonly #notices = new Set<Promise<unknown>>();
  readonly #closing = new AbortController();
  readonly #marks = new Map<string, Mark[]>();
  /** The session's id and revision, as headers. */
  #session: Record<string, string> = {};
  #stateless = false;
  #listener?: AbortController;
  /** POSTs may overtake each other, so requests wait here until the handshake and our answers are through. */
  #gate?: Promise<unknown>;
  #fallback?: Channel;

  constructor(private readonly endpoint: Endpoint, private readonly events: TransportEvents) {}

  send(frame: string, message: JsonObject): void {
    const { method, id, params } = message;
    if (this.#closing.signal.aborted) return;
    if (this.#gate && method !== undefined) return void this.#gate.then(() => this.send(frame, message));
    if (this.#fallback) return this.#fallback.send(frame, message);
    if (method !== undefined && id !== undefined) return void this.#request(frame, message);
    const cancelled = method === "notifications/cancelled" && isObject(params) && keyOf(params.requestId);
    const exchange = cancelled ? this.#exchanges.get(cancelled) : undefined;
    // Without sessions, closing a request's stream is what cancels it.
    if (cancelled && (exchange?.stateless ?? this.#stateless)) return exchange?.controller.abort();
    const notice = this.#notify(frame, message).finally(() => exchange?.controller.abort());
    if (method === "notifications/initialized") this.#holdFor(notice.then(() => this.#listen()));
    else if (method === undefined) this.#holdFor(within(notice, COURTESY_MS));
    this.#notices.add(notice);
    notice.then(() => this.#notices.delete(notice));
  }

  async close(): Promise<void> {
    if (this.#gate) await within(this.#gate, COURTESY_MS);
    if (this.#notices.size) await within(Promise.all(this.#notices), COURTESY_MS);
    for (const { controller } of this.#exchanges.values()) controller.abort();
    if (this.#session["mcp-session-id"]) {
      const request = { method: "DELETE", headers: this.#session, signal: this.#closing.signal } as const;
      await within(this.endpoint.fetch(request).then(discard), 2 * COURTESY_MS);
    }
    this.#closing.abort();
    this.#listener?.abort();
    await this.#fallback?.close();
  }

  #holdFor(earlier: Promise<unknown>): void {
    const gate = this.#gate = Promise.all([this.#gate, earlier]).then(() => {
      if (this.#gate === gate) this.#gate = undefined;
    });
  }

  async #notify(body: string, message: JsonObject): Promise<void> {
    const { endpoint } = this, { signal } = this.#closing;
    try {
      const response = await endpoint.fetch({
        method: "POST",
        headers: { ...POST_HEADERS, ...this.#session },
        body,
        signal,
      });
      if (!response.ok) throw endpoint.statusError(response, await endpoint.text(response));
      discard(response);
    } catch (error) {
      if (!signal.aborted) this.events.lost(message, error as OcarinaError);
    }
  }

  async #request(body: string, message: JsonObject): Promise<void> {
    const { params, method } = message, key = keyOf(message.id);
    const revision = isObject(params) && isObject(params._meta) ? params._meta[META + "protocolVersion"] : undefined;
    const stateless = this.#stateless = typeof revision === "string";
    const exchange: Exchange = { message, stateless, controller: new AbortController(), answered: false };
    const { signal } = exchange.controller;
    if (method === "initialize") this.#session = {};
    const headers: Record<string, string> = stateless
      ? { ...POST_HEADERS, "mcp-protocol-version": headerValue(revision), ...mirroredHeaders(message, this.#marks) }
      : { ...POST_HEADERS, ...this.#session };
    this.#exchanges.set(key, exchange);
    try {
      const response = await this.endpoint.fetch({ method: "POST", headers, body, signal });
      if (response.ok) await this.#accepted(exchange, response);
      else await this.#refused(exchange, response, body, "mcp-session-id" in headers);
    } catch (error) {
      if (!signal.aborted && !exchange.answered) this.events.lost(message, error as OcarinaError);
    } finally {
      clearTimeout(exchange.linger);
      if (this.#exchanges.get(key) === exchange) this.#exchanges.delete(key);
    }
  }

  async #accepted(exchange: Exchange, response: Response): Promise<void> {
    const { endpoint } = this, { message, controller } = exchange;
    const sessionId = message.method === "initialize" && response.headers.get("mcp-session-id");
    if (sessionId) this.#session = { "mcp-session-id": sessionId };
    if (mediaType(response) === "text/event-stream") {
      await followStream(endpoint, response, { headers: this.#session, signal: controller.signal }, {
        onMessage: (data) => {
          this.#deliver(data, tryParseJson(data), exchange);
          // A stream that is read to its end leaves its connection free for the next request.
          if (exchange.answered) exchange.linger ??= setTimeout(() => controller.abort(), COURTESY_MS);
        },
        wantsMore: (lastId) => !exchange.answered && !exchange.stateless && !!lastId,
      });
      if (exchange.answered) return;
      throw runError(`${endpoint.server} ended the stream before its reply to ${message.method}`, {
        code: "stream_broke",
      });
    }
    const text = await endpoint.text(response), value = tryParseJson(text);
    if (this.#replyIn(value, exchange)) return this.#deliver(text, value, exchange);
    // Some servers send every reply on the GET stream.
    if (response.status === 202 && this.listening) return;
    throw endpoint.statusError(response, text, ` without a reply to ${message.method}`);
  }

  async #refused(exchange: Exchange, response: Response, body: string, hadSession: boolean): Promise<void> {
    const { endpoint } = this, { status } = response, { message } = exchange;
    const text = await endpoint.text(response).catch(() => ""), value = tryParseJson(text);
    const { sessionLost, mayBeSse, isReply } = refusalOf(message.method, status, this.#replyIn(value, exchange));
    if (hadSession && sessionLost) {
      const { notes } = endpoint.statusError(response, text).failures[0];
      throw runError(`${endpoint.server} does not know our session (HTTP ${status})`, { code: "session_lost", notes });
    }
    if (mayBeSse && (this.#fallback = await fallBack(endpoint, this.events, this.#closing.signal, isReply))) {
      return this.#fallback.send(body, message);
    }
    if (!isReply) throw endpoint.statusError(response, text);
    this.#deliver(text, value, exchange);
  }

  /** The reply in a frame. An error without a number for an id can only be meant for the POST that it answers. */
  #replyIn(value: Json | undefined, { message }: Exchange): JsonObject | undefined {
    if (Array.isArray(value)) return value.find((each) => isReplyTo(each, message.id));
    const anonymous = isObject(value) && value.jsonrpc && isObject(value.error) &&
      Number.isNaN(idNumber(value.id));
    return anonymous || isReplyTo(value, message.id) ? value : undefined;
  }

  #deliver(text: string, value: Json | undefined, origin?: Exchange): void {
    const exchange = origin ?? (isObject(value) ? this.#exchanges.get(keyOf(value.id)) : undefined);
    const reply = exchange && this.#replyIn(value, exchange);
    if (reply) {
      const { result } = reply, { method } = exchange.message;
      exchange.answered = true;
      if (method === "initialize" && isObject(result) && typeof result.protocolVersion === "string") {
        this.#session = { ...this.#session, "mcp-protocol-version": headerValue(result.protocolVersion) };
      }
      if (method === "tools/list" && exchange.stateless) learnMarks(result, this.#marks);
    }
    this.events.frame(text, value, origin?.message);
  }

  /** Opens the GET stream, which is optional: however the server refuses it, we carry on. */
  async #listen(): Promise<void> {
    this.#listener?.abort();
    if (this.#closing.signal.aborted) return;
    const { endpoint } = this, listener = this.#listener = new AbortController();
    const request = { headers: this.#session, signal: listener.signal, standing: true };
    const opening = getStream(endpoint, request);
    opening.then(async (response) => {
      this.listening = response !== undefined;
      const follower = { onMessage: (data: string) => this.#deliver(data, tryParseJson(data)), wantsMore: () => true };
      if (response) {
        await followStream(endpoint, response, request, follower).catch((error) => this.events.closed(error));
      }
      if (this.#listener === listener) this.listening = false;
      listener.abort();
    });
    await within(opening, COURTESY_MS);
  }
}
