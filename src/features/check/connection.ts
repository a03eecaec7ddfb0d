/** The connection to a server under test: bounds each wait, and says what it means where no usable answer comes. */
import { formatDuration } from "../../base/duration.ts";
import { failuresOf, noteOf, OcarinaError, unreachableError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { loginCommand } from "../../mcp/oauth/credentials.ts";
import type { ConnectOptions, HttpSpec, ServerSpec } from "../../mcp/protocol/types.ts";
import { openChannel } from "./channel_wire.ts";
import { Broken, type Exchange, type Transcript } from "./exchange.ts";
import { FLOOD } from "./flood.ts";
import { openHttp } from "./http_wire.ts";
import type { Sending, Wire } from "./wire.ts";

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

/** How to send one message, and how to take its answer. */
export interface Delivery extends Sending {
  /** See {@link Exchange.odd}. */
  odd?: boolean;
  /** In place of the usual wait. */
  waitMs?: number;
}

/** One wire at a time to a server. A wire that hangs or dies is closed. */
export class Connection {
  /** Why the server is not tried again. It is exit 3, for each check from then on. */
  givenUp?: OcarinaError;
  #wire?: Wire;
  #fresh = true;
  #silences = 0;

  constructor(
    private readonly spec: ServerSpec,
    private readonly options: ProbeOptions,
    private readonly transcript: Transcript,
  ) {}

  /** Whether there is a wire that takes messages. */
  get alive(): boolean {
    return this.#wire?.alive ?? false;
  }

  /** Ends the wire, and opens one on which nothing has been sent. */
  async open(): Promise<void> {
    await this.close();
    const { spec, options, transcript } = this;
    this.#wire =
      await (spec.transport === "http" ? openHttp(spec, options, transcript) : openChannel(spec, options, transcript));
    this.#fresh = true;
  }

  /** Ends the wire, and every process that was started for it. */
  async close(): Promise<void> {
    const wire = this.#wire;
    this.#wire = undefined;
    await wire?.close();
  }

  /** Sends a message, and gives whatever answered it. Throws {@link Broken} where nothing did. */
  async send(message: JsonObject, delivery: Delivery): Promise<Exchange> {
    const { spec, options, transcript } = this, { host, timeoutMs, startupMs } = options;
    const what = delivery.body ? `the frame ${delivery.body}` : message.method ?? delivery.verb;
    const exchange: Exchange = { message, odd: delivery.odd ?? false, frames: [], heard: [] };
    // A request that is no message goes past HTTP+SSE, straight to the URL.
    const aside = spec.transport === "sse" && delivery.verb &&
      await openHttp({ ...spec, start: undefined }, options, transcript);
    const wire = aside || this.#wire;
    if (!wire) throw new Broken(`the connection ended before ${what} was sent`, exchange);
    const starting = this.#fresh && delivery.waitMs === undefined;
    const [waitMs, flag] = starting ? [startupMs, "startup-timeout"] : [delivery.waitMs ?? timeoutMs, "timeout"];
    const timeout = new AbortController(), timer = setTimeout(() => timeout.abort(), waitMs);
    transcript.exchanges.push(exchange);
    try {
      await wire.send(exchange, delivery, AbortSignal.any([host.signal, timeout.signal]));
    } catch (error) {
      host.signal.throwIfAborted();
      const timedOut = timeout.signal.aborted, notes = wire.notes();
      if (wire === this.#wire) await this.close();
      if (!timedOut && !(error instanceof OcarinaError)) throw error;
      const [{ exit, code, message: said }] = failuresOf(error);
      // A stranger may be sent on to a login page elsewhere, which says nothing of our own requests.
      if (!timedOut && exit !== 1 && !delivery.stranger) throw this.givenUp = error as OcarinaError;
      if ((timedOut ? what !== "tools/call" : code === FLOOD) && ++this.#silences >= MOST_SILENCES) {
        this.givenUp ??= unreachableError(`the server left ${MOST_SILENCES} requests in a row unanswered`);
      }
      const why = timedOut ? ` within ${formatDuration(waitMs)} (--${flag})` : `: ${said}`;
      throw new Broken(`${what} got no reply${why}`, exchange, notes, timedOut);
    } finally {
      clearTimeout(timer);
    }
    this.#fresh = false;
    if (exchange.reply && what !== "initialize") this.#silences = 0;
    const status = delivery.stranger ? 0 : exchange.http?.status ?? 0;
    if (NOT_NOW.includes(status) || (status === 403 && !exchange.odd)) throw turnedAway(exchange, spec as HttpSpec);
    return exchange;
  }
}

function turnedAway({ message, http, frames }: Exchange, { url }: HttpSpec): OcarinaError {
  return unreachableError(`${message.method ?? "a request"} got HTTP ${http!.status}`, {
    code: "http_status",
    httpStatus: http!.status,
    notes: [
      { label: "frames", text: frames.join("\n") },
      ...noteOf("WWW-Authenticate", http!.headers.get("www-authenticate") ?? ""),
    ],
    hint: http!.status === 401 ? `give a header with -H, or run: ${loginCommand(url)}` : undefined,
  });
}
