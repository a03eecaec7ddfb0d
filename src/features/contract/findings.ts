/** What `validate` and `diff` found, each thing once. */
import type { Failure } from "../../base/errors.ts";

/** Errors and warnings. A step that fails alike for many rows or items is told for the first. */
export class Findings {
  readonly errors: Failure[] = [];
  readonly warnings: Failure[] = [];
  readonly #seen = new Set<string>();

  constructor(private readonly strict: boolean) {}

  #add(list: Failure[], failure: Failure): void {
    const { at, message } = failure;
    const key = `${at?.file}:${at?.line}:${at?.column}:${message}`;
    if (this.#seen.size < this.#seen.add(key).size) list.push(failure);
  }

  error(failure: Failure): void {
    this.#add(this.errors, failure);
  }

  warn(failure: Failure): void {
    this.#add(this.warnings, failure);
  }

  /** What is legal, and probably not meant: a warning, and an error under `--strict`. */
  slip(failure: Failure): void {
    this.#add(this.strict ? this.errors : this.warnings, failure);
  }

  /** Adds what loading warned of. Its place is shown without the line of source. */
  loadWarnings(warnings: readonly Failure[]): void {
    for (const { at, ...warning } of warnings) {
      this.slip({ ...warning, at: at && { ...at, length: 0, sourceLine: "" } });
    }
  }
}
