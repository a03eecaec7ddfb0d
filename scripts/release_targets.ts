/** The platforms of a release, and Bun's runtime for each. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import manifest from "../deno.json" with { type: "json" };
import { ROOT, runTool } from "./build.ts";

/** A target in the words of npm, and in those of Python's installers. */
interface Platform {
  os: "linux" | "darwin" | "win32";
  cpu: "x64" | "arm64";
  libc?: "glibc" | "musl";
  wheelTags: string[];
}

const manylinux = (cpu: string): string[] => [`manylinux2014_${cpu}`, `manylinux_2_17_${cpu}`];

export const PLATFORMS: Readonly<Record<string, Platform>> = {
  "linux-x64": { os: "linux", cpu: "x64", libc: "glibc", wheelTags: manylinux("x86_64") },
  "linux-arm64": { os: "linux", cpu: "arm64", libc: "glibc", wheelTags: manylinux("aarch64") },
  "linux-x64-musl": { os: "linux", cpu: "x64", libc: "musl", wheelTags: ["musllinux_1_2_x86_64"] },
  "linux-arm64-musl": { os: "linux", cpu: "arm64", libc: "musl", wheelTags: ["musllinux_1_2_aarch64"] },
  "darwin-x64": { os: "darwin", cpu: "x64", wheelTags: ["macosx_13_0_x86_64"] },
  "darwin-arm64": { os: "darwin", cpu: "arm64", wheelTags: ["macosx_13_0_arm64"] },
  "windows-x64": { os: "win32", cpu: "x64", wheelTags: ["win_amd64"] },
};

/** Every target. */
export const TARGETS = Object.keys(PLATFORMS);

export const isWindows = (target: string): boolean => PLATFORMS[target].os === "win32";

export const archiveName = (target: string): string => `ocarina-${target}.${isWindows(target) ? "zip" : "tar.gz"}`;

/** The target that this machine runs. */
export const OWN_TARGET = `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;

/** The version of the Bun that is part of each binary. */
export const BUN_VERSION = manifest.imports.bun.split("@")[1];

/** Fetches a target's Bun from npm, once. Its checksum must be the one in deno.lock. */
async function runtimeOf(target: string): Promise<string> {
  const name = `bun-${target.replace("arm64", "aarch64")}@${BUN_VERSION}`;
  const cache = join(ROOT, ".cache");
  const runtime = join(cache, name, "bin", isWindows(target) ? "bun.exe" : "bun");
  if (existsSync(runtime)) return runtime;
  mkdirSync(cache, { recursive: true });
  const work = mkdtempSync(join(cache, "fetch-"));
  try {
    await runTool("npm", ["pack", "--loglevel=error", `@oven/${name}`], work);
    const [tarball] = readdirSync(work);
    const actual = `sha512-${createHash("sha512").update(readFileSync(join(work, tarball))).digest("base64")}`;
    const locked = JSON.parse(readFileSync(join(ROOT, "deno.lock"), "utf8")).npm[`@oven/${name}`]?.integrity;
    if (actual !== locked) throw new Error(`@oven/${name} has the checksum ${actual}, and deno.lock has ${locked}`);
    await runTool("tar", ["-xzf", tarball], work);
    renameSync(join(work, "package"), join(cache, name));
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
  return runtime;
}

/** Bun's flags to build for a target. This machine's own needs none, and no download. */
export async function targetFlags(target: string): Promise<string[]> {
  return target === OWN_TARGET
    ? []
    : [`--target=bun-${target}`, `--compile-executable-path=${await runtimeOf(target)}`];
}
