/** How a feature writes a file that people pass on, such as an artifact or a generated rondo. */
import { writeAtomically } from "../base/atomic_write.ts";
import { runError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import type { Redactor } from "./redactor.ts";

/**
 * Masks `data`, and only then lets `render` cut and escape it. If the text still contains a secret, which `render`
 * took from elsewhere, nothing is written.
 */
export function writeMaskedFile<T extends Json>(
  path: string,
  { data, render }: { data: T; render(masked: T): string },
  redactor: Redactor,
): void {
  const text = render(redactor.maskForExport(data) as T);
  const leaks = redactor.leaks(text).map(({ what }) => what);
  if (leaks.length > 0) {
    throw runError(`${path} was not written: after masking it still held ${leaks.join(", ")}`, { code: "leak" });
  }
  writeAtomically(path, text);
}
