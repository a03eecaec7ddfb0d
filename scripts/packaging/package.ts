/** What the archives and the packages of a release have in common. */
import type { Entry } from "../release_archives.ts";

/** On npm and on PyPI, where `ocarina` is taken. */
export const PACKAGE_NAME = "ocarina-mcp";

export const SUMMARY = "Tests and automates MCP servers from YAML files";

/** The page that a registry shows. */
export const DESCRIPTION = `# Ocarina

${SUMMARY}, called rondos. This package has the command \`ocarina\`.

\`\`\`sh
ocarina init node server.js   # writes rondo.yaml from what the server offers
ocarina play rondo.yaml
ocarina --help
\`\`\`
`;

export interface Release {
  version: string;
  /** The URL of the repository, where it is known. */
  homepage?: string;
  /** zlib's level, from 1 to 9. */
  compression: number;
}

/** The program for one target, with the licence files that must go wherever it goes. */
export interface Build {
  target: string;
  binary: Entry;
  licenses: Entry[];
}

export interface ReleaseFile {
  name: string;
  data: Uint8Array;
}

export function textEntry(name: string, text: string, mode = 0o644): Entry {
  return { name, mode, data: new TextEncoder().encode(text) };
}

export function inFolder(folder: string, entries: Entry[]): Entry[] {
  return entries.map((entry) => ({ ...entry, name: `${folder}/${entry.name}` }));
}
