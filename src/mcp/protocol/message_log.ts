/** One ordered log of all that a connection received, during calls and between them. */
import type { OcarinaError } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { unlessAborted } from "../../base/waiting.ts";
import type { ChildExit } from "../../process/child.ts";
import { MAX_MESSAGE_BYTES } from "../transport/lines.ts";

export interface ConnectionEnd {
  /** Why the server has gone. It is absent where we closed the connection. */
  error?: OcarinaError;
  /** How the server's process ended, where we started it. */
  exit?: ChildExit;
}

/**
 * Something that arrived. Its texts are unmasked. `requestId` is the request that `OpenRequests.match` gave it to.
 * A reply's body is not logged, since it may be huge and its call already has it.
 */
export type LogEvent =
  | { kind: "reply"; requestId?: Json }
  | { kind: "notification" | "question"; requestId?: Json; message: JsonObject }
  | { kind: "invalid"; requestId?: Json; text: string }
  | { kind: "stderr"; bytes: Uint8Array }
  | { kind: "end"; end: ConnectionEnd };

export interface LogEntry {
  /** Counts from 0, without gaps. */
  readonly sequence: number;
  readonly event: LogEvent;
  /** The approximate size of the event in bytes. */
  readonly size: number;
}

export interface LogReader {
  /** The entries since the last read, and how many before them were dropped unread. */
  read(): { entries: LogEntry[]; dropped: number };
  /** Resolves when there is something to read, or the log has ended. Throws the signal's reason on an abort. */
  wait(signal?: AbortSignal): Promise<void>;
  /** Lets the log drop what this reader has not read. */
  close(): void;
}

/** What a log keeps while nobody reads it. It is little, because `load` has thousands of sessions. */
const MAX_RECENT_ENTRIES = 32;
const MAX_RECENT_SIZE = 16 * 1024;

/** What a log keeps for a reader that is behind. */
const MAX_UNREAD_ENTRIES = 1_000_000;
const MAX_UNREAD_SIZE = MAX_MESSAGE_BYTES;

/**
 * A log begins with its connection, and its last entry is the connection's end. It drops its oldest entries as it
 * grows. Whoever will need entries later opens a reader first: the log then keeps them until they are read, and
 * past a much higher limit the reader learns how many it lost.
 */
export class MessageLog {
  /** The sequence number that the next entry will have. */
  position = 0;
  /** How the connection ended, once it has. This is never dropped. */
  end?: ConnectionEnd;
  readonly #entries: LogEntry[] = [];
  readonly #cursors = new Set<{ position: number }>();
  #oldest = 0;
  #size = 0;
  #arrival?: PromiseWithResolvers<void>;

  append(event: LogEvent, size: number): void {
    if (this.end) return;
    if (event.kind === "end") this.end = event.end;
    const sequence = this.position++;
    this.#entries.push({ sequence, event, size });
    this.#size += size;
    this.#trim();
    this.#arrival?.resolve();
    this.#arrival = undefined;
  }

  /** Begins to read at a position: by default, with the next entry that arrives. */
  openReader(position = this.position): LogReader {
    const cursor = { position };
    this.#cursors.add(cursor);
    return {
      read: () => {
        const dropped = Math.max(0, this.#oldest - cursor.position);
        const entries = this.#entries.slice(cursor.position + dropped - this.#oldest);
        cursor.position = Math.max(cursor.position, this.position);
        this.#trim();
        return { entries, dropped };
      },
      wait: async (signal) => {
        while (cursor.position >= this.position && !this.end) {
          this.#arrival ??= Promise.withResolvers();
          await unlessAborted(this.#arrival.promise, signal);
        }
      },
      close: () => {
        this.#cursors.delete(cursor);
        this.#trim();
      },
    };
  }

  #trim(): void {
    while (this.#exceeds(MAX_RECENT_ENTRIES, MAX_RECENT_SIZE)) {
      const isUnread = this.#cursors.size > 0 && [...this.#cursors].some(({ position }) => position <= this.#oldest);
      if (isUnread && !this.#exceeds(MAX_UNREAD_ENTRIES, MAX_UNREAD_SIZE)) return;
      this.#size -= this.#entries.shift()!.size;
      this.#oldest++;
    }
  }

  #exceeds(maxEntries: number, maxSize: number): boolean {
    return this.#entries.length > maxEntries || this.#size > maxSize;
  }
}
