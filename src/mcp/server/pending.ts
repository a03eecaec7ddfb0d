/** Counts the work in progress that a shutdown has to wait for. */
export class Pending {
  #count = 0;
  #onIdle?: () => void;

  /** Counts one more, until the function that it returns is called. */
  begin(): () => void {
    this.#count++;
    return () => {
      this.#count--;
      if (this.#count === 0) this.#onIdle?.();
    };
  }

  /** Resolves when nothing is left. Only one caller may wait. */
  async idle(): Promise<void> {
    if (this.#count > 0) await new Promise<void>((resolve) => this.#onIdle = resolve);
  }
}
