/** The npm packages: one with the launcher, and one with each target's binary, of which npm installs the one that fits. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../build.ts";
import { type Entry, tarGz } from "../release_archives.ts";
import { PLATFORMS, TARGETS } from "../release_targets.ts";
import {
  type Build,
  DESCRIPTION,
  inFolder,
  PACKAGE_NAME,
  type Release,
  type ReleaseFile,
  SUMMARY,
  textEntry,
} from "./package.ts";

const packageNameOf = (target: string): string => `${PACKAGE_NAME}-${target}`;

function pack(name: string, fields: object, files: Entry[], { version, homepage, compression }: Release): ReleaseFile {
  // npm compares `repository` with the one whose workflow publishes.
  const repository = homepage && { type: "git", url: `git+${homepage}.git` };
  const manifest = { name, version, license: "MIT", homepage, repository, ...fields };
  const entries = [textEntry("package.json", `${JSON.stringify(manifest, null, 2)}\n`), ...files];
  return { name: `${name}-${version}.tgz`, data: tarGz(inFolder("package", entries), compression) };
}

export function launcherPackage(release: Release): ReleaseFile {
  const fields = {
    description: SUMMARY,
    keywords: ["mcp", "modelcontextprotocol", "testing"],
    bin: { ocarina: "launcher.cjs" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(TARGETS.map((target) => [packageNameOf(target), release.version])),
  };
  const files = [
    textEntry("launcher.cjs", readFileSync(join(import.meta.dirname!, "launcher.cjs"), "utf8"), 0o755),
    textEntry("README.md", DESCRIPTION),
    textEntry("LICENSE", readFileSync(join(ROOT, "LICENSE"), "utf8")),
  ];
  return pack(PACKAGE_NAME, fields, files, release);
}

export function binaryPackage({ target, binary, licenses }: Build, release: Release): ReleaseFile {
  const { os, cpu, libc } = PLATFORMS[target];
  const fields = {
    description: `The binary of ${PACKAGE_NAME} for ${target}`,
    os: [os],
    cpu: [cpu],
    libc: libc && [libc],
    // Yarn would otherwise keep the binary inside a zip file.
    preferUnplugged: true,
  };
  return pack(packageNameOf(target), fields, [binary, ...licenses], release);
}
