/** A failure as people read it. */
import type { Failure } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { printable } from "../base/text.ts";

/** Writes errors that end a command to stderr. */
export function writeErrors(failures: readonly Failure[], host: Host): void {
  for (const { message, at, hint } of failures) {
    const text = `error: ${message}\n${at ? `  --> ${at.file}:${at.line}:${at.column}\n` : ""}${
      hint ? `  ${hint}\n` : ""
    }`;
    host.stderr.write(printable(host.redactor.mask(text)));
  }
}
