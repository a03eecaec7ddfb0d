/** A guard for flags that name a file to write. */
import { statSync } from "node:fs";
import { mistake } from "../base/errors.ts";
import { readSource } from "../base/files.ts";

function textOfYaml(path: string): string {
  try {
    return /\.ya?ml$/i.test(path) && statSync(path).isFile() ? readSource(path).text : "";
  } catch {
    return "";
  }
}

/** Refuses a path at which there is a rondo: a slip of the hand should not cost a user's tests. */
export function refuseToReplaceRondo(path: string): void {
  if (!/^(rondo|steps|tasks) *:/m.test(textOfYaml(path))) return;
  throw mistake(`${path} is a rondo, and would be replaced`, { hint: "choose another path" });
}
