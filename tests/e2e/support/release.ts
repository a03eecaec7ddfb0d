/** A real release for this platform, and its binary as install.sh leaves it. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sourceDigest } from "../../../scripts/build.ts";
import { OWN_TARGET } from "../../../scripts/release_targets.ts";
import { assertExit, folder, ROOT, run, serverBlock } from "../../support/ocarina.ts";
import { cached, must } from "./install.ts";

/** A folder outside the checkout that lasts as long as the test file. */
export function lastingFolder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "ocarina-release-")));
  globalThis.addEventListener("unload", () => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** Runs `deno task release` with these flags. */
export async function writeRelease(out: string, ...flags: string[]) {
  await must([Deno.execPath(), "run", "-A", "scripts/release.ts", "--out", out, ...flags], { cwd: ROOT });
  return out;
}

/** Writes this platform's release to `out`, with more flags of `deno task release`. */
export function buildRelease(out: string, ...flags: string[]) {
  return writeRelease(out, "--target", OWN_TARGET, "--quick", ...flags);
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

/** Gives npm an empty cache in this folder, and keeps it from asking a registry for more than packages. */
export function npmEnv(folder: string) {
  return { npm_config_cache: join(folder, ".cache"), npm_config_audit: "false", npm_config_update_notifier: "false" };
}

export const COUNTER = serverBlock(["node", join(ROOT, "fixtures/sessions/counter.mjs")]);

/** Plays two rondos with this command line for Ocarina, in a folder outside the checkout. */
export async function assertPlaysGreenAndRed(command: string[], env = {}) {
  const rondo = (count: number) =>
    `version: 2\nserver: ${COUNTER}\nrondo: [{tool: count, expect: {rule: int(output) == ${count}}}]`;
  using files = folder({ "green one.yaml": rondo(1), "red.yaml": rondo(2) });
  const green = await run([...command, "play", "green one.yaml"], { cwd: files.path, env });
  assertExit(green, 0);
  assert.match(green.stdout, /1 passed, 0 failed/);
  const red = await run([...command, "play", "red.yaml"], { cwd: files.path, env });
  assertExit(red, 1);
  assert.match(red.stdout, /the rule is false/);
}
