/** One rondo's baselines under `--snapshot` and `--update`. */
import { assertWritable, writeAtomically } from "../../../base/atomic_write.ts";
import { createFailure, EXIT, type Failure, usageError } from "../../../base/errors.ts";
import { decodeSource, encodeText, encodingOf, readBytes } from "../../../base/files.ts";
import { plural } from "../../../base/text.ts";
import type { Snapshot, StepResult } from "../../../engine/run.ts";
import type { TmpDir } from "../../../engine/tmp_dir.ts";
import { namesRead } from "../../../language/analyze/references.ts";
import type { TagFilter } from "../../../language/analyze/tags.ts";
import type { DataRows } from "../../../language/data/rows.ts";
import type { RootPlan, Step } from "../../../language/plan.ts";
import { ResultEditor } from "../../../language/yaml/edit_results.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import { baselineText, mismatch } from "./compare.ts";
import { callLabel, isLoopCall, numberDuplicates, rowLabels, stepLabels } from "./labels.ts";
import { keyOf, readSnapFile, type SnapEntry, type SnapLabels, writeSnapFile } from "./snap_file.ts";

const CHANGED = { code: "check_failed", hint: "if the change is meant, run again with --update" } as const;

interface BaselineOptions {
  update: boolean;
  rows?: DataRows;
  filter: TagFilter;
  redactor: Redactor;
}

/** Puts a template in the place of a folder that differs from run to run, or from machine to machine. */
function replaceFolder(text: string, folder: string | undefined, template: string): string {
  if (!folder) return text;
  return text.replaceAll(folder, template).replaceAll(JSON.stringify(folder).slice(1, -1), template);
}

/**
 * Lives for the whole run. Each row begins with `startRow`, and its outputs are compared, or collected under `update`.
 * After the last row, `save` writes what was collected, or `findUnused` looks for baselines that were never compared.
 */
export class Baselines {
  readonly #snapPath: string;
  readonly #entries: Map<string, SnapEntry>;
  readonly #editor: ResultEditor;
  readonly #stepLabels: Map<Step, string>;
  readonly #rowLabels: string[];
  readonly #maskedRowLabels: string[] = [];
  /** Rows that differ only in a secret are equal once they are masked. */
  readonly #numberRow = numberDuplicates();
  /** The rondo's folder, if the rondo reads it. */
  readonly #folder?: string;
  /** The new baselines for the rondo's own file, by the offset of their step. */
  readonly #newInline = new Map<number, string>();
  readonly #newEntries = new Map<string, SnapEntry>();
  readonly #usedKeys = new Set<string>();
  /** For each row that was played: whether it was complete, with no step failed or left out. */
  readonly #isRowComplete = new Map<string, boolean>();

  constructor(readonly plan: RootPlan, readonly options: BaselineOptions) {
    this.#snapPath = `${plan.source.path}.snap`;
    this.#entries = readSnapFile(this.#snapPath);
    this.#editor = new ResultEditor(plan.source);
    this.#stepLabels = stepLabels(plan);
    this.#rowLabels = options.rows ? rowLabels(options.rows) : [""];
    const readsFolder = [plan, ...plan.motifs].some((file) => namesRead(file).has("rondo_dir"));
    this.#folder = readsFolder && plan.folder.length > 1 ? plan.folder : undefined;
    if (options.update) assertWritable(plan.source.path);
  }

  startRow(index: number, tmpDir: TmpDir) {
    const { filter, redactor } = this.options;
    const numberCall = numberDuplicates();
    let isComplete = !filter.tags?.length && !filter.skipTags?.length;
    const normalize = (text: string): string => {
      const withoutTmpDir = replaceFolder(text, tmpDir.made, "{{tmp_dir}}");
      return redactor.maskForComparison(replaceFolder(withoutTmpDir, this.#folder, "{{rondo_dir}}"));
    };
    // The label is made as late as possible, when the row's secrets are known.
    const rowLabel = (): string => {
      this.#maskedRowLabels[index] ??= this.#numberRow(normalize(this.#rowLabels[index]));
      return this.#maskedRowLabels[index];
    };
    return {
      compare: (snapshot: Snapshot): Failure[] => {
        const call = numberCall(normalize(callLabel(snapshot, this.#stepLabels)));
        return this.#compare(snapshot, { row: rowLabel(), call }, normalize);
      },
      onStepEnd({ status, skipReason }: StepResult): void {
        if (status !== "ok" && skipReason !== "no_items") isComplete = false;
      },
      onRowEnd: (): void => {
        this.#isRowComplete.set(rowLabel(), isComplete && this.#isRowComplete.get(rowLabel()) !== false);
      },
    };
  }

  #compare(snapshot: Snapshot, labels: SnapLabels, normalize: (text: string) => string): Failure[] {
    const { step, call, passed } = snapshot;
    const key = keyOf(labels);
    const isInline = snapshot.trail.length === 0 && !this.options.rows && this.#editor.canEdit(step.start);
    const entry = isInline ? undefined : this.#entries.get(key);
    if (!isInline) this.#usedKeys.add(key);
    const baseline = entry?.text ?? (call.baseline && baselineText(call.baseline.blocks, snapshot.blocks));
    const output = normalize(snapshot.output.text);
    const { rules, output: { isPlainText } } = snapshot;
    const difference = baseline !== undefined && mismatch(normalize(baseline), output, rules, isPlainText);
    if (baseline !== undefined && !difference) return [];
    if (this.options.update) {
      if (passed && isInline) this.#newInline.set(step.start, output);
      else if (passed) this.#newEntries.set(key, { ...labels, text: output });
      return [];
    }
    const span = entry ? step.span : call.baseline?.span ?? step.span;
    if (!difference) {
      const hint = "record one with --update, or leave the call out with snapshot: false";
      return [createFailure(EXIT.failed, "this call has no baseline", { code: "check_failed", span, hint })];
    }
    const message = `the output differs from its baseline${entry ? ` in ${this.#snapPath}` : ""}`;
    return [createFailure(EXIT.failed, message, { ...CHANGED, ...difference, span })];
  }

  /** The entries that no call used, in the rows that were played. */
  #unusedEntries(): SnapEntry[] {
    return [...this.#entries.values()]
      .filter((entry) => this.#isRowComplete.has(entry.row) && !this.#usedKeys.has(keyOf(entry)));
  }

  /** Fails if a loop has lost items that have baselines, and counts the other baselines that no call used. */
  findUnused(): { path: string; count: number; failure?: Failure } {
    const path = this.#snapPath;
    const unused = this.#unusedEntries();
    if (unused.length === 0) return { path, count: 0 };
    const compared = [...this.#stepLabels].filter(([{ action }]) =>
      action.kind === "call" && action.snapshot !== false
    );
    const labels = new Set(compared.map(([, label]) => label));
    const lost = unused.filter(({ row, call }) => this.#isRowComplete.get(row) && isLoopCall(call, labels));
    const count = unused.length - lost.length;
    if (lost.length === 0) return { path, count };
    const message = `a loop no longer makes ${plural(lost.length, "call")} with a baseline`;
    const notes = [{ label: "not made", text: lost.map(({ row, call }) => `${row} ${call}`.trim()).join("\n") }];
    return { path, count, failure: createFailure(EXIT.failed, message, { ...CHANGED, notes }) };
  }

  /** Writes the new baselines and returns their number. A complete row loses the entries that no call used. */
  save(): number {
    // A secret may have become known after the output that contains it.
    const mask = (text: string): string => this.options.redactor.maskForComparison(text);
    if (this.#newInline.size > 0) {
      const { path, text } = this.plan.source;
      const bytes = readBytes(path);
      const hasChanged = decodeSource(path, bytes).text !== text;
      if (hasChanged) throw usageError(`${path} changed during the run, so no baseline was written`);
      const results = new Map([...this.#newInline].map(([start, output]) => [start, mask(output)]));
      writeAtomically(path, encodeText(this.#editor.withResults(results), encodingOf(bytes)));
    }
    const stale = this.#unusedEntries().filter(({ row }) => this.#isRowComplete.get(row));
    if (this.#newEntries.size + stale.length > 0) {
      // Another shard may have written the file since the run began.
      const entries = readSnapFile(this.#snapPath);
      for (const entry of stale) entries.delete(keyOf(entry));
      for (const [key, entry] of this.#newEntries) entries.set(key, { ...entry, text: mask(entry.text) });
      writeSnapFile(this.#snapPath, entries);
    }
    return this.#newInline.size + this.#newEntries.size;
  }
}
