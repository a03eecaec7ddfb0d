/** Lets a limited number of jobs run at once. The others wait in a bounded queue, in the order of their arrival. */
import { runError } from "./errors.ts";
import { unlessAborted } from "./waiting.ts";

export class WorkQueue {
  #running = 0;
  readonly #waiting = new Set<() => void>();

  constructor(private readonly maxRunning: number, private readonly maxWaiting = Infinity) {}

  /** Throws if the queue is full, or if `signal` aborts before `work` has begun. */
  async run<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    if (this.#running < this.maxRunning) this.#running++;
    else await this.#waitForSlot(signal);
    try {
      return await work();
    } finally {
      this.#releaseSlot();
    }
  }

  #waitForSlot(signal: AbortSignal): Promise<void> {
    if (this.#waiting.size >= this.maxWaiting) {
      throw runError(`the server is busy (${this.#running} running, ${this.#waiting.size} waiting); try again later`);
    }
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#waiting.add(resolve);
    return unlessAborted(promise, signal).catch((error) => {
      // This job may have been given a slot between the abort and now.
      if (!this.#waiting.delete(resolve)) this.#releaseSlot();
      throw error;
    });
  }

  #releaseSlot(): void {
    const [startNext] = this.#waiting;
    if (this.#waiting.delete(startNext)) startNext();
    else this.#running--;
  }
}
