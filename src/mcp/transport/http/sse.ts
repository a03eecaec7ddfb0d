/** The HTTP+SSE transport of 2024-11-05: one event stream from the server, and a URL on it to POST to. */
import { failuresOf, type OcarinaError, runError, unreachableError } from "../../../base/errors.ts";
import { type JsonObject, tryParseJson } from "../../../base/json.ts";
import type { TransportEvents } from "../transport.ts";
import { within } from "../../../base/waiting.ts";
import { discard, type Endpoint, mediaType } from "./endpoint.ts";
import { readEvents } from "./event_stream.ts";

/** One of the two HTTP transports, without the process that may stand behind it. */
export interface Channel {
  send(frame: string, message: JsonObject): void;
  close(): Promise<void>;
}

/** A connection over HTTP+SSE. */
export class SseChannel implements Channel {
  /** Gives the URL to POST to, or rejects where the server has no such transport. */
  readonly opened: Promise<string>;
  readonly #closing = new AbortController();
  #notified: Promise<unknown> = Promise.resolve();

  constructor(private readonly endpoint: Endpoint, private readonly events: TransportEvents) {
    this.opened = new Promise((resolve, reject) => this.#listen(resolve).catch(reject));
    this.opened.catch(() => {});
  }

  send(frame: string, message: JsonObject): void {
    const posted = this.#notified.then(() => this.#post(frame)).catch((error) => this.events.lost(message, error));
    // POSTs may overtake each other, so later ones wait for the handshake and for our answers.
    if (message.method === "notifications/initialized") this.#notified = posted;
    else if (message.method === undefined) this.#notified = within(posted, 500);
  }

  close(): Promise<void> {
    this.#closing.abort();
    return Promise.resolve();
  }

  async #listen(found: (url: string) => void): Promise<void> {
    const { endpoint, events } = this, { signal } = this.#closing;
    const headers = { accept: "text/event-stream" };
    const response = await endpoint.fetch({ method: "GET", headers, signal, standing: true });
    if (!response.ok || mediaType(response) !== "text/event-stream") {
      throw endpoint.statusError(
        response,
        await endpoint.text(response),
        response.ok ? " without an event stream" : "",
      );
    }
    let url: string | undefined, failure: OcarinaError | undefined;
    await readEvents(endpoint, response, {}, (data, type) => {
      if (type === "message" && url) events.frame(data, tryParseJson(data));
      if (type !== "endpoint" || url || failure) return;
      const named = URL.parse(data.trim(), response.url);
      if (named?.origin === new URL(endpoint.url).origin) return found(url = named.href);
      const message =
        `${endpoint.server} wants its messages at ${data}, which is another origin; nothing was sent there`;
      failure = unreachableError(message, { code: "redirect" });
      this.close();
    }).catch((error) => failure = error);
    if (!url) throw failure ?? unreachableError(`the event stream at ${endpoint.url} ended without an endpoint event`);
    if (!signal.aborted) {
      events.closed(failure ?? runError(`${endpoint.server} closed its event stream`, { code: "closed" }));
    }
  }

  async #post(body: string): Promise<void> {
    const { endpoint } = this, { signal } = this.#closing;
    const headers = { "content-type": "application/json" };
    const response = await endpoint.fetch({ method: "POST", url: await this.opened, headers, body, signal });
    if (!response.ok) throw endpoint.statusError(response, await endpoint.text(response));
    discard(response);
  }
}

/** Tries HTTP+SSE, until `signal` aborts. A server that answered in JSON-RPC is `unlikely` to have it, and gets less time. */
export async function fallBack(
  endpoint: Endpoint,
  events: TransportEvents,
  signal: AbortSignal,
  unlikely: boolean,
): Promise<SseChannel | undefined> {
  const channel = new SseChannel(endpoint, events);
  signal.addEventListener("abort", () => channel.close());
  try {
    if (await within(channel.opened, unlikely ? 2000 : 10_000) && await channel.opened) return channel;
  } catch (error) {
    const [{ code, httpStatus }] = failuresOf(error);
    if (code === "redirect" || code === "login_needed" || code === "oauth") throw error;
    if (httpStatus === 401 || httpStatus === 403) throw error;
  }
  await channel.close();
}
