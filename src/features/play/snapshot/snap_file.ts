/** `<rondo>.snap`: the baselines of calls that run more than once, or that are in a motif. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { writeAtomically } from "../../../base/atomic_write.ts";
import { usageError } from "../../../base/errors.ts";
import { MIB, readSource } from "../../../base/files.ts";
import type { Baseline } from "../../../language/yaml/edit_results.ts";
import { fieldOf, isOn, itemsOf, type Node, type Scalar, scalarText } from "../../../language/yaml/nodes.ts";
import { parseYaml } from "../../../language/yaml/parse.ts";
import { blockYaml } from "../../../language/yaml/write.ts";

const VERSION = 1;
const ENTRIES_PER_WRITE = 500;

/** What identifies a baseline. `row` is empty without `--data`. */
export type SnapLabels = { row: string; call: string };
export type SnapEntry = SnapLabels & Baseline;

export const keyOf = ({ row, call }: SnapLabels): string => `${row}\0${call}`;

/** Returns the entries by their keys. The file need not exist. */
export function readSnapFile(path: string): Map<string, SnapEntry> {
  const entries = new Map<string, SnapEntry>();
  if (!existsSync(path)) return entries;
  const source = readSource(path, 256 * MIB);
  function damagedError(node?: Node): Error {
    const hint = "restore it, or delete it and run with --update";
    return usageError(`${path} is damaged`, { span: node ?? { source, start: 0, end: 0 }, hint });
  }
  const root = parseYaml(source);
  const version = fieldOf(root, "version");
  if (version && scalarText(version) !== String(VERSION)) {
    const hint = "use a newer Ocarina";
    throw usageError(`${path} has a format version that this Ocarina cannot read`, { span: version, hint });
  }
  const baselines = fieldOf(root, "baselines");
  if (!version || baselines?.kind !== "list") throw damagedError(root);
  for (const item of baselines.items) {
    const [row, call, text, exact] = ["row", "call", "text", "exact"].map((name) => fieldOf(item, name));
    if ((row && row.kind !== "scalar") || call?.kind !== "scalar" || text?.kind !== "scalar") throw damagedError(item);
    const entry: SnapEntry = { row: row ? scalarText(row) : "", call: call.text, text: text.text };
    if (isOn(exact)) entry.exact = true;
    const content = itemsOf(fieldOf(item, "content"));
    if (content.some(({ kind }) => kind !== "scalar")) throw damagedError(item);
    if (content.length > 0) entry.content = content.map((node) => (node as Scalar).text);
    if (entries.has(keyOf(entry))) throw damagedError(item);
    entries.set(keyOf(entry), entry);
  }
  return entries;
}

/** The entries are sorted, so that the order of rows and steps does not show in the file. */
export function writeSnapFile(path: string, entries: ReadonlyMap<string, SnapEntry>): void {
  const sorted = [...entries.keys()].sort().map((key) => entries.get(key)!);
  function* pieces(): Generator<string> {
    yield `# Baselines of ${JSON.stringify(basename(path, ".snap"))}, written by "ocarina play --update".\n`;
    yield `version: ${VERSION}\nbaselines:${sorted.length === 0 ? " []" : ""}\n`;
    for (let start = 0; start < sorted.length; start += ENTRIES_PER_WRITE) {
      const batch = sorted.slice(start, start + ENTRIES_PER_WRITE);
      const items = batch.map(({ row, call, text, content, exact }) => {
        return { row: row || undefined, call, text, content: content?.length ? content : undefined, exact };
      });
      yield blockYaml(items, "  ", { untagged: true });
    }
  }
  writeAtomically(path, pieces());
}
