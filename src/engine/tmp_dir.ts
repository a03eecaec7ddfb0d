/** `{{tmp_dir}}`: a folder that is made on first use. */
import { chmodSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runError } from "../base/errors.ts";
import { describeFileError } from "../base/files.ts";
import type { Env } from "../process/host.ts";

/** Folders that a second Ctrl-C would leave behind. */
const living = new Set<TmpDir>();
process.on("exit", () => living.forEach((folder) => folder.remove()));

function unlock(path: string): void {
  chmodSync(path, 0o700);
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.isDirectory()) unlock(join(path, entry.name));
  }
}

/** One run's folder. */
export class TmpDir {
  /** Its path, once it exists. */
  made?: string;

  constructor(readonly env: Env) {}

  /** Its path. */
  readonly path = (): string => {
    const parent = this.env.TMPDIR || this.env.TMP || this.env.TEMP || "/tmp";
    try {
      this.made ??= realpathSync(mkdtempSync(join(parent, "ocarina-")));
    } catch (error) {
      throw runError(`cannot make tmp_dir in ${parent}: ${describeFileError(error)}`);
    }
    living.add(this);
    return this.made;
  };

  /** Removes it, read-only folders in it too. Close the servers that use it first. Never throws. */
  remove(): void {
    const path = this.made;
    this.made = undefined;
    living.delete(this);
    for (const prepare of path ? [() => {}, unlock] : []) {
      try {
        prepare(path!);
        return rmSync(path!, { recursive: true, force: true, maxRetries: 2 });
      } catch {
        // A folder that will not go is not worth the run's result.
      }
    }
  }
}
