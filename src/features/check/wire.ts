/** A connection that sends what it is told to, right or wrong, and keeps all that comes back. */
import type { Note } from "../../base/errors.ts";
import type { Exchange } from "./exchange.ts";

/** How a server is reached. `sse` is the HTTP+SSE transport of 2024-11-05. */
export type TransportName = "stdio" | "http" | "sse";

/** How one message is sent. */
export interface Sending {
  /** In place of the message's JSON. */
  body?: string;
  /** An HTTP request without a body, in place of a POST. */
  verb?: "GET" | "DELETE";
  /** HTTP headers in lower case, over the usual ones and the user's. `undefined` leaves one out. */
  headers?: Record<string, string | undefined>;
  /** Another URL than the server's own, on its origin. */
  url?: string;
  /** Goes without the user's `Authorization`, and any status is an answer. */
  stranger?: boolean;
  /** Ends the wait before any reply. */
  until?(exchange: Exchange): boolean;
}

/** One connection. */
export interface Wire {
  /** False once the server has gone. */
  readonly alive: boolean;
  /** Fills the exchange. Throws an `OcarinaError` where the server went away. `signal` ends the wait. */
  send(exchange: Exchange, sending: Sending, signal: AbortSignal): Promise<void>;
  /** What may explain a missing reply. */
  notes(): Note[];
  /** Never throws. */
  close(): Promise<void>;
}
