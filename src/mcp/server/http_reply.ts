/** The response to one POST: a JSON body, or an event stream once something has to go before the reply. */
import type { ServerResponse } from "node:http";
import type { Json } from "../../base/json.ts";
import type { Trace } from "./service.ts";

const STREAM = { "content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no" };

/** A quiet stream gets a comment this often, so that proxies keep it open. */
const KEEP_ALIVE_MS = 15_000;

/** Writes messages to a response. Writing to a client that has gone does nothing. */
export class HttpReply {
  #keepAlive?: ReturnType<typeof setInterval>;

  constructor(readonly response: ServerResponse, private readonly accept: string, private readonly trace?: Trace) {}

  get #mayStream(): boolean {
    return /text\/event-stream|\*/i.test(this.accept);
  }

  /** Sends a message before the reply. A client that takes no stream does not get it. */
  readonly send = (message: Json): void => {
    if (!this.#mayStream) return;
    this.#stream();
    this.response.write(`event: message\ndata: ${this.#frame(message)}\n\n`);
  };

  /** Ends with the reply. */
  finish(status: number, reply: Json): void {
    const wantsStream = status === 200 && this.#mayStream && !/application\/json|\*/i.test(this.accept);
    if (!this.#keepAlive && !wantsStream) {
      const body = this.#frame(reply);
      const headers = { "content-type": "application/json", "content-length": Buffer.byteLength(body) };
      return void this.response.writeHead(status, headers).end(body);
    }
    this.send(reply);
    this.abandon();
  }

  /** Ends a request that was cancelled, and so has no reply. */
  abandon(): void {
    this.#stream();
    clearInterval(this.#keepAlive);
    this.response.end();
  }

  #stream(): void {
    if (this.#keepAlive) return;
    this.response.writeHead(200, STREAM);
    this.#keepAlive = setInterval(() => this.response.write(":\n\n"), KEEP_ALIVE_MS);
  }

  #frame(message: Json): string {
    const frame = JSON.stringify(message);
    this.trace?.("sent", frame);
    return frame;
  }
}
