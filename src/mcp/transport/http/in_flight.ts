/** The requests to a started server that have no outcome yet. We may hear of its exit before we have read its last reply. */
import type { Json } from "../../../base/json.ts";

export class InFlight {
  readonly #ids = new Set<Json | undefined>();
  #onDrained?: () => void;

  add(id: Json | undefined): void {
    this.#ids.add(id);
  }

  /** The request got its reply, or has lost its connection. */
  remove(id: Json | undefined): void {
    this.#ids.delete(id);
    if (this.#ids.size === 0) this.#onDrained?.();
  }

  get isEmpty(): boolean {
    return this.#ids.size === 0;
  }

  /** For one waiter, while some request is in flight. */
  drained(): Promise<void> {
    return new Promise((resolve) => this.#onDrained = resolve);
  }
}
