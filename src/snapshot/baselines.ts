/** One rondo's baselines under `--snapshot` and `--update`. */
import { assertWritable, writeAtomically } from "../base/atomic_write.ts";
import { EXIT, type Failure, failure, mistake } from "../base/errors.ts";
import { decodeSource, encodeText, encodingOf, readBytes } from "../base/files.ts";
import type { Redactor } from "../base/redactor.ts";
import type { Snapshot } from "../engine/run.ts";
import type { RootPlan, Step } from "../plan/plan.ts";
import { namesRead } from "../plan/references.ts";
import type { DataRows } from "../rondo/data.ts";
import { ResultEditor } from "../rondo/edit_results.ts";
import { baselineText, mismatch } from "./compare.ts";
import { numbering, rowLabels, stepLabels } from "./labels.ts";
import { type Kept, keyOf, readSnapFile, writeSnapFile } from "./snap_file.ts";

/** How to treat baselines. */
export interface BaselineOptions {
  update: boolean;
  rows?: DataRows;
  redactor: Redactor;
}

/** A text with a template in the place of a folder that differs from run to run, or from machine to machine. */
function named(text: string, folder: string | undefined, name: string): string {
  const spellings = folder ? [folder, JSON.stringify(folder).slice(1, -1)] : [];
  return spellings.reduce((done, each) => done.replaceAll(each, `{{${name}}}`), text);
}

/** Compares outputs with baselines, or collects the new ones and writes them at the end. */
export class Baselines {
  readonly #path: string;
  readonly #kept: Map<string, Kept>;
  readonly #editor: ResultEditor;
  readonly #steps: Map<Step, string>;
  readonly #rows: string[];
  readonly #maskedRows: string[] = [];
  readonly #distinctRow = numbering();
  /** The rondo's folder, where the rondo sends it. */
  readonly #folder?: string;
  readonly #newInline = new Map<number, string>();
  readonly #newKept = new Map<string, Kept>();
  readonly #used = new Set<string>();
  readonly #usedRows = new Set<string>();

  constructor(readonly plan: RootPlan, readonly options: BaselineOptions) {
    this.#path = `${plan.source.path}.snap`;
    this.#kept = readSnapFile(this.#path);
    this.#editor = new ResultEditor(plan.source);
    this.#steps = stepLabels(plan);
    this.#rows = options.rows ? rowLabels(options.rows) : [""];
    const sendsFolder = [plan, ...plan.motifs].some((file) => namesRead(file).has("rondo_dir"));
    this.#folder = sendsFolder && plan.folder.length > 1 ? plan.folder : undefined;
    if (options.update) assertWritable(plan.source.path);
  }

  /** The judge for one run of the rondo. `tmpDir` gives that run's folder, which baselines hold as `{{tmp_dir}}`. */
  judge(rowIndex: number, tmpDir: () => string | undefined): (snapshot: Snapshot) => Failure[] {
    const distinct = numbering();
    const steady = (text: string): string => {
      const folder = tmpDir();
      return this.options.redactor.mask(named(named(text, folder, "tmp_dir"), this.#folder, "rondo_dir"));
    };
    return (snapshot) => {
      const parts = [...snapshot.trail, snapshot.step].map((part) =>
        typeof part === "string" ? `[${part}]` : this.#steps.get(part)
      );
      return this.#judge(
        snapshot,
        { row: this.#rowLabel(rowIndex, steady), call: distinct(steady(parts.join(" > "))) },
        steady,
      );
    };
  }

  /** Rows that differ only in a secret look alike once masked, and are numbered. */
  #rowLabel(index: number, steady: (text: string) => string): string {
    return this.#maskedRows[index] ??= this.#distinctRow(steady(this.#rows[index]));
  }

  #judge(snapshot: Snapshot, place: Omit<Kept, "text">, steady: (text: string) => string): Failure[] {
    const { step, call, trail, blocks, rules, passed } = snapshot;
    const key = keyOf(place);
    const inline = trail.length === 0 && !this.options.rows && this.#editor.canEdit(step.start);
    const kept = inline ? undefined : this.#kept.get(key);
    if (!inline) this.#used.add(key);
    this.#usedRows.add(place.row);
    const baseline = kept?.text ?? (call.baseline && baselineText(call.baseline.blocks, blocks));
    const output = steady(snapshot.output);
    const found = baseline === undefined ? undefined : mismatch(steady(baseline), output, rules);
    if (baseline !== undefined && !found) return [];
    if (this.options.update) {
      if (passed && inline) this.#newInline.set(step.start, output);
      else if (passed) this.#newKept.set(key, { ...place, text: output });
      return [];
    }
    const details = { span: kept ? step.span : call.baseline?.span ?? step.span, cause: "check failed" };
    if (!found) {
      const hint = "record one with --update, or leave the call out with snapshot: false";
      return [failure(EXIT.failed, "this call has no baseline", { ...details, hint })];
    }
    const message = `the output differs from its baseline${kept ? ` in ${this.#path}` : ""}`;
    return [
      failure(EXIT.failed, message, { ...details, ...found, hint: "if the change is meant, run again with --update" }),
    ];
  }

  /**
   * Writes what changed, and gives the number of baselines. After a `complete` run, one in which no step was left out,
   * the snap file also loses the baselines of the same rows that no call asked for.
   */
  save(complete: boolean): number {
    const mask = (text: string): string => this.options.redactor.mask(text);
    const { path, text } = this.plan.source;
    if (this.#newInline.size > 0) {
      const bytes = readBytes(path);
      if (decodeSource(path, bytes).text !== text) {
        throw mistake(`${path} changed during the run, so no baseline was written`);
      }
      const edited = this.#editor.withResults(
        new Map([...this.#newInline].map(([start, output]) => [start, mask(output)])),
      );
      writeAtomically(path, encodeText(edited, encodingOf(bytes)));
    }
    const stale = [...this.#kept].filter(([key, { row }]) =>
      complete && this.#usedRows.has(row) && !this.#used.has(key)
    );
    if (this.#newKept.size + stale.length > 0) {
      // Another shard may have written since the run began.
      const kept = readSnapFile(this.#path);
      for (const [key] of stale) kept.delete(key);
      for (const [key, entry] of this.#newKept) kept.set(key, { ...entry, text: mask(entry.text) });
      writeSnapFile(this.#path, kept);
    }
    return this.#newInline.size + this.#newKept.size;
  }
}
