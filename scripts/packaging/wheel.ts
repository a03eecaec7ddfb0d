/** A wheel for each target. It has no Python code: an installer puts the binary among the environment's scripts. */
import { createHash } from "node:crypto";
import { type Entry, zip } from "../release_archives.ts";
import { PLATFORMS } from "../release_targets.ts";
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

const PRERELEASES: Record<string, string> = { alpha: "a", beta: "b", rc: "rc" };

/** A version as Python spells it: 1.2.0-rc.1 is 1.2.0rc1. */
export function pythonVersion(version: string): string {
  const [, base, kind, number] = /^(\d+\.\d+\.\d+)(?:-(alpha|beta|rc)\.(\d+))?$/.exec(version) ?? [];
  if (!base) {
    throw new Error(`a wheel cannot have the version ${version}; use 1.2.3, or add -alpha.N, -beta.N or -rc.N`);
  }
  return kind ? `${base}${PRERELEASES[kind]}${number}` : base;
}

const lines = (texts: string[]): string => texts.map((text) => `${text}\n`).join("");

function metadataOf(licenses: Entry[], { version, homepage }: Release): string {
  const headers = [
    "Metadata-Version: 2.4",
    `Name: ${PACKAGE_NAME}`,
    `Version: ${pythonVersion(version)}`,
    `Summary: ${SUMMARY}`,
    "License-Expression: MIT",
    ...licenses.map(({ name }) => `License-File: ${name}`),
    ...homepage ? [`Project-URL: Homepage, ${homepage}`] : [],
    "Description-Content-Type: text/markdown",
  ];
  return `${lines(headers)}\n${DESCRIPTION}`;
}

function recordOf({ name, data }: Entry): string {
  return `${name},sha256=${createHash("sha256").update(data).digest("base64url")},${data.length}`;
}

export function wheel({ target, binary, licenses }: Build, release: Release): ReleaseFile {
  const { wheelTags } = PLATFORMS[target];
  const stem = `${PACKAGE_NAME.replaceAll("-", "_")}-${pythonVersion(release.version)}`;
  const tags = wheelTags.map((tag) => `Tag: py3-none-${tag}`);
  const entries = [
    ...inFolder(`${stem}.data/scripts`, [binary]),
    ...inFolder(`${stem}.dist-info`, [
      textEntry("METADATA", metadataOf(licenses, release)),
      textEntry("WHEEL", lines(["Wheel-Version: 1.0", "Generator: ocarina", "Root-Is-Purelib: false", ...tags])),
      ...inFolder("licenses", licenses),
    ]),
  ];
  const record = `${stem}.dist-info/RECORD`;
  entries.push(textEntry(record, lines([...entries.map(recordOf), `${record},,`])));
  return { name: `${stem}-py3-none-${wheelTags.join(".")}.whl`, data: zip(entries, release.compression) };
}
