/** Raw frames to and from a server: the layer below a `Session`. */
import type { Note, OcarinaError } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { openStdio } from "./stdio.ts";
import { type ConnectOptions, FREE_PORT, type ServerSpec } from "../protocol/types.ts";

/** What a transport tells its user. */
export interface TransportEvents {
  /**
   * A line of stdout, an SSE event's data or an HTTP body. `value` is its JSON, where it is JSON. Over Streamable HTTP
   * `request` is the message whose POST it answers.
   */
  frame(text: string, value: Json | undefined, request?: JsonObject): void;
  /** HTTP only: a message was refused, or its reply will not come. The connection lives on. */
  lost(message: JsonObject, error: OcarinaError): void;
  /** The server has gone. Called once at most, and not after `close`. */
  closed(error: OcarinaError): void;
  /** What a server that we started wrote to stderr, unmasked. */
  stderr?(bytes: Uint8Array): void;
}

/**
 * A connection that carries frames as they are. Over HTTP it reads them to do what the transport asks of a client:
 * headers, the session id, the GET stream, resumption, cancelling, and the fallback to HTTP+SSE.
 */
export interface Transport {
  /** Sends a frame, which has no line end. `message` is its JSON, where the caller has it. Never throws. */
  send(frame: string, message?: JsonObject): void;
  /** Resolves when what the server sent beside its last reply, on stderr or another stream, has had time to arrive. */
  settle(): Promise<void>;
  /** The last lines of stderr, masked. */
  stderrTail(): string;
  /** What may explain a missing reply. */
  notes(): Note[];
  /** Ends the connection and every process that was started for it. Never throws. */
  close(): Promise<void>;
}

/** Tells the redactor of every secret in a server's block. */
export function registerSecrets(spec: ServerSpec, { redactor }: ConnectOptions["host"]): void {
  const program = spec.transport === "stdio" ? spec : spec.start;
  if (program?.env) redactor.addNamed(program.env);
  const texts = program ? [...program.args, ...Object.values(program.env ?? {})] : [];
  if (spec.transport !== "stdio") {
    redactor.addNamed(spec.headers ?? {});
    if (spec.auth?.clientSecret) redactor.add(spec.auth.clientSecret, "the client secret");
    if (spec.auth?.privateKey) redactor.add(spec.auth.privateKey, "the private key");
    texts.push(spec.url);
  }
  for (const text of texts) redactor.addUrlPasswords(text);
}

/** A spec with one free loopback port in each place of {@link FREE_PORT}. */
export async function withFreePort<Spec extends ServerSpec>(spec: Spec): Promise<Spec> {
  const json = JSON.stringify(spec), mark = JSON.stringify(FREE_PORT).slice(1, -1);
  if (!json.includes(mark)) return spec;
  return JSON.parse(json.replaceAll(mark, String(await (await import("../../process/free_port.ts")).freePort())));
}

/** Starts or reaches a server, and sends it nothing yet. One that cannot be started is exit 3. */
export async function openTransport(
  given: ServerSpec,
  options: ConnectOptions,
  events: TransportEvents,
): Promise<Transport> {
  const spec = await withFreePort(given);
  registerSecrets(spec, options.host);
  if (spec.transport === "stdio") return await openStdio(spec, options, events);
  return await (await import("./http/open.ts")).openHttp(spec, options, events);
}
