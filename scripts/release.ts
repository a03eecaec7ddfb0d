/** Writes a release: an archive, an npm package and a wheel for each target, and the files that install them. */
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf, usageError } from "../src/base/errors.ts";
import { VERSION } from "../src/base/version.ts";
import { parseArgs } from "../src/cli/flags/args.ts";
import type { Flag } from "../src/cli/command.ts";
import { build, ROOT } from "./build.ts";
import { formula } from "./packaging/homebrew.ts";
import { binaryPackage, launcherPackage } from "./packaging/npm.ts";
import { type Build, type Release, type ReleaseFile, textEntry } from "./packaging/package.ts";
import { wheel } from "./packaging/wheel.ts";
import { tarGz, zip } from "./release_archives.ts";
import { notices } from "./release_notices.ts";
import { archiveName, isWindows, targetFlags, TARGETS } from "./release_targets.ts";

const FLAGS: Flag[] = [
  { name: "target", value: "TARGET", repeat: true, choices: TARGETS, help: `${TARGETS.join(", ")} (all)` },
  {
    name: "url",
    value: "URL",
    help: "Where the release will be published: the source for its install.sh and its formula",
  },
  { name: "out", value: "DIR", help: "The folder to write to (dist/release)" },
  { name: "quick", help: "Compress less" },
];

/** What an earlier release may have left in the folder, also one of another version. */
const RELEASE_FILE = /^(ocarina[-_].*\.(tar\.gz|zip|tgz|whl)|ocarina\.rb)$/;

const megabytes = (data: Uint8Array): string => `${(data.length / 1e6).toFixed(1)} MB`;

async function buildFor(target: string): Promise<Build> {
  const work = mkdtempSync(join(tmpdir(), "ocarina-release-"));
  try {
    const name = isWindows(target) ? "ocarina.exe" : "ocarina";
    const metafile = join(work, "meta.json");
    await build(join(work, name), [`--metafile=${metafile}`, ...await targetFlags(target)]);
    const licenses = [
      textEntry("LICENSE", readFileSync(join(ROOT, "LICENSE"), "utf8")),
      textEntry("THIRD_PARTY_NOTICES", notices(metafile)),
    ];
    return { target, binary: { name, mode: 0o755, data: readFileSync(join(work, name)) }, licenses };
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

function archive({ target, binary, licenses }: Build, { compression }: Release): ReleaseFile {
  const pack = isWindows(target) ? zip : tarGz;
  const data = pack([binary, ...licenses], compression);
  console.error(`${archiveName(target)}: ${megabytes(data)}, ${megabytes(binary.data)} installed`);
  return { name: archiveName(target), data };
}

/** install.sh, which with a URL installs this release from there unless it is told otherwise. */
function installer(url: string | undefined): string {
  const text = readFileSync(join(ROOT, "install.sh"), "utf8");
  if (url === undefined) return text;
  if (!/^https?:\/\/[^\s']+$/.test(url)) throw usageError(`--url takes an http or https URL, not "${url}"`);
  const published = `published_at='${url}' published_version='${VERSION}'`;
  return text.replace(/^published_at='' published_version=''$/m, () => published);
}

/** Where the files of this version will be, by the rules of install.sh. Without a URL they stay in `out`. */
function filesUrl(url: string | undefined, out: string): string {
  if (url === undefined) return pathToFileURL(out).href;
  return url.endsWith("/releases")
    ? `${url}/download/v${VERSION}`
    : url.replace("/releases/tag/", "/releases/download/");
}

/** The sums go first and come last, so that a folder which has them holds one whole release. */
function clearFolder(out: string): void {
  mkdirSync(out, { recursive: true });
  const stale = readdirSync(out).filter((name) => RELEASE_FILE.test(name));
  for (const name of ["SHA256SUMS", ...stale]) rmSync(join(out, name), { force: true });
}

async function writeRelease(words: string[]): Promise<void> {
  const args = parseArgs(words, { flags: FLAGS });
  if (args.has("help")) {
    return FLAGS.forEach(({ name, value, help }) => console.log(`--${name} ${value ?? ""}\t${help}`));
  }
  if (args.positionals.length > 0) throw usageError(`"${args.positionals[0]}" is no flag; see --help`);
  const out = resolve(ROOT, args.get("out") ?? "dist/release");
  const url = args.get("url")?.replace(/\/$/, "");
  const installScript = installer(url);
  const homepage = url && /^(.*)\/releases(\/|$)/.exec(url)?.[1];
  const release: Release = { version: VERSION, homepage, compression: args.has("quick") ? 1 : 9 };
  const checksums = new Map<string, string>();
  function write({ name, data }: ReleaseFile): void {
    writeFileSync(join(out, name), data);
    checksums.set(name, createHash("sha256").update(data).digest("hex"));
  }
  clearFolder(out);
  write(textEntry("install.sh", installScript));
  write(launcherPackage(release));
  for (const target of new Set(args.has("target") ? args.all("target") : TARGETS)) {
    const built = await buildFor(target);
    for (const pack of [archive, binaryPackage, wheel]) write(pack(built, release));
  }
  // These two choose among the targets, so they need them all.
  if (!args.has("target")) {
    write(textEntry("ocarina.rb", formula(release, filesUrl(url, out), checksums)));
    write({ name: "Dockerfile", data: readFileSync(join(ROOT, "scripts/packaging/Dockerfile")) });
  }
  writeFileSync(join(out, "SHA256SUMS"), [...checksums].map(([name, sum]) => `${sum}  ${name}\n`).join(""));
  console.error(`wrote Ocarina ${VERSION} to ${out}`);
}

await writeRelease(Deno.args).catch((error) => {
  console.error(`release: ${messageOf(error)}`);
  Deno.exit(1);
});
