/** What a stop has to wait for. */

/** A count of work in progress. */
export class Pending {
  #count = 0;
  #wake?: () => void;

  /** Counts one more, until what it returns is called. */
  begin(): () => void {
    this.#count++;
    return this.#end;
  }

  readonly #end = (): void => {
    if (--this.#count === 0) this.#wake?.();
  };

  /** Resolves when none is left. For one waiter. */
  async none(): Promise<void> {
    if (this.#count > 0) await new Promise<void>((resolve) => this.#wake = resolve);
  }
}
