/** A real release for this platform, and its binary as install.sh leaves it. */
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OWN_TARGET } from "../../../scripts/release_targets.ts";
import { ROOT } from "../../support/ocarina.ts";
import { cached, must } from "./install.ts";

/** A folder outside the checkout that lasts as long as the test file. */
export function lastingFolder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "ocarina-release-")));
  globalThis.addEventListener("unload", () => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** Writes this platform's release to `out`, with more flags of `deno task release`. */
export async function buildRelease(out: string, ...flags: string[]) {
  const script = [Deno.execPath(), "run", "-A", "scripts/release.ts"];
  await must([...script, "--target", OWN_TARGET, "--quick", "--out", out, ...flags], { cwd: ROOT });
  return out;
}

/** A digest of all that goes into a release. */
function sourceDigest() {
  const below = (folder: string) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((path) => `${folder}/${path}`);
  const paths = ["main.ts", "deno.json", "deno.lock", "LICENSE", "install.sh", ...below("src"), ...below("scripts")];
  const hash = createHash("sha256");
  for (const path of paths.sort()) {
    if (statSync(join(ROOT, path)).isFile()) hash.update(path).update(readFileSync(join(ROOT, path)));
  }
  return hash.digest("hex");
}

/** The folder of a release of the source as it is now. Checkouts that share a cache each keep their own. */
export function currentRelease() {
  return cached(`release-${createHash("sha256").update(ROOT).digest("hex").slice(0, 8)}`, sourceDigest(), buildRelease);
}

let installed: Promise<string> | undefined;

/** The path of the binary that install.sh took from that release. */
export function installedRelease() {
  return installed ??= currentRelease().then(async (release) => {
    const bin = lastingFolder();
    await must(["sh", join(release, "install.sh"), "--from", release, "--to", bin]);
    return join(bin, "ocarina");
  });
}
