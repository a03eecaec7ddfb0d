/** A server that we start, and then reach at its URL. */
import { connect } from "node:net";
import { formatDuration } from "../../../base/duration.ts";
import { failuresOf, noteOf, unreachableError } from "../../../base/errors.ts";
import { type Child, exitText, type Program, startChild } from "../../../process/child.ts";
import type { ConnectOptions } from "../../protocol/types.ts";
import { discard, type Endpoint } from "./endpoint.ts";

const POLL_MS = 20;

function acceptsConnections(url: URL): Promise<boolean> {
  return new Promise((resolve) => {
    const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
    const socket = connect({ host: url.hostname.replace(/^\[|\]$/g, ""), port, timeout: 1000 });
    function finish(outcome: "accepted" | "failed"): void {
      socket.destroy();
      resolve(outcome === "accepted");
    }
    socket.on("connect", () => finish("accepted"));
    socket.on("error", () => finish("failed"));
    socket.on("timeout", () => finish("failed"));
  });
}

/** Asks over HTTP, because a port forwarder such as Docker's accepts connections while no server is behind it. */
export async function isDown(endpoint: Endpoint, timeoutMs = 250): Promise<boolean> {
  try {
    const response = await endpoint.fetch({ method: "OPTIONS", headers: {}, signal: AbortSignal.timeout(timeoutMs) });
    discard(response);
    return response.status === 502 || response.status === 503;
  } catch (error) {
    // Any other failure, such as a timeout or a bad certificate, comes from a server that is running.
    const [{ code, connectionRefused }] = failuresOf(error);
    return code === "stream_broke" || connectionRefused === true;
  }
}

/** Starts a server's program and waits until its URL answers. */
export async function startServer(
  program: Program,
  endpoint: Endpoint,
  { host, signal = host.signal }: ConnectOptions,
  onStderr: (bytes: Uint8Array) => void,
): Promise<Child> {
  const url = new URL(endpoint.url);
  // Otherwise a server left over from another run would be tested in place of this one.
  if (await acceptsConnections(url)) {
    throw unreachableError(`cannot start ${endpoint.server}: another program listens on ${url.host} already`, {
      code: "not_started",
      hint: "stop it, or use {{free_port}}",
    });
  }
  const timeoutMs = endpoint.spec.startupTimeoutMs || 60_000;
  const deadline = performance.now() + timeoutMs;
  const child = await startChild(program, { host, onStderr });
  let problem: string | undefined;
  child.exited.then((exit) => {
    problem ??= `${exitText(exit)} before ${url.href} answered`;
  });
  while (!problem && !signal.aborted) {
    if (await acceptsConnections(url) && !await isDown(endpoint, 2000)) return child;
    if (performance.now() > deadline) problem ??= `did not answer at ${url.href} within ${formatDuration(timeoutMs)}`;
    else await host.clock.sleep(POLL_MS, signal);
  }
  await child.stop();
  signal.throwIfAborted();
  throw unreachableError(`${endpoint.server} ${problem}`, {
    code: "not_started",
    notes: noteOf("stderr", child.stderrTail()),
  });
}
