/** What `validate` and `diff` found, each thing once. */
import { EXIT, type Failure } from "../../base/errors.ts";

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

  /** Adds slips that are lines of text, each perhaps led by `file:line:column: `. */
  slipsOfLines(lines: readonly string[]): void {
    for (const text of lines) {
      const [, file, line, column, message = text] = /^(.+?):(\d+):(\d+): (.*)$/s.exec(text) ?? [];
      const at = file ? { file, line: Number(line), column: Number(column), length: 0, sourceLine: "" } : undefined;
      this.slip({ code: "failed", exit: EXIT.failed, message, at });
    }
  }
}
