/** One rondo's baselines under `--snapshot` and `--update`. */
import { assertWritable, writeAtomically } from "../../../base/atomic_write.ts";
import { createFailure, EXIT, type Failure, usageError } from "../../../base/errors.ts";
import { decodeSource, encodeText, encodingOf, readBytes } from "../../../base/files.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import { plural } from "../../../base/text.ts";
import type { Snapshot } from "../../../engine/run.ts";
import type { RootPlan, Step } from "../../../language/plan.ts";
import { namesRead } from "../../../language/analyze/references.ts";
import type { DataRows } from "../../../language/data/rows.ts";
import { ResultEditor } from "../../../language/yaml/edit_results.ts";
import { baselineText, mismatch } from "./compare.ts";
import { isOfLoopItem, numbering, rowLabels, stepLabels } from "./labels.ts";
import { type Kept, keyOf, readSnapFile, writeSnapFile } from "./snap_file.ts";

/** The baselines of one run of a rondo. */
export interface RowBaselines {
  judge(snapshot: Snapshot): Failure[];
  /** A run is `complete` if no step failed or was left out. */
  end(complete: boolean): void;
}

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
  /** The rows that were played, and whether completely. */
  readonly #played = new Map<string, boolean>();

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

  /** For one run of the rondo. `tmpDir` gives that run's folder, which baselines hold as `{{tmp_dir}}`. */
  row(index: number, tmpDir: () => string | undefined): RowBaselines {
    const distinct = numbering();
    const steady = (text: string): string =>
      this.options.redactor.mask(named(named(text, tmpDir(), "tmp_dir"), this.#folder, "rondo_dir"));
    return {
      judge: (snapshot) => {
        const parts = [...snapshot.trail, snapshot.step].map((part) =>
          typeof part === "string" ? `[${part}]` : this.#steps.get(part)
        );
        const place = { row: this.#rowLabel(index, steady), call: distinct(steady(parts.join(" > "))) };
        return this.#judge(snapshot, place, steady);
      },
      end: (complete) => {
        const row = this.#rowLabel(index, steady);
        this.#played.set(row, complete && this.#played.get(row) !== false);
      },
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
    const baseline = kept?.text ?? (call.baseline && baselineText(call.baseline.blocks, blocks));
    const output = steady(snapshot.output.text);
    const found = baseline === undefined
      ? undefined
      : mismatch(steady(baseline), output, rules, snapshot.output.isPlainText);
    if (baseline !== undefined && !found) return [];
    if (this.options.update) {
      if (passed && inline) this.#newInline.set(step.start, output);
      else if (passed) this.#newKept.set(key, { ...place, text: output });
      return [];
    }
    const details = { span: kept ? step.span : call.baseline?.span ?? step.span, code: "check_failed" as const };
    if (!found) {
      const hint = "record one with --update, or leave the call out with snapshot: false";
      return [createFailure(EXIT.failed, "this call has no baseline", { ...details, hint })];
    }
    const message = `the output differs from its baseline${kept ? ` in ${this.#path}` : ""}`;
    return [
      createFailure(EXIT.failed, message, {
        ...details,
        ...found,
        hint: "if the change is meant, run again with --update",
      }),
    ];
  }

  /** The snap file's baselines that no call asked for, in the rows that were played. */
  #unused(): [string, Kept][] {
    return [...this.#kept].filter(([key, { row }]) => this.#played.has(row) && !this.#used.has(key));
  }

  /** How many baselines no call asked for, and a failure where a loop has lost items for which there are some. */
  leftOver(): { count: number; failures: Failure[] } {
    const unused = this.#unused().map(([, entry]) => entry);
    const compared = [...unused.length > 0 ? this.#steps : []].filter(([{ action }]) =>
      action.kind === "call" && action.snapshot !== false
    );
    const labels = new Set(compared.map(([, label]) => label));
    const lost = unused.filter(({ row, call }) => this.#played.get(row) && isOfLoopItem(call, labels));
    const count = unused.length - lost.length;
    if (lost.length === 0) return { count, failures: [] };
    const failures = [
      createFailure(EXIT.failed, `a loop no longer makes ${plural(lost.length, "call")} with a baseline`, {
        code: "check_failed",
        notes: [{ label: "not made", text: lost.map(({ row, call }) => `${row} ${call}`.trim()).join("\n") }],
        hint: "if the change is meant, run again with --update",
      }),
    ];
    return { count, failures };
  }

  /** Writes what changed, and gives the number of baselines. A complete row loses those that no call asked for. */
  save(): number {
    const mask = (text: string): string => this.options.redactor.mask(text);
    const { path, text } = this.plan.source;
    if (this.#newInline.size > 0) {
      const bytes = readBytes(path);
      if (decodeSource(path, bytes).text !== text) {
        throw usageError(`${path} changed during the run, so no baseline was written`);
      }
      const edited = this.#editor.withResults(
        new Map([...this.#newInline].map(([start, output]) => [start, mask(output)])),
      );
      writeAtomically(path, encodeText(edited, encodingOf(bytes)));
    }
    const stale = this.#unused().filter(([, { row }]) => this.#played.get(row));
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
