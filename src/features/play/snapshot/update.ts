/** Writes what `--update` has collected. Other runs, such as shards, may be writing the same files. */
import { writeAtomically } from "../../../base/atomic_write.ts";
import { usageError } from "../../../base/errors.ts";
import { withEditLock } from "../../../base/file_lock.ts";
import { decodeSource, encodeText, encodingOf, readBytes } from "../../../base/files.ts";
import type { Baseline, ResultEditor } from "../../../language/yaml/edit_results.ts";
import type { Host } from "../../../process/host.ts";
import { sourcesIn, storedText } from "../../../secrets/masks.ts";
import { keyOf, readSnapFile, type SnapEntry, writeSnapFile } from "./snap_file.ts";

/** The texts are not masked yet, because a secret may become known after the output that contains it. */
export interface Update {
  /** The outputs for the rondo's own file, by the offset of their step. */
  inline: Map<number, Baseline>;
  entries: Map<string, SnapEntry>;
  /** The entries that leave the snap file, unless a new one has their labels. */
  dropped: SnapEntry[];
}

/** How many baselines were written, and the sources of the secrets that are masked in them. */
export type Saved = { count: number; sources: Set<string> };

function writeInline(editor: ResultEditor, baselines: ReadonlyMap<number, Baseline>): void {
  const { path, text } = editor.source;
  const bytes = readBytes(path);
  const current = decodeSource(path, bytes);
  const ofOtherRuns = current.text === text ? [] : editor.resultsAddedIn(current);
  if (!ofOtherRuns) throw usageError(`${path} changed during the run, so no baseline was written`);
  writeAtomically(path, encodeText(editor.withResults(new Map([...ofOtherRuns, ...baselines])), encodingOf(bytes)));
}

function writeEntries(path: string, { entries, dropped }: Update): void {
  const current = readSnapFile(path);
  for (const entry of dropped) current.delete(keyOf(entry));
  for (const [key, entry] of entries) current.set(key, entry);
  writeSnapFile(path, current);
}

export async function saveUpdate(
  update: Update,
  { editor, snapPath }: { editor?: ResultEditor; snapPath: string },
  host: Host,
): Promise<Saved> {
  const sources = new Set<string>();
  function noteSources(text: string): void {
    for (const source of sourcesIn(text)) sources.add(source);
  }
  function mask({ text, content = [] }: Baseline): Baseline {
    const stored = [text, ...content].map((each) => storedText(host.redactor.maskForComparison(each)));
    const texts = stored.map((each) => each.text);
    texts.forEach(noteSources);
    return { text: texts[0], exact: stored.some(({ exact }) => exact) || undefined, content: texts.slice(1) };
  }
  if (editor && update.inline.size > 0) {
    const baselines = new Map([...update.inline].map(([start, output]) => [start, mask(output)]));
    await withEditLock(editor.source.path, host.clock, () => writeInline(editor, baselines));
  }
  if (update.entries.size + update.dropped.length > 0) {
    for (const [key, entry] of update.entries) {
      noteSources(key);
      Object.assign(entry, mask(entry));
    }
    await withEditLock(snapPath, host.clock, () => writeEntries(snapPath, update));
  }
  return { count: update.inline.size + update.entries.size, sources };
}
