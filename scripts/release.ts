/** Writes a release: an archive for each target, install.sh and SHA256SUMS. */
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, usageError } from "../src/base/errors.ts";
import { VERSION } from "../src/base/version.ts";
import { parseArgs } from "../src/cli/flags/args.ts";
import type { Flag } from "../src/cli/command.ts";
import { build, ROOT } from "./build.ts";
import { tarGz, zip } from "./release_archives.ts";
import { notices } from "./release_notices.ts";
import { targetFlags, TARGETS } from "./release_targets.ts";

const FLAGS: Flag[] = [
  { name: "target", value: "TARGET", repeat: true, choices: TARGETS, help: `${TARGETS.join(", ")} (all)` },
  { name: "url", value: "URL", help: "Where the release will be published: the default source of its install.sh" },
  { name: "out", value: "DIR", help: "The folder to write to (dist/release)" },
  { name: "quick", help: "Compress less" },
];

const archiveName = (target: string): string => `ocarina-${target}.${target.startsWith("windows") ? "zip" : "tar.gz"}`;
const megabytes = (data: Uint8Array): string => `${(data.length / 1e6).toFixed(1)} MB`;

async function archiveOf(target: string, level: number): Promise<Uint8Array> {
  const work = mkdtempSync(join(tmpdir(), "ocarina-release-"));
  try {
    const windows = target.startsWith("windows");
    const [name, metafile] = [windows ? "ocarina.exe" : "ocarina", join(work, "meta.json")];
    await build(join(work, name), [`--metafile=${metafile}`, ...await targetFlags(target)]);
    const binary = readFileSync(join(work, name));
    const archive = (windows ? zip : tarGz)([
      { name, mode: 0o755, data: binary },
      { name: "LICENSE", mode: 0o644, data: readFileSync(join(ROOT, "LICENSE")) },
      { name: "THIRD_PARTY_NOTICES", mode: 0o644, data: new TextEncoder().encode(notices(metafile)) },
    ], level);
    console.error(`${archiveName(target)}: ${megabytes(archive)}, ${megabytes(binary)} installed`);
    return archive;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** install.sh, which with a URL installs this release from there unless it is told otherwise. */
function installer(url: string | undefined): Uint8Array {
  const text = readFileSync(join(ROOT, "install.sh"), "utf8");
  if (url === undefined) return new TextEncoder().encode(text);
  if (!/^https?:\/\/[^\s']+$/.test(url)) throw usageError(`--url takes an http or https URL, not "${url}"`);
  const published = `published_at='${url}' published_version='${VERSION}'`;
  return new TextEncoder().encode(text.replace(/^published_at='' published_version=''$/m, () => published));
}

async function release(words: string[]): Promise<void> {
  const args = parseArgs(words, { flags: FLAGS });
  if (args.has("help")) {
    return FLAGS.forEach(({ name, value, help }) => console.log(`--${name} ${value ?? ""}\t${help}`));
  }
  if (args.positionals.length > 0) throw usageError(`"${args.positionals[0]}" is no flag; see --help`);
  const out = resolve(ROOT, args.get("out") ?? "dist/release");
  const files = new Map([["install.sh", installer(args.get("url"))]]);
  for (const target of new Set(args.has("target") ? args.all("target") : TARGETS)) {
    files.set(archiveName(target), await archiveOf(target, args.has("quick") ? 1 : 9));
  }
  // The sums go first and come last, so that a folder which has them holds one whole release.
  mkdirSync(out, { recursive: true });
  for (const stale of ["SHA256SUMS", ...TARGETS.map(archiveName)]) rmSync(join(out, stale), { force: true });
  for (const [name, data] of files) Deno.writeFileSync(join(out, name), data);
  const sums = [...files].map(([name, data]) => `${createHash("sha256").update(data).digest("hex")}  ${name}\n`);
  Deno.writeTextFileSync(join(out, "SHA256SUMS"), sums.join(""));
  console.error(`wrote Ocarina ${VERSION} to ${out}`);
}

await release(Deno.args).catch((error) => {
  console.error(`release: ${messageOf(error)}`);
  Deno.exit(1);
});
