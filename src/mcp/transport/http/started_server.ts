/** A server that we start, and then reach at its URL. */
import { connect } from "node:net";
import { formatDuration } from "../../../base/duration.ts";
import { noteOf, unreachableError } from "../../../base/errors.ts";
import { type Child, exitText, type Program, startChild } from "../../../process/child.ts";
import type { ConnectOptions } from "../../protocol/types.ts";
import { discard, type Endpoint } from "./endpoint.ts";

const POLL_MS = 20;

function listens(url: URL): Promise<boolean> {
  return new Promise((resolve) => {
    const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
    const socket = connect({ host: url.hostname.replace(/^\[|\]$/g, ""), port, timeout: 1000 });
    const end = (open: boolean) => (): void => {
      socket.destroy();
      resolve(open);
    };
    socket.on("connect", end(true)).on("error", end(false)).on("timeout", end(false));
  });
}

/** A port forwarder, such as Docker's, takes connections before the server behind it does. */
async function answers(endpoint: Endpoint): Promise<boolean> {
  const request = { method: "OPTIONS", headers: {}, signal: AbortSignal.timeout(2000) } as const;
  try {
    const response = await endpoint.fetch(request);
    discard(response);
    return response.status !== 502 && response.status !== 503;
  } catch (error) {
    // Any other failure, such as a certificate's, will not pass with time: the first request shows it.
    return !/closed the connection|connection refused/.test((error as Error).message);
  }
}

/** Starts a server's program and waits until its URL answers. */
export async function startServer(
  program: Program,
  endpoint: Endpoint,
  { host, signal = host.signal }: ConnectOptions,
  onStderr: (bytes: Uint8Array) => void,
): Promise<Child> {
  const url = new URL(endpoint.url), timeoutMs = endpoint.spec.startupTimeoutMs || 60_000;
  // Otherwise a server left over from another run would be tested in place of this one.
  if (await listens(url)) {
    throw unreachableError(`cannot start ${endpoint.server}: another program listens on ${url.host} already`, {
      code: "not_started",
      hint: "stop it, or use {{free_port}}",
    });
  }
  const deadline = performance.now() + timeoutMs;
  const child = await startChild(program, { host, onStderr });
  let fault: string | undefined;
  child.exited.then((exit) => fault ??= `${exitText(exit)} before ${url.href} answered`);
  while (!fault && !signal.aborted) {
    if (await listens(url) && await answers(endpoint)) return child;
    if (performance.now() > deadline) fault ??= `did not answer at ${url.href} within ${formatDuration(timeoutMs)}`;
    else await host.clock.sleep(POLL_MS, signal);
  }
  await child.stop();
  signal.throwIfAborted();
  throw unreachableError(`${endpoint.server} ${fault}`, {
    code: "not_started",
    notes: noteOf("stderr", child.stderrTail()),
  });
}
