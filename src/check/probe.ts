/** One era of one server, as the checks reach it. A connection that hangs or dies is replaced at the next request. */
import { formatDuration } from "../base/duration.ts";
import { failuresOf, OcarinaError, unreachable } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { VERSION } from "../base/version.ts";
import { type Mark, mirroredHeaders } from "../mcp/http/mirrored_headers.ts";
import { META, noteOf, STATELESS } from "../mcp/messages.ts";
import type { ConnectOptions, HttpSpec, Revision, ServerSpec } from "../mcp/types.ts";
import { openChannel } from "./channel_wire.ts";
import { Broken, type Exchange, got, metaOf, paramsOf, type Transcript } from "./exchange.ts";
import { FLOOD } from "./flood.ts";
import { openHttp, REVISION, SESSION } from "./http_wire.ts";
import type { Sending, TransportName, Wire } from "./wire.ts";

const CLIENT_INFO = { name: "ocarina-check", version: VERSION };

/** After this many timeouts or floods in a row the server is given up. Tools may just be slow, and do not count. */
const MOST_SILENCES = 5;

/** Statuses that speak of our credentials or the server's load, and not of its conformance. */
const NOT_NOW = [401, 407, 429, 502, 503, 504];

/** How to reach a server, and how long to wait for it. */
export interface ProbeOptions extends ConnectOptions {
  timeoutMs: number;
  /** For the first reply on a connection. */
  startupMs: number;
}

/** How to make one request. */
export interface Asking extends Sending {
  id?: string | number;
  /** Over the usual entries of `_meta`. `undefined` leaves one out. */
  meta?: JsonObject;
  odd?: boolean;
  /** In place of the usual wait. */
  waitMs?: number;
}

/** A server under test. */
export class Probe implements Transcript {
  readonly exchanges: Exchange[] = [];
  readonly received: Transcript["received"] = [];
  /** What the report should say beside the checks. */
  readonly remarks = new Set<string>();
  /** The `x-mcp-header` annotations of each tool. */
  readonly marks = new Map<string, Mark[]>();
  capabilities: JsonObject = {};
  /** How the server refused `initialize`, where it has only the stateless era. */
  refusedInitialize?: Exchange;
  /** The headers of the current HTTP session. */
  session: Record<string, string | undefined> = {};
  readonly #kept = new Map<unknown, Promise<unknown>>();
  #wire?: Wire;
  #fresh = true;
  #silences = 0;
  #lastId = 0;
  #givenUp?: OcarinaError;

  constructor(readonly spec: ServerSpec, public revision: Revision, readonly options: ProbeOptions) {}

  get stateless(): boolean {
    return this.revision === STATELESS;
  }

  get transport(): TransportName {
    return this.spec.transport;
  }

  /** Makes a request, and gives whatever answered it. Throws {@link Broken} where nothing did. */
  async ask(method: string, params?: JsonObject, asking: Asking = {}): Promise<Exchange> {
    await this.ready();
    return await this.#send(this.#request(method, params, asking), asking);
  }

  /** Sends a notification or, with a `verb` or a `body`, what is no message at all. */
  async tell(method: string | undefined, params?: JsonObject, asking: Asking = {}): Promise<Exchange> {
    await this.ready();
    return await this.#send({ jsonrpc: "2.0", method, params }, asking);
  }

  /** Sends `initialize`, outside any session, and nothing after it. */
  initialize(protocolVersion: string, asking: Asking = {}): Promise<Exchange> {
    const params = { protocolVersion, capabilities: {}, clientInfo: CLIENT_INFO };
    const headers = { [SESSION]: undefined, [REVISION]: undefined, ...asking.headers };
    return this.#send(this.#request("initialize", params, asking), { ...asking, headers });
  }

  /** Ends the handshake that `initialize` began. Gives the headers of its session. */
  async initialized({ http, result }: Exchange): Promise<Record<string, string | undefined>> {
    const agreed = String(result?.protocolVersion);
    const headers = { [SESSION]: http?.headers.get(SESSION) ?? undefined, [REVISION]: /^[!-~]+$/.exec(agreed)?.[0] };
    await this.#send({ jsonrpc: "2.0", method: "notifications/initialized" }, { headers });
    return headers;
  }

  /** Ends the connection, and opens one on which nothing has been sent. */
  async reconnect(): Promise<void> {
    await this.close();
    this.#wire =
      await (this.spec.transport === "http"
        ? openHttp(this.spec, this.options, this)
        : openChannel(this.spec, this.options, this));
    this.#fresh = true;
  }

  /** Has a connection that takes requests. A server that cannot be had again is exit 3, for each check from then on. */
  async ready(): Promise<void> {
    if (this.#silences >= MOST_SILENCES) {
      this.#givenUp ??= unreachable(`the server left ${MOST_SILENCES} requests in a row unanswered`);
    }
    if (this.#givenUp) throw this.#givenUp;
    if (this.#wire?.alive) return;
    try {
      await this.reconnect();
      if (this.stateless) return;
      const opening = await this.initialize(this.revision);
      if (!opening.result) throw unreachable(`initialize got ${got(opening)} on a new connection`);
      this.session = await this.initialized(opening);
    } catch (error) {
      const lost = error instanceof Broken ? unreachable(error.message, { notes: error.notes }) : error;
      throw lost instanceof OcarinaError ? this.#givenUp = lost : lost;
    }
  }

  /** Does some work for the first check that needs it, and gives the others the same outcome. */
  once<T>(key: unknown, work: () => Promise<T>): Promise<T> {
    if (!this.#kept.has(key)) this.#kept.set(key, work());
    return this.#kept.get(key) as Promise<T>;
  }

  /** Ends the connection, and every process that was started for it. */
  async close(): Promise<void> {
    const wire = this.#wire;
    this.#wire = undefined;
    await wire?.close();
  }

  #request(method: string, params: JsonObject | undefined, { id, meta }: Asking): JsonObject {
    const usual = this.stateless && {
      [META + "protocolVersion"]: STATELESS,
      [META + "clientInfo"]: CLIENT_INFO,
      [META + "clientCapabilities"]: {},
    };
    const all = usual || meta ? { ...params, _meta: { ...usual, ...meta } } : params;
    return { jsonrpc: "2.0", id: id ?? ++this.#lastId, method, params: all };
  }

  #headers(message: JsonObject): Sending["headers"] {
    if (!this.stateless) return this.session;
    const revision = String(metaOf(paramsOf(message))[META + "protocolVersion"] ?? STATELESS);
    return { [REVISION]: revision, ...mirroredHeaders(message, this.marks) };
  }

  async #send(message: JsonObject, asking: Asking): Promise<Exchange> {
    const { host, timeoutMs, startupMs } = this.options,
      what = asking.body ? `the frame ${asking.body}` : message.method ?? asking.verb;
    const exchange: Exchange = { message, odd: asking.odd ?? false, frames: [], heard: [] };
    // A request that is no message goes past HTTP+SSE, straight to the URL.
    const aside = this.transport === "sse" && asking.verb &&
      await openHttp({ ...this.spec as HttpSpec, start: undefined }, this.options, this);
    const wire = aside || this.#wire;
    if (!wire) throw new Broken(`the connection ended before ${what} was sent`, exchange);
    const starting = this.#fresh && asking.waitMs === undefined;
    const [waitMs, flag] = starting ? [startupMs, "startup-timeout"] : [asking.waitMs ?? timeoutMs, "timeout"];
    const timeout = new AbortController(), timer = setTimeout(() => timeout.abort(), waitMs);
    this.exchanges.push(exchange);
    try {
      const headers = { ...this.#headers(message), ...asking.headers };
      await wire.send(exchange, { ...asking, headers }, AbortSignal.any([host.signal, timeout.signal]));
    } catch (error) {
      host.signal.throwIfAborted();
      const timedOut = timeout.signal.aborted, notes = wire.notes();
      if (wire === this.#wire) await this.close();
      if (!timedOut && !(error instanceof OcarinaError)) throw error;
      if (!timedOut && failuresOf(error)[0].exit !== 1) throw this.#givenUp = error as OcarinaError;
      if (timedOut ? what !== "tools/call" : failuresOf(error)[0].cause === FLOOD) this.#silences++;
      const why = timedOut ? ` within ${formatDuration(waitMs)} (--${flag})` : `: ${(error as Error).message}`;
      throw new Broken(`${what} got no reply${why}`, exchange, notes, timedOut);
    } finally {
      clearTimeout(timer);
    }
    this.#fresh = false;
    if (exchange.reply && what !== "initialize") this.#silences = 0;
    const status = exchange.http?.status ?? 0;
    if (NOT_NOW.includes(status) || (status === 403 && !exchange.odd)) throw turnedAway(exchange, this.spec);
    return exchange;
  }
}

function turnedAway({ message, http, frames }: Exchange, spec: ServerSpec): OcarinaError {
  const login = `give a header with -H, or run: ocarina login ${(spec as HttpSpec).url}`;
  return unreachable(`${message.method ?? "a request"} got HTTP ${http!.status}`, {
    cause: `HTTP ${http!.status}`,
    notes: [
      { label: "frames", text: frames.join("\n") },
      ...noteOf("WWW-Authenticate", http!.headers.get("www-authenticate") ?? ""),
    ],
    hint: http!.status === 401 ? login : undefined,
  });
}

/** Whether the server declares a capability. */
export function declares({ capabilities }: Probe, name: string): boolean {
  return isObject(capabilities[name]);
}
