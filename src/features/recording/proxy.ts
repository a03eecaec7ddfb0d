/** Stands between a client on our stdio and its server, and shows the traffic to a recorder. */
import { failuresOf, messageOf, OcarinaError, runError, unreachableError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import { exitText, startChild } from "../../process/child.ts";
import { LineSplitter, type OwnStdio, ownStdio } from "../../mcp/server/own_stdio.ts";
import { errorReply, FAULT } from "../../mcp/server/service.ts";
import { isReplyTo } from "../../mcp/protocol/messages.ts";
import { openTransport } from "../../mcp/transport/open.ts";
import { registerSecrets } from "../../mcp/transport/transport.ts";
import type { ConnectOptions, HttpSpec, ServerSpec, StdioSpec } from "../../mcp/protocol/types.ts";
import { unlessAborted, within } from "../../base/waiting.ts";
import type { Traffic } from "./traffic.ts";

/** How long replies are waited for once the client has closed our stdin. */
const LAST_REPLIES_MS = 60_000;

/** A server that outlives its input is stopped once it has been quiet for this long. */
const QUIET_MS = 500;

/** The server's end. */
interface Upstream {
  /** Takes the client's bytes. */
  write(bytes: Uint8Array): void;
  endInput(): void;
  /** Resolves when the server has gone, with the failure where that was one. */
  gone: Promise<OcarinaError | undefined>;
  stop(): Promise<unknown>;
}

type ToClient = OwnStdio["write"];

/** No line may end the session that is being recorded, however long it is or however deep it nests. */
function linesTo(onLine: (line: string) => void, { host }: ConnectOptions): LineSplitter {
  function guarded(line: string): void {
    try {
      onLine(line);
    } catch (error) {
      host.warn(`a message is not recorded: ${messageOf(error)}`);
    }
  }
  return new LineSplitter(guarded, () => host.warn("a line is over the limit for a message, and is not recorded"));
}

/** Bytes pass as they come. A reply is recorded before its last bytes go on, so a kill cannot lose what a client saw. */
async function overStdio(
  spec: StdioSpec,
  traffic: Traffic,
  toClient: ToClient,
  options: ConnectOptions,
): Promise<Upstream> {
  const { host, trace } = options;
  let spoke = false;
  const requests = linesTo((line) => {
    trace?.(spec.name, "sent", line);
    traffic.fromClient(tryParseJson(line));
  }, options);
  const replies = linesTo((line) => {
    trace?.(spec.name, "received", line);
    const value = tryParseJson(line);
    spoke ||= typeof value === "object";
    traffic.fromServer(value);
  }, options);
  const log = linesTo((line) => host.stderr.write(`${host.redactor.mask(line)}\n`), options);
  registerSecrets(spec, host);
  const child = await startChild(spec, {
    host,
    stdin: true,
    onStdout(bytes): void {
      replies.push(bytes);
      toClient(bytes);
    },
    onStderr: (bytes) => log.push(bytes),
  });
  return {
    write(bytes): void {
      child.write(bytes);
      requests.push(bytes);
    },
    endInput(): void {
      requests.flush();
      child.endInput();
    },
    gone: child.exited.then((exit) => {
      replies.flush();
      log.flush();
      if (!spoke) {
        return exit.code === 0 && !traffic.busy
          ? undefined
          : unreachableError(`the server ${exitText(exit)} while starting`);
      }
      return exit.code === 0 && !traffic.busy ? undefined : runError(`the server ${exitText(exit)}`);
    }),
    // What it wrote last is still in the pipe when it ends.
    stop: () => child.stop().then(() => within(child.exited, QUIET_MS)),
  };
}

/** Each line becomes a POST, and each message that comes back a line. */
async function overHttp(
  spec: HttpSpec,
  traffic: Traffic,
  toClient: ToClient,
  options: ConnectOptions,
): Promise<Upstream> {
  const { promise: gone, resolve: leave } = Promise.withResolvers<OcarinaError>();
  let spoke = false;
  /** What the client sends right behind `initialize` needs the session that its reply brings. */
  let opening: { id: Json; held: string[] } | undefined;
  function opened(id: (each: Json) => boolean): void {
    if (!opening || !id(opening.id)) return;
    const { held } = opening;
    opening = undefined;
    held.forEach(send);
  }
  function send(line: string): void {
    if (opening) return void opening.held.push(line);
    const value = tryParseJson(line);
    if (Array.isArray(value)) return value.forEach((each) => send(JSON.stringify(each)));
    if (isObject(value) && value.method === "initialize") opening = { id: value.id ?? null, held: [] };
    transport.send(line, isObject(value) ? value : undefined);
  }
  const transport = await openTransport(spec, options, {
    frame(text, value, origin): void {
      spoke = true;
      traffic.fromServer(value, origin);
      // In JSON a line end can only be white space.
      toClient(`${text.replace(/[\r\n]/g, " ")}\n`);
      opened((id) => isReplyTo(value, id));
    },
    lost({ id, method }: JsonObject, error): void {
      const message = options.host.redactor.mask(messageOf(error));
      if (id === undefined || method === undefined) return options.host.warn(message);
      traffic.drop(id);
      toClient(`${JSON.stringify(errorReply(id, { code: FAULT.internal, message }))}\n`);
      const [failure] = failuresOf(error);
      // A client that probes with server/discover may still go on to initialize.
      if (!spoke && method !== "server/discover") return leave(new OcarinaError([{ ...failure, exit: 3 }]));
      if (failure.code === "session_lost") return leave(error);
      options.host.warn(message);
      opened((each) => each === id);
    },
    closed: leave,
  });
  const requests = linesTo((line) => {
    traffic.fromClient(tryParseJson(line));
    send(line);
  }, options);
  return { write: (bytes) => requests.push(bytes), endInput: () => requests.flush(), gone, stop: transport.close };
}

/** Passes traffic on until either side ends, or a signal comes. Throws where the server failed. */
export async function proxy(spec: ServerSpec, traffic: Traffic, options: ConnectOptions): Promise<void> {
  const { signal, clock } = options.host;
  let heardAt = 0;
  const toClient: ToClient = (data) => {
    stdio.write(data);
    heardAt = clock.now();
  };
  const upstream =
    await (spec.transport === "stdio"
      ? overStdio(spec, traffic, toClient, options)
      : overHttp(spec, traffic, toClient, options));
  const stdio = ownStdio(upstream.write);
  const clientDone = stdio.ended.then(async () => {
    upstream.endInput();
    const until = (heardAt = clock.now()) + LAST_REPLIES_MS, quietMs = spec.transport === "stdio" ? QUIET_MS : 0;
    while (clock.now() < until && (traffic.busy || clock.now() < heardAt + quietMs)) await clock.sleep(10);
    return undefined;
  });
  const failure = await unlessAborted(Promise.race([upstream.gone, clientDone]), signal).catch(() => undefined);
  await upstream.stop();
  await stdio.flush();
  if (failure) throw failure;
}
