/** Which files a recording may take the place of. */
import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { mistake } from "../base/errors.ts";
import { readSource } from "../base/files.ts";
import type { ServerSpec } from "../mcp/types.ts";

const HINT = "the file to record to comes first: ocarina record OUT.yaml SERVER";

function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}

function isRondo(path: string): boolean {
  try {
    return /^"?(rondo|steps|tasks)"? *:/m.test(readSource(path).text);
  } catch {
    return false;
  }
}

/** Throws where `out` is a file of the server's, or holds something that no recording should replace. */
export function assertReplaceable(out: string, spec: ServerSpec): void {
  if (spec.transport === "stdio") {
    const words = [spec.command, ...spec.args].flatMap((word) => [word, word.replace(/^-[^=]*=/, "")]);
    if (words.map((word) => realPath(resolve(spec.cwd ?? "", word))).includes(realPath(out))) {
      throw mistake(`${out} is part of the server's command, and recording would replace it`, { hint: HINT });
    }
  }
  if (/\.(ya?ml|json)$/i.test(out) || !statSync(out, { throwIfNoEntry: false })?.size || isRondo(out)) return;
  throw mistake(`${out} is not a rondo, and recording would replace it`, { hint: HINT });
}
