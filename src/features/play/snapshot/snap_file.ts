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
const PART_LENGTH = 65_536;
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

/** Adds the baselines of a snap file's text to `kept`. */
function readInto(kept: Map<string, Kept>, source: Source): Map<string, Kept> {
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

/** A file in our own layout as shorter files, each with its heading: a YAML tree is many times its text's size. */
function* partsOf(text: string): Generator<string> {
  const heading = /^(?:#.*\r?\n)*version: \d+\r?\nbaselines:\r?\n(?= {2}- )/.exec(text)?.[0];
  if (!heading) return yield text;
  for (let start = heading.length, end; start < text.length; start = end) {
    end = text.indexOf("\n  - ", start + PART_LENGTH) + 1 || text.length;
    yield heading + text.slice(start, end);
  }
}

/** Reads a snap file, which need not exist. */
export function readSnapFile(path: string): Map<string, Kept> {
  const kept = new Map<string, Kept>();
  if (!existsSync(path)) return kept;
  const source = readSource(path, 256 * MIB);
  try {
    for (const text of partsOf(source.text)) readInto(kept, { path, text });
    return kept;
  } catch {
    // The whole text gives a mistake its true line, and may hold an anchor that a part lacks.
    return readInto(new Map(), source);
  }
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
