/** Lets some calls run at once, with a bounded queue behind them. */
import { runError } from "../../base/errors.ts";
import { unlessAborted } from "../../base/waiting.ts";

/** First come, first served. */
export class Turns {
  #running = 0;
  readonly #waiting = new Set<() => void>();

  constructor(private readonly mostRunning: number, private readonly mostWaiting: number) {}

  /** Takes a turn: at once where it gives `undefined`. Fails where the queue is full, or `signal` aborts first. */
  take(signal: AbortSignal): Promise<void> | undefined {
    if (this.#running < this.mostRunning) return void this.#running++;
    if (this.#waiting.size >= this.mostWaiting) {
      throw runError(`the server is busy (${this.#running} running, ${this.#waiting.size} waiting); try again later`);
    }
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#waiting.add(resolve);
    return unlessAborted(promise, signal).catch((error) => {
      // The turn may have come between the abort and now.
      if (!this.#waiting.delete(resolve)) this.give();
      throw error;
    });
  }

  /** Ends a turn. */
  give(): void {
    const [next] = this.#waiting;
    if (this.#waiting.delete(next)) next();
    else this.#running--;
  }
}
