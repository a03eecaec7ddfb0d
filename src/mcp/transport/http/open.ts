/** A transport over HTTP, with the process behind it where we start one. */
import { failuresOf, type Note, noteOf, OcarinaError, runError } from "../../../base/errors.ts";
import { isObject, tryParseJson } from "../../../base/json.ts";
import { exitText } from "../../../process/child.ts";
import type { Transport, TransportEvents } from "../transport.ts";
import type { ConnectOptions, HttpSpec } from "../../protocol/types.ts";
import { within } from "../../../base/waiting.ts";
import { Endpoint } from "./endpoint.ts";
import { SseChannel } from "./sse.ts";
import { StreamableChannel } from "./streamable.ts";

/** How long what comes by another way than the reply may trail it. */
const SETTLE_MS = 10;

/** Reaches a server by its URL, after starting it where its block says how. */
export async function openHttp(spec: HttpSpec, options: ConnectOptions, events: TransportEvents): Promise<Transport> {
  const { host, trace } = options;
  const endpoint = new Endpoint(spec, host);
  const child = spec.start &&
    await (await import("./started_server.ts")).startServer(
      spec.start,
      endpoint,
      options,
      (bytes) => events.stderr?.(bytes),
    );
  let open = true, closing: Promise<void> | undefined;
  const stderrTail = (): string => child?.stderrTail() ?? "";
  const notes = (): Note[] => [
    ...noteOf("stderr", stderrTail()),
    ...noteOf("login", endpoint.credentials?.inBrowser ? "it was not finished in the browser" : ""),
  ];
  const close = (): Promise<void> => {
    open = false;
    return closing ??= channel.close().then(() => endpoint.credentials?.settled()).then(child?.stop);
  };
  function explained(error: unknown): OcarinaError {
    const [failure] = failuresOf(error);
    return new OcarinaError([{ ...failure, notes: [...failure.notes ?? [], ...notes()] }]);
  }
  function gone(error: OcarinaError): void {
    if (open) events.closed(explained(error));
    close();
  }
  /** A connection often breaks just before we learn that the process died, which is the better explanation. */
  async function afterExit(error: OcarinaError, report: () => void): Promise<void> {
    const { code } = failuresOf(error)[0];
    if (child) {
      await (code === "stream_broke" || code === "unreachable" || code === "closed"
        ? within(child.exited, 1000)
        : settle());
    }
    if (open) report();
  }
  async function settle(): Promise<void> {
    if (child || (channel instanceof StreamableChannel && channel.listening)) await host.clock.sleep(SETTLE_MS);
  }
  child?.exited.then((exit) => gone(runError(`${endpoint.server} ${exitText(exit)}`, { code: "server_exited" })));
  const channel = new (spec.transport === "sse" ? SseChannel : StreamableChannel)(endpoint, {
    frame(text, value, request): void {
      trace?.(spec.name, "received", text);
      if (open) events.frame(text, value, request);
    },
    lost: (message, error) => afterExit(error, () => events.lost(message, explained(error))),
    closed: (error) => afterExit(error, () => gone(error)),
  });
  return {
    send(frame, message): void {
      const value = message ?? tryParseJson(frame);
      trace?.(spec.name, "sent", frame);
      if (open) channel.send(frame, isObject(value) ? value : {});
    },
    settle,
    stderrTail,
    notes,
    close,
  };
}
