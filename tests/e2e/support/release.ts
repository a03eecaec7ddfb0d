/** A real release for this platform, and its binary as install.sh leaves it. Each is made once in a process. */
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OWN_TARGET } from "../../../scripts/release_targets.ts";
import { ROOT } from "../../support/ocarina.ts";
import { must } from "./install.ts";

function lastingFolder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "ocarina-release-")));
  globalThis.addEventListener("unload", () => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** Writes this platform's release to a new folder outside the checkout, with more flags of `deno task release`. */
export async function buildRelease(...flags: string[]) {
  const out = lastingFolder();
  const script = [Deno.execPath(), "run", "-A", "scripts/release.ts"];
  await must([...script, "--target", OWN_TARGET, "--quick", "--out", out, ...flags], { cwd: ROOT });
  return out;
}

let installed: Promise<string> | undefined;

/** The path of the binary that install.sh took from a fresh release. */
export function installedRelease() {
  return installed ??= buildRelease().then(async (release) => {
    await must(["sh", join(release, "install.sh"), "--from", release, "--to", join(release, "bin")]);
    return join(release, "bin/ocarina");
  });
}
