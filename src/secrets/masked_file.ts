/** How a feature writes a file that people pass on, such as an artifact or a generated rondo. */
import { writeAtomically } from "../base/atomic_write.ts";
import { runError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import type { Redactor } from "./redactor.ts";

/** `render` cuts and escapes the data, which is masked by then. */
type FileContent<T> = { data: T; render(masked: T): string };

/** If the text still contains a secret, which `render` took from elsewhere, nothing is written. */
export function writeMaskedFile<T extends Json>(path: string, content: FileContent<T>, redactor: Redactor): void {
  const text = content.render(redactor.maskForExport(content.data) as T);
  const leaks = redactor.leaks(text).map(({ what }) => what).join(", ");
  if (leaks) throw runError(`${path} was not written: after masking it still contained ${leaks}`, { code: "leak" });
  writeAtomically(path, text);
}
