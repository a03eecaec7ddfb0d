/** A transport over HTTP, with the process behind it where we start one. */
import {
  failuresOf,
  type Note,
  noteOf,
  OcarinaError,
  runError,
  serverTailNote,
  withNotes,
} from "../../../base/errors.ts";
import type { FailureCode } from "../../../base/failure_codes.ts";
import { isObject, objectOrEmpty, tryParseJson } from "../../../base/json.ts";
import { settlesWithin } from "../../../base/waiting.ts";
import { type ChildExit, exitText } from "../../../process/child.ts";
import type { ConnectOptions, HttpSpec, SharedStart } from "../../protocol/types.ts";
import type { Transport, TransportEvents } from "../transport.ts";
import { Endpoint, EXIT_AFTER_BREAK_MS } from "./endpoint.ts";
import { InFlight } from "./in_flight.ts";
import { SseChannel } from "./sse.ts";
import { StreamableChannel } from "./streamable.ts";

/** How long stderr and the GET stream may lag behind a reply. */
const SETTLE_MS = 10;

/** How long a reply that was sent before the server's exit may take to be read. */
const LAST_REPLY_MS = 500;

const BROKEN_CONNECTION: readonly FailureCode[] = ["stream_broke", "unreachable", "closed"];

/** Reaches a server by its URL, after starting it where its spec says how, unless it is `shared` and runs already. */
export async function openHttp(
  spec: HttpSpec,
  options: ConnectOptions,
  events: TransportEvents,
  shared?: SharedStart,
): Promise<Transport> {
  const { host, trace } = options;
  const endpoint = new Endpoint(spec, host);
  endpoint.expectsRefusal = options.http?.expectsRefusal === true;
  const launcher = spec.start && !shared ? await import("./started_server.ts") : undefined;
  const own = await launcher?.startServer(spec.start!, endpoint, options, (bytes) => events.stderr?.(bytes));
  const child = shared ?? own;
  let open = true;
  let closing: Promise<void> | undefined;
  const stderrTail = (): string => child?.stderrTail() ?? "";
  const notes = (): Note[] => [
    ...serverTailNote(stderrTail()),
    ...noteOf("login", endpoint.credentials?.inBrowser ? "it was not finished in the browser" : ""),
  ];
  function explained(error: unknown): OcarinaError {
    return new OcarinaError([withNotes(failuresOf(error)[0], ...notes())]);
  }
  async function release(): Promise<void> {
    open = false;
    shared?.leave();
    await channel.close();
    await endpoint.credentials?.settled();
  }
  async function stop(): Promise<void> {
    await release();
    if (own) await launcher!.stopServer(own, endpoint);
    events.ended?.({ exit: await own?.finalExit() });
  }
  function onServerGone(cause: OcarinaError, exit?: ChildExit): void {
    if (!open) return;
    closing = release().then(own?.stop);
    const error = explained(cause);
    events.closed(error);
    events.ended?.({ error, exit });
  }
  /** Gives the server's exit and its last stderr the time to arrive, so that a failure can show them. */
  async function awaitExplanation(error: OcarinaError): Promise<void> {
    if (!child) return;
    if (BROKEN_CONNECTION.includes(failuresOf(error)[0].code)) await settlesWithin(exitHandled!, EXIT_AFTER_BREAK_MS);
    else await host.clock.sleep(SETTLE_MS);
  }
  const exitError = (exit: ChildExit) => runError(`${endpoint.server} ${exitText(exit)}`, { code: "server_exited" });
  const inFlight = child && new InFlight();
  const exitHandled = child?.exited.then(async (exit) => {
    if (open && !inFlight!.isEmpty) await settlesWithin(inFlight!.drained(), LAST_REPLY_MS);
    onServerGone(exitError(exit), exit);
  });
  const Channel = spec.transport === "sse" ? SseChannel : StreamableChannel;
  const channel = new Channel(endpoint, {
    frame(text, value, origin): void {
      trace?.(spec.name, "received", text);
      if (open) events.frame(text, value, origin);
      if (isObject(value) && value.method === undefined) inFlight?.remove(value.id);
    },
    async lost(message, error): Promise<void> {
      inFlight?.remove(message?.id);
      await awaitExplanation(error);
      if (open) events.lost(message, explained(error));
    },
    async closed(error): Promise<void> {
      await awaitExplanation(error);
      onServerGone(error);
    },
  });
  return {
    send(frame, message, http): void {
      const value = message ?? tryParseJson(frame);
      trace?.(spec.name, "sent", frame);
      const isRequest = message?.id !== undefined && message.method !== undefined;
      if (isRequest) inFlight?.add(message.id);
      if (isRequest && !http?.expectsRefusal) endpoint.expectsRefusal = false;
      if (open) channel.send(frame, objectOrEmpty(value), http);
    },
    async settle(): Promise<void> {
      if (channel instanceof StreamableChannel) await channel.flush();
      if (child || (channel instanceof StreamableChannel && channel.listening)) await host.clock.sleep(SETTLE_MS);
    },
    getStream: () => channel instanceof StreamableChannel ? channel.getStream : undefined,
    stderrTail,
    notes,
    close(): Promise<void> {
      closing ??= stop();
      return closing;
    },
  };
}
