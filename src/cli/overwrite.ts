/** Guards for the files that a command line names to write: a slip of the hand should not cost a user's work. */
import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { usageError } from "../base/errors.ts";
import { readSource } from "../base/files.ts";
import type { ServerSpec } from "../mcp/protocol/types.ts";

function holdsRondo(path: string): boolean {
  try {
    return statSync(path).isFile() && /^"?(rondo|steps|tasks)"? *:/m.test(readSource(path).text);
  } catch {
    return false;
  }
}

function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}

/** Refuses a path at which there is a rondo. */
export function refuseToReplaceRondo(path: string): void {
  if (!/\.ya?ml$/i.test(path) || !holdsRondo(path)) return;
  throw usageError(`${path} is a rondo, and would be replaced`, { hint: "choose another path" });
}

/** Refuses a path that the server's command names, such as its script. */
export function refuseToReplaceServer(path: string, spec: ServerSpec, hint = "choose another path"): void {
  if (spec.transport !== "stdio") return;
  const words = [spec.command, ...spec.args].flatMap((word) => [word, word.replace(/^-[^=]*=/, "")]);
  if (!words.map((word) => realPath(resolve(spec.cwd ?? "", word))).includes(realPath(path))) return;
  throw usageError(`${path} is part of the server's command, and would be replaced`, { hint });
}

/** Refuses a path that holds something else than a recording could. */
export function refuseToRecordOver(path: string, spec: ServerSpec): void {
  const hint = "the file to record to comes first: ocarina record OUT.yaml SERVER";
  refuseToReplaceServer(path, spec, hint);
  if (/\.(ya?ml|json)$/i.test(path) || !statSync(path, { throwIfNoEntry: false })?.size || holdsRondo(path)) return;
  throw usageError(`${path} is not a rondo, and recording would replace it`, { hint });
}
