/** `<rondo>.snap`: the baselines of calls that run more than once, or sit in a motif. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { writeAtomically } from "../../../base/atomic_write.ts";
import { usageError } from "../../../base/errors.ts";
import { MIB, readSource } from "../../../base/files.ts";
import type { Source } from "../../../base/source.ts";
import { entriesOf, type Node, scalarText } from "../../../language/yaml/nodes.ts";
import { blockYaml } from "../../../language/yaml/write.ts";
import { parseYaml } from "../../../language/yaml/parse.ts";

const VERSION = 1;
const WRITTEN_AT_ONCE = 500;

/** One baseline. `row` is empty without `--data`. */
export interface Kept {
  row: string;
  call: string;
  text: string;
}

/** What tells one baseline from another. */
export function keyOf({ row, call }: Omit<Kept, "text">): string {
  return `${row}\0${call}`;
}

function damaged(source: Source, node?: Node): Error {
  return usageError(`${source.path} is damaged`, {
    span: node ?? { source, start: 0, end: 0 },
    hint: "restore it, or delete it and run with --update",
  });
}

/** Reads a snap file, which need not exist. */
export function readSnapFile(path: string): Map<string, Kept> {
  const kept = new Map<string, Kept>();
  if (!existsSync(path)) return kept;
  const source = readSource(path, 256 * MIB);
  const root = parseYaml(source);
  const [version, baselines] = ["version", "baselines"].map((name) => entriesOf(root).get(name)?.value);
  if (version && scalarText(version) !== String(VERSION)) {
    throw usageError(`${source.path} has a format version that this Ocarina cannot read`, {
      span: version,
      hint: "use a newer Ocarina",
    });
  }
  if (!version || baselines?.kind !== "list") throw damaged(source, root);
  for (const item of baselines.items) {
    const [row, call, text] = ["row", "call", "text"].map((name) => entriesOf(item).get(name)?.value);
    if ((row && row.kind !== "scalar") || call?.kind !== "scalar" || text?.kind !== "scalar") {
      throw damaged(source, item);
    }
    const entry = { row: row ? scalarText(row) : "", call: call.text, text: text.text };
    if (kept.has(keyOf(entry))) throw damaged(source, item);
    kept.set(keyOf(entry), entry);
  }
  return kept;
}

/** Writes a snap file, sorted so that the order of rows and steps does not show in it. */
export function writeSnapFile(path: string, kept: ReadonlyMap<string, Kept>): void {
  const all = [...kept.keys()].sort().map((key) => kept.get(key)!);
  function* pieces(): Generator<string> {
    yield `# Baselines of ${JSON.stringify(basename(path, ".snap"))}, written by "ocarina play --update".\n`;
    yield `version: ${VERSION}\nbaselines:${all.length === 0 ? " []" : ""}\n`;
    for (let start = 0; start < all.length; start += WRITTEN_AT_ONCE) {
      const some = all.slice(start, start + WRITTEN_AT_ONCE);
      yield blockYaml(some.map(({ row, call, text }) => ({ row: row || undefined, call, text })), "  ", {
        untagged: true,
      });
    }
  }
  writeAtomically(path, pieces());
}
