import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Json } from "../../base/json.ts";
import type { Trace } from "./service.ts";

const STREAM_HEADERS = { "content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no" };

/** A quiet stream gets a comment this often, so that proxies keep it open. */
const KEEP_ALIVE_MS = 15_000;

/** The response to one POST: a JSON body, or an event stream once something has to go before the reply. */
export class HttpReply {
  /** Set once the response is a stream. */
  #keepAlive?: ReturnType<typeof setInterval>;

  constructor(readonly response: ServerResponse, private readonly accept: string, private readonly trace?: Trace) {}

  /** Sends a message before the reply. A client that accepts no stream does not get it. */
  readonly send = (message: Json): void => {
    if (!this.#accepts("text/event-stream")) return;
    this.#startStream();
    this.response.write(`event: message\ndata: ${this.#serialize(message)}\n\n`);
  };

  finish(status: number, reply: Json): void {
    const needsStream = status === 200 && !this.#accepts("application/json") && this.#accepts("text/event-stream");
    if (this.#keepAlive || needsStream) {
      this.send(reply);
      return this.endStream();
    }
    const body = this.#serialize(reply);
    this.respond(status, { "content-type": "application/json", "content-length": Buffer.byteLength(body) }, body);
  }

  respond(status: number, headers?: OutgoingHttpHeaders, body?: string): void {
    this.response.writeHead(status, headers).end(body);
  }

  /** A request that was cancelled has no reply, and ends with this alone. */
  endStream(): void {
    this.#startStream();
    clearInterval(this.#keepAlive);
    this.response.end();
  }

  #accepts(type: string): boolean {
    return this.accept.includes("*") || this.accept.toLowerCase().includes(type);
  }

  #startStream(): void {
    if (this.#keepAlive) return;
    this.response.writeHead(200, STREAM_HEADERS);
    this.#keepAlive = setInterval(() => this.response.write(":\n\n"), KEEP_ALIVE_MS);
  }

  #serialize(message: Json): string {
    const frame = JSON.stringify(message);
    this.trace?.("sent", frame);
    return frame;
  }
}
