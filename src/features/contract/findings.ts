/** What `validate` and `diff` found. A step that fails in the same way for many rows or items is reported once. */
import { type Failure, failureKey } from "../../base/errors.ts";

export class Findings {
  readonly errors: Failure[] = [];
  readonly warnings: Failure[] = [];
  readonly #seen = new Set<string>();

  constructor(private readonly strict: boolean) {}

  /** What is `suspicious` is allowed and probably not meant: a warning, and an error under `--strict`. */
  add(level: "error" | "suspicious" | "warning", failure: Failure): void {
    const key = failureKey(failure);
    if (this.#seen.has(key)) return;
    this.#seen.add(key);
    const isError = level === "error" || (level === "suspicious" && this.strict);
    (isError ? this.errors : this.warnings).push(failure);
  }
}
