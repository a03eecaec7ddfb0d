/** The Streamable HTTP transport, with sessions (2025) and without (2026-07-28). */
import { LONGEST_MS } from "../../base/duration.ts";
import { failed, type OcarinaError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import { CODE, isReplyTo, META } from "../messages.ts";
import type { TransportEvents } from "../transport.ts";
import { within } from "../waiting.ts";
import { discard, type Endpoint, mediaType } from "./endpoint.ts";
import { readEvents, type StreamPosition } from "./event_stream.ts";
import { headerFault, headerValue, type Mark, marksOf, mirroredHeaders } from "./mirrored_headers.ts";
import { type Channel, SseChannel } from "./sse.ts";

const POST_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const STATELESS_ERRORS: unknown[] = [CODE.headerMismatch, CODE.missingCapability, CODE.wrongRevision];

/** How often in a row a stream is opened again: with no new event at all, and with no message. */
const MOST_FRUITLESS = 3, MOST_QUIET = 100;
const RETRY_MS = 250;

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
  #fallback?: SseChannel;

  constructor(private readonly endpoint: Endpoint, private readonly events: TransportEvents) {}

  send(frame: string, message: JsonObject): void {
    const { method, id, params } = message;
    if (this.#closing.signal.aborted) return;
    if (this.#gate && method !== undefined) return void this.#gate.then(() => this.send(frame, message));
    if (this.#fallback) return this.#fallback.send(frame, message);
    if (method !== undefined && id !== undefined) return void this.#request(frame, message);
    const cancelled = method === "notifications/cancelled" && isObject(params) && String(params.requestId);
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
    const { params, method } = message, key = String(message.id);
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
      await this.#follow(response, controller.signal, exchange);
      if (exchange.answered) return;
      throw failed(`${endpoint.server} ended the stream before its reply to ${message.method}`, {
        cause: "stream broke",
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
    const reply = status === 400 || status === 404 ? this.#replyIn(value, exchange) : undefined;
    const error = isObject(reply?.error) ? reply.error : undefined;
    // The SDKs of 2025 refuse a session or a header with a general code, and say which in words.
    const words = error?.code === -32000 || error?.code === -32600 ? String(error.message) : "";
    if (hadSession && (status === 404 || /\bsession.?id\b|\bsession not found|not initialized/i.test(words))) {
      const { notes } = endpoint.statusError(response, text).failures[0];
      throw failed(`${endpoint.server} does not know our session (HTTP ${status})`, { cause: "session lost", notes });
    }
    const mayBeSse = message.method === "initialize" && [400, 404, 405].includes(status);
    if (mayBeSse && !STATELESS_ERRORS.includes(error?.code) && await this.#fallBack(error !== undefined)) {
      return this.#fallback!.send(body, message);
    }
    const ofOurHeaders = message.method !== "initialize" && /protocol.?version|\bheader|session.?id/i.test(words);
    if (!error || ofOurHeaders) throw endpoint.statusError(response, text);
    this.#deliver(text, value, exchange);
  }

  /** Tries HTTP+SSE. A server that answered in JSON-RPC is unlikely to have it, and gets less time. */
  async #fallBack(unlikely: boolean): Promise<boolean> {
    const channel = new SseChannel(this.endpoint, this.events);
    this.#closing.signal.addEventListener("abort", () => channel.close());
    try {
      if (await within(channel.opened, unlikely ? 2000 : 10_000) && await channel.opened) this.#fallback = channel;
    } catch (error) {
      if (/^(redirect|HTTP 40[13]|login needed|oauth.*)$/.test((error as OcarinaError).failures?.[0].cause ?? "")) {
        throw error;
      }
    }
    if (!this.#fallback) await channel.close();
    return this.#fallback !== undefined;
  }

  /** The reply in a frame. An error without a number for an id can only be meant for the POST that it answers. */
  #replyIn(value: Json | undefined, { message }: Exchange): JsonObject | undefined {
    if (Array.isArray(value)) return value.find((each) => isReplyTo(each, message.id));
    const anonymous = isObject(value) && value.jsonrpc && isObject(value.error) && !/^\d+$/.test(String(value.id));
    return anonymous || isReplyTo(value, message.id) ? value : undefined;
  }

  #deliver(text: string, value: Json | undefined, origin?: Exchange): void {
    const exchange = origin ?? (isObject(value) ? this.#exchanges.get(String(value.id)) : undefined);
    const reply = exchange && this.#replyIn(value, exchange);
    if (reply) {
      const { result } = reply, { method } = exchange.message;
      exchange.answered = true;
      if (method === "initialize" && isObject(result) && typeof result.protocolVersion === "string") {
        this.#session = { ...this.#session, "mcp-protocol-version": headerValue(result.protocolVersion) };
      }
      if (method === "tools/list" && exchange.stateless && isObject(result) && Array.isArray(result.tools)) {
        for (const tool of result.tools.filter(isObject)) {
          this.#marks.set(String(tool.name), headerFault(tool) ? [] : marksOf(tool));
        }
      }
    }
    this.events.frame(text, value, origin?.message);
  }

  /** Opens the GET stream, which is optional: however the server refuses it, we carry on. */
  async #listen(): Promise<void> {
    this.#listener?.abort();
    if (this.#closing.signal.aborted) return;
    const { signal } = this.#listener = new AbortController();
    const opening = this.#get(signal);
    opening.then(async (response) => {
      this.listening = response !== undefined;
      if (response) await this.#follow(response, signal).catch((error) => this.events.closed(error));
      if (!signal.aborted) this.listening = false;
    });
    await within(opening, COURTESY_MS);
  }

  async #get(signal: AbortSignal, lastId?: string): Promise<Response | undefined> {
    const headers = { accept: "text/event-stream", ...this.#session, ...lastId && { "last-event-id": lastId } };
    const response = await this.endpoint.fetch({ method: "GET", headers, signal }).catch(() => undefined);
    if (response?.ok && mediaType(response) === "text/event-stream") return response;
    if (response) discard(response);
  }

  /** Reads a stream, and resumes it where it ends too soon. Without an exchange it is the GET stream. */
  async #follow(response: Response | undefined, signal: AbortSignal, exchange?: Exchange): Promise<void> {
    const position: StreamPosition = {};
    for (let fruitless = 0, quiet = 0;; fruitless++, quiet++) {
      const before = position.lastId;
      if (response) {
        await readEvents(this.endpoint, response, position, (data, type) => {
          if (type !== "message") return;
          fruitless = quiet = 0;
          this.#deliver(data, tryParseJson(data), exchange);
          // A stream that is read to its end leaves its connection free for the next request.
          if (exchange?.answered) exchange.linger ??= setTimeout(() => exchange.controller.abort(), COURTESY_MS);
        });
      }
      if (exchange && (exchange.answered || exchange.stateless || !position.lastId)) return;
      if (position.lastId !== before) fruitless = 0;
      if (fruitless >= MOST_FRUITLESS || quiet >= MOST_QUIET) return;
      await this.endpoint.host.clock.sleep(Math.min(position.retryMs ?? RETRY_MS, LONGEST_MS), signal);
      if (signal.aborted || exchange?.answered) return;
      response = await this.#get(signal, position.lastId);
    }
  }
}
