/** A wire over Streamable HTTP. Unlike the client's transport it forgives nothing, and keeps statuses and headers. */
import { noteOf } from "../../base/errors.ts";
import type { Note } from "../../base/errors.ts";
import { isObject, type JsonObject, tryParseJson } from "../../base/json.ts";
import type { Child } from "../../process/child.ts";
import { discard, Endpoint, type HttpRequest, mediaType } from "../../mcp/transport/http/endpoint.ts";
import { readEvents, type StreamPosition } from "../../mcp/transport/http/event_stream.ts";
import { startServer } from "../../mcp/transport/http/started_server.ts";
import { STATELESS } from "../../mcp/protocol/messages.ts";
import { registerSecrets } from "../../mcp/transport/transport.ts";
import type { ConnectOptions, HttpSpec } from "../../mcp/protocol/types.ts";
import { answerTo, type Exchange, receive, type Transcript } from "./exchange.ts";
import { floodGuard } from "./flood.ts";
import { fetchUnderHost } from "./foreign_host.ts";
import type { Sending, Wire } from "./wire.ts";

const STREAM = "text/event-stream";
const POST_HEADERS = { "content-type": "application/json", accept: `application/json, ${STREAM}` };
const MOST_RESUMPTIONS = 20, RETRY_MS = 250, GOODBYE_MS = 1000;

/** The header of a session's id. */
export const SESSION = "mcp-session-id";

/** The header of the revision. */
export const REVISION = "mcp-protocol-version";

/** The header that says which credentials a server wants. */
export const CHALLENGE = "www-authenticate";

class HttpWire implements Wire {
  alive = true;
  readonly #flooded = floodGuard();
  /** The headers of each session that was opened and not ended, by its id. */
  readonly #sessions = new Map<string, Record<string, string>>();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly options: ConnectOptions,
    private readonly transcript: Transcript,
    private readonly child?: Child,
  ) {
    child?.exited.then(() => this.alive = false);
  }

  async send(exchange: Exchange, sending: Sending, outer: AbortSignal): Promise<void> {
    const { verb, url, until } = sending, { message, frames } = exchange;
    const ours = Object.entries(sending.headers ?? {}).filter((each): each is [string, string] => !!each[1]);
    const body = verb ? undefined : sending.body ?? JSON.stringify(message);
    const done = new AbortController(), signal = AbortSignal.any([outer, done.signal]);
    const headers = { ...verb ? { accept: STREAM } : POST_HEADERS, ...Object.fromEntries(ours) };
    const marks = [
      ...sending.stranger ? ["(without our credentials)"] : [],
      ...ours.map((each) => `[${each.join(": ")}]`),
    ];
    frames.push(["> " + (verb ?? "POST"), ...url ? [url] : [], ...marks].join(" "));
    if (body) frames.push(`> ${body}`);
    this.#trace("sent", body ?? frames[0].slice(2));
    const response = await this.#fetch({ method: verb ?? "POST", headers, body, signal, url }, sending);
    const { status } = response, type = mediaType(response), session = response.headers.get(SESSION);
    const http = exchange.http = { status, headers: response.headers, type, body: "" };
    const shown = { "content-type": type, [SESSION]: session, [CHALLENGE]: response.headers.get(CHALLENGE) };
    frames.push(
      `< HTTP ${status}${Object.entries(shown).map((each) => each[1] ? ` [${each.join(": ")}]` : "").join("")}`,
    );
    if (session && message.method === "initialize") this.#sessions.set(session, { [SESSION]: session });
    if (verb === "DELETE") this.#sessions.delete(sending.headers?.[SESSION] ?? "");
    const take = (text: string): void => {
      const json = tryParseJson(text), flood = this.#flooded(text, json);
      if (flood) {
        done.abort();
        throw flood;
      }
      this.#trace("received", text);
      for (const { value } of receive(this.transcript, text, json, () => exchange)) {
        const answer = answerTo(value);
        if (answer) this.#post(answer, headers, outer);
      }
      if (exchange.reply || until?.(exchange)) done.abort();
    };
    if (type !== STREAM) {
      http.body = await this.endpoint.text(response);
      const value = tryParseJson(http.body);
      const isMessage = response.ok ? message.id !== undefined && value : isObject(value) && value.jsonrpc;
      if (isMessage) take(http.body);
      else if (http.body) frames.push(`< ${http.body}`);
    } else if (verb || message.id === undefined) discard(response);
    else await this.#follow(response, take, headers, signal);
    if (!done.signal.aborted) outer.throwIfAborted();
  }

  notes(): Note[] {
    return noteOf("stderr", this.child?.stderrTail() ?? "");
  }

  async close(): Promise<void> {
    const signal = AbortSignal.timeout(GOODBYE_MS);
    const goodbyes = [...this.#sessions.values()].map((headers) =>
      this.endpoint.fetch({ method: "DELETE", headers, signal }).then(discard)
    );
    await Promise.allSettled(goodbyes);
    await this.endpoint.credentials?.settled();
    await this.child?.stop();
  }

  /** An endpoint puts the user's headers over ours, so a request that tests one of those gets an endpoint without it. */
  #fetch(request: HttpRequest, { headers = {}, stranger }: Sending): Promise<Response> {
    const { spec, host, url, givenUrl, credentials } = this.endpoint;
    const tested = [...Object.keys(headers), ...stranger ? ["authorization"] : []];
    const given = Object.entries(spec.headers ?? {});
    const kept = given.filter(([name]) => !tested.includes(name.toLowerCase()));
    let { endpoint } = this;
    if (stranger || kept.length < given.length) {
      endpoint = new Endpoint({ ...spec, ...stranger && { url: givenUrl }, headers: Object.fromEntries(kept) }, host);
      Object.assign(endpoint, { url, credentials: stranger ? undefined : credentials });
    }
    return headers.host ? fetchUnderHost(endpoint, request) : endpoint.fetch(request);
  }

  /** Reads a request's stream. With sessions, a server that has given an event id may close it before the reply. */
  async #follow(response: Response, take: (text: string) => void, sent: Record<string, string>, signal: AbortSignal) {
    const position: StreamPosition = {};
    for (let resumed = 0;; resumed++) {
      await readEvents(this.endpoint, response, position, (data, type) => type === "message" && take(data));
      if (signal.aborted || !position.lastId || sent[REVISION] === STATELESS || resumed === MOST_RESUMPTIONS) return;
      await this.options.host.clock.sleep(Math.min(position.retryMs ?? RETRY_MS, 60_000), signal);
      const headers = { ...sent, accept: STREAM, "last-event-id": position.lastId };
      response = await this.endpoint.fetch({ method: "GET", headers, signal });
      if (!response.ok) return discard(response);
    }
  }

  #post(message: JsonObject, headers: Record<string, string>, signal: AbortSignal): void {
    const body = JSON.stringify(message);
    this.#trace("sent", body);
    this.endpoint.fetch({ method: "POST", headers, body, signal }).then(discard, () => {});
  }

  #trace(direction: "sent" | "received", frame: string): void {
    this.options.trace?.(this.endpoint.spec.name, direction, frame);
  }
}

/** Reaches a server by its URL, after starting it where its block says how. */
export async function openHttp(spec: HttpSpec, options: ConnectOptions, transcript: Transcript): Promise<Wire> {
  registerSecrets(spec, options.host);
  const endpoint = new Endpoint(spec, options.host);
  const child = spec.start && await startServer(spec.start, endpoint, options, () => {});
  return new HttpWire(endpoint, options, transcript, child);
}
