import type { Redactor } from "../secrets/redactor.ts";
import { truncate } from "../base/text.ts";

const KEPT_BYTES = 64 * 1024;
const SHOWN_LINES = 20;
const SHOWN_COLUMNS = 500;

/** Keeps the last bytes of a stream that may never end, and shows its last lines. */
export class Tail {
  #chunks: Uint8Array[] = [];
  #size = 0;
  #dropped = false;

  /** Adds bytes, which must not change afterwards. */
  push(bytes: Uint8Array): void {
    this.#chunks.push(bytes);
    this.#size += bytes.length;
    if (this.#size < 4 * KEPT_BYTES) return;
    this.#chunks = [Buffer.from(Buffer.concat(this.#chunks).subarray(-2 * KEPT_BYTES))];
    this.#size = 2 * KEPT_BYTES;
    this.#dropped = true;
  }

  /** The last lines, masked before they are cut. */
  text(redactor: Redactor): string {
    if (this.#size === 0) return "";
    let text = redactor.mask(Buffer.concat(this.#chunks).toString());
    // What is kept may begin inside a secret, where masking cannot find it.
    if (this.#dropped) text = "…" + text.slice(Math.ceil(text.length / 4));
    return text.trimEnd().split(/\r?\n/).slice(-SHOWN_LINES).map((line) => truncate(line, SHOWN_COLUMNS)).join("\n");
  }
}
