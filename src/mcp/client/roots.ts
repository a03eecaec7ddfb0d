/** Up to 2025-11-25 a server may ask for roots once and keep them, so it must be told when a call brings others. */
import type { JsonObject } from "../../base/json.ts";
import { within } from "../../base/waiting.ts";

/** How long a server has to ask again, and then to take the answer in: nothing tells us that it has. */
const ASK_MS = 1000, TAKE_MS = 50;

/** The roots that a server was last given. */
export class Roots {
  #given?: string;
  #announced?: { roots: JsonObject; asked(): void };
  #listens = true;

  /** Whether the server has ever asked. */
  get wanted(): boolean {
    return this.#given !== undefined;
  }

  /** The answer to `roots/list`: what was just announced, else the asking call's own. */
  give(ofCall: JsonObject): JsonObject {
    const roots = this.#announced?.roots ?? ofCall;
    this.#announced?.asked();
    this.#given = JSON.stringify(roots);
    return roots;
  }

  /** Where the server has other roots, calls `notify` and waits for it to fetch these. */
  async announce(roots: JsonObject, notify: () => void): Promise<void> {
    if (JSON.stringify(roots) === this.#given) return;
    notify();
    if (!this.#listens) return;
    this.#listens = await within(new Promise<void>((asked) => this.#announced = { roots, asked }), ASK_MS);
    this.#announced = undefined;
    if (this.#listens) await new Promise((resolve) => setTimeout(resolve, TAKE_MS));
  }
}
