/** `<rondo>.snap`: the baselines of calls that run more than once, or sit in a motif. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { writeAtomically } from "../base/atomic_write.ts";
import { mistake } from "../base/errors.ts";
import { MIB, readSource } from "../base/files.ts";
import { entriesOf, itemsOf, type Node, spelling } from "../rondo/nodes.ts";
import { blockYaml } from "../rondo/write.ts";
import { parseYaml } from "../rondo/yaml.ts";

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

/** Reads a snap file, which need not exist. */
export function readSnapFile(path: string): Map<string, Kept> {
  if (!existsSync(path)) return new Map();
  const source = readSource(path, 256 * MIB);
  const root = parseYaml(source);
  const damaged = (node?: Node): Error =>
    mistake(`${path} is damaged`, {
      span: node ?? { source, start: 0, end: 0 },
      hint: "restore it, or delete it and run with --update",
    });
  const [version, baselines] = ["version", "baselines"].map((name) => entriesOf(root).get(name)?.value);
  if (!version || baselines?.kind !== "list") throw damaged(root);
  if (spelling(version) !== String(VERSION)) {
    throw mistake(`${path} has a format version that this Ocarina cannot read`, {
      span: version,
      hint: "use a newer Ocarina",
    });
  }
  const kept = new Map<string, Kept>();
  for (const item of itemsOf(baselines)) {
    const [row, call, text] = ["row", "call", "text"].map((name) => entriesOf(item).get(name)?.value);
    if (call?.kind !== "scalar" || text?.kind !== "scalar") throw damaged(item);
    const entry = { row: row ? spelling(row) : "", call: call.text, text: text.text };
    if (kept.has(keyOf(entry))) throw damaged(item);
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
