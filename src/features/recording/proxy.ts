/** Stands between a client on our stdio and its server, and shows their messages to a `Traffic`. */
import { EXIT, messageOf, OcarinaError, runError, unreachableError } from "../../base/errors.ts";
import { isObject, type Json, tryParseJson } from "../../base/json.ts";
import { settlesWithin, unlessAborted } from "../../base/waiting.ts";
import { ERROR_CODE, isReplyTo } from "../../mcp/protocol/messages.ts";
import type { ConnectOptions, HttpSpec, ServerSpec, StdioSpec } from "../../mcp/protocol/types.ts";
import { LineSplitter, ownStdio } from "../../mcp/server/own_stdio.ts";
import { errorReply } from "../../mcp/server/service.ts";
import { openTransport } from "../../mcp/transport/open.ts";
import { registerSecrets } from "../../mcp/transport/transport.ts";
import { exitText, startChild } from "../../process/child.ts";
import type { Host } from "../../process/host.ts";
import type { Traffic } from "./traffic.ts";

/** How long we wait for replies once the client has closed our stdin. */
const LAST_REPLIES_MS = 60_000;

/** A server that outlives its input is stopped once it has been quiet for this long. */
const QUIET_MS = 500;

/** The server's side of the proxy. */
interface Upstream {
  write(bytes: Uint8Array): void;
  endInput(): void;
  /** Resolves when the server has gone, with an error where it failed. */
  ended: Promise<OcarinaError | undefined>;
  stop(): Promise<unknown>;
}

type WriteToClient = (data: string | Uint8Array) => void;
type ProxyOptions = ConnectOptions & { traffic: Traffic };

/** No message may end the session that is being recorded, however deep it nests. */
function warnOnError(host: Host, record: () => void): void {
  try {
    record();
  } catch (error) {
    host.warn(`a message is not recorded: ${messageOf(error)}`);
  }
}

function splitLines(host: Host, onLine: (line: string) => void): LineSplitter {
  const onTooLong = (): void => host.warn("a line is over the limit for a message, and is not recorded");
  return new LineSplitter((line) => warnOnError(host, () => onLine(line)), onTooLong);
}

/** Bytes pass as they come. A reply is recorded before its last bytes go on, so a kill cannot lose what a client saw. */
async function stdioUpstream(spec: StdioSpec, toClient: WriteToClient, options: ProxyOptions): Promise<Upstream> {
  const { host, trace, traffic } = options;
  let hasAnswered = false;
  const clientLines = splitLines(host, (line) => {
    trace?.(spec.name, "sent", line);
    traffic.fromClient(tryParseJson(line));
  });
  const serverLines = splitLines(host, (line) => {
    trace?.(spec.name, "received", line);
    const value = tryParseJson(line);
    hasAnswered ||= typeof value === "object";
    traffic.fromServer(line, value);
  });
  const stderrLines = splitLines(host, (line) => host.stderr.write(`${line}\n`));
  registerSecrets(spec, host);
  function onStdout(bytes: Uint8Array): void {
    serverLines.push(bytes);
    toClient(bytes);
  }
  function onStderr(bytes: Uint8Array): void {
    traffic.inbox.stderr(bytes);
    stderrLines.push(bytes);
  }
  const child = await startChild(spec, { host, stdin: true, onStdout, onStderr });
  return {
    write(bytes): void {
      child.write(bytes);
      clientLines.push(bytes);
    },
    endInput(): void {
      clientLines.flush();
      child.endInput();
    },
    ended: child.exited.then((exit) => {
      serverLines.flush();
      stderrLines.flush();
      traffic.inbox.ended({ exit });
      if (exit.code === 0 && traffic.openRequests.all().length === 0) return undefined;
      const message = `the server ${exitText(exit)}`;
      return hasAnswered ? runError(message) : unreachableError(`${message} while starting`);
    }),
    // What it wrote last is still in the pipe when it ends.
    stop: () => child.stop().then(() => settlesWithin(child.exited, QUIET_MS)),
  };
}

/** Each line becomes a POST, and each message that comes back becomes a line. */
async function httpUpstream(spec: HttpSpec, toClient: WriteToClient, options: ProxyOptions): Promise<Upstream> {
  const { host, traffic } = options;
  const ended = Promise.withResolvers<OcarinaError>();
  let hasAnswered = false;
  /** What the client sends right after `initialize` is queued, because it needs the session that the reply brings. */
  let initializing: { id: Json; queue: string[] } | undefined;
  function send(line: string): void {
    const value = tryParseJson(line);
    if (initializing) initializing.queue.push(line);
    else if (Array.isArray(value)) value.forEach((item) => send(JSON.stringify(item)));
    else {
      if (isObject(value) && value.method === "initialize") initializing = { id: value.id ?? null, queue: [] };
      transport.send(line, isObject(value) ? value : undefined);
    }
  }
  function sendQueued(queue: string[]): void {
    initializing = undefined;
    queue.forEach(send);
  }
  const transport = await openTransport(spec, options, {
    frame(text, value, origin): void {
      hasAnswered = true;
      warnOnError(host, () => traffic.fromServer(text, value, origin));
      // In JSON a line break can only be white space.
      toClient(`${text.replace(/[\r\n]/g, " ")}\n`);
      if (initializing && isReplyTo(value, initializing.id)) sendQueued(initializing.queue);
    },
    lost({ id, method }, error): void {
      if (id === undefined || method === undefined) return host.warn(error.message);
      traffic.drop(id);
      const reply = errorReply(id, { code: ERROR_CODE.internal, message: host.redactor.mask(error.message) });
      toClient(`${JSON.stringify(reply)}\n`);
      const [failure] = error.failures;
      // A client that probes with server/discover may still go on to initialize.
      const isUnreachable = !hasAnswered && method !== "server/discover";
      if (isUnreachable) return ended.resolve(new OcarinaError([{ ...failure, exit: EXIT.unreachable }]));
      if (failure.code === "session_lost") return ended.resolve(error);
      host.warn(error.message);
      if (initializing?.id === id) sendQueued(initializing.queue);
    },
    closed: ended.resolve,
    ended: (end) => traffic.inbox.ended(end),
  });
  const lines = splitLines(host, (line) => {
    // It is passed on first, in case it cannot be recorded. Its reply comes later in any case.
    send(line);
    traffic.fromClient(tryParseJson(line));
  });
  const endInput = (): void => lines.flush();
  return { write: (bytes) => lines.push(bytes), endInput, ended: ended.promise, stop: transport.close };
}

/** Passes traffic on until either side ends, or a signal comes. Throws where the server failed. */
export async function proxy(spec: ServerSpec, options: ProxyOptions): Promise<void> {
  const { signal, clock } = options.host;
  const { openRequests } = options.traffic;
  let lastActivity = 0;
  const toClient: WriteToClient = (data) => {
    stdio.write(data);
    lastActivity = clock.now();
  };
  const upstream = spec.transport === "stdio"
    ? await stdioUpstream(spec, toClient, options)
    : await httpUpstream(spec, toClient, options);
  const stdio = ownStdio(upstream.write);
  const clientDone = stdio.ended.then(async () => {
    upstream.endInput();
    lastActivity = clock.now();
    const deadline = lastActivity + LAST_REPLIES_MS;
    const quietMs = spec.transport === "stdio" ? QUIET_MS : 0;
    const isActive = (): boolean => openRequests.all().length > 0 || clock.now() < lastActivity + quietMs;
    while (clock.now() < deadline && isActive()) await clock.sleep(10);
  });
  const error = await unlessAborted(Promise.race([upstream.ended, clientDone]), signal).catch(() => undefined);
  await upstream.stop();
  await stdio.flush();
  if (error) throw error;
}
