/** What a stop has to wait for. */

/** A count of work in progress. */
export class Pending {
  #count = 0;
  #wake?: () => void;

  /** Counts a promise, which must not reject, until it resolves. */
  add(work: Promise<unknown>): void {
    this.#count++;
    work.then(() => --this.#count === 0 && this.#wake?.());
  }

  /** Resolves when none is left. For one waiter. */
  async none(): Promise<void> {
    if (this.#count > 0) await new Promise<void>((resolve) => this.#wake = resolve);
  }
}
