/** Our own stdin and stdout as a connection to the client that started us. */
import { LineReader } from "../transport/lines.ts";
import { within } from "../../base/waiting.ts";
import { Pending } from "./pending.ts";

/** How long a client that is slow to read gets for our last bytes. */
const FLUSH_MS = 10_000;

/** Both ends. Writing never blocks, and never throws. */
export interface OwnStdio {
  write(data: string | Uint8Array): void;
  /** Resolves when the client has closed either end. */
  ended: Promise<void>;
  /** Resolves when the client has taken all that was written. */
  flush(): Promise<void>;
}

/** Starts to read stdin. */
export function ownStdio(onBytes: (bytes: Uint8Array) => void): OwnStdio {
  const { stdin, stdout } = process;
  const unsent = new Pending();
  let open = true;
  return {
    write: (data) => void (open && stdout.write(data, unsent.begin())),
    ended: new Promise((resolve) => {
      stdin.on("data", onBytes).on("end", resolve).on("error", () => resolve());
      stdout.on("error", () => {
        open = false;
        resolve();
      });
    }),
    flush: async () => void (open && await within(unsent.none(), FLUSH_MS)),
  };
}

/** Splits bytes into lines, and carries on after one that is over the limit. */
export class LineSplitter {
  #reader?: LineReader;

  constructor(private readonly onLine: (line: string) => void, private readonly onTooLong: () => void) {
    this.#reader = new LineReader(onLine);
  }

  /** Takes a chunk that is much smaller than the limit. */
  push(bytes: Uint8Array): void {
    if (this.#reader?.push(bytes)) return;
    if (this.#reader) this.onTooLong();
    const feed = bytes.indexOf(10);
    this.#reader = feed < 0 ? undefined : new LineReader(this.onLine);
    this.#reader?.push(bytes.subarray(feed + 1));
  }

  /** Ends the last line. */
  flush(): void {
    this.#reader?.flush();
  }
}
