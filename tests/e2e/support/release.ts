/** A real release for this platform, and its binary as install.sh leaves it. */
import { createHash } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sourceDigest } from "../../../scripts/build.ts";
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

/** The folder of a release of the source as it is now. Checkouts that share a cache each keep their own. */
export function currentRelease() {
  const checkout = createHash("sha256").update(ROOT).digest("hex").slice(0, 8);
  return cached(`release-${checkout}`, sourceDigest("LICENSE", "install.sh", "scripts"), buildRelease);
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
