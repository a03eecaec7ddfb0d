/** One rondo's baselines under `--snapshot` and `--update`. */
import { assertWritable } from "../../../base/atomic_write.ts";
import { createFailure, EXIT, type Failure, type Note } from "../../../base/errors.ts";
import { plural } from "../../../base/text.ts";
import type { Snapshot } from "../../../engine/run.ts";
import type { TmpDir } from "../../../engine/tmp_dir.ts";
import { unmadeTmpDir } from "../../../language/analyze/preflight.ts";
import { namesRead } from "../../../language/analyze/references.ts";
import type { DataRows } from "../../../language/data/rows.ts";
import { type RondoInputs, rowVariables } from "../../../language/inputs.ts";
import type { RootPlan, Step } from "../../../language/plan.ts";
import { Scope } from "../../../language/scope.ts";
import type { SuitePart } from "../../../language/step_context.ts";
import type { TestFilter } from "../../../language/test_context.ts";
import { type Baseline, ResultEditor } from "../../../language/yaml/edit_results.ts";
import type { Host } from "../../../process/host.ts";
import { baselineText } from "./compare.ts";
import { compareMasked, lacksSources } from "./compare_masked.ts";
import { compareContent, contentBesideOutput } from "./content.ts";
import { RowCoverage } from "./coverage.ts";
import { EntryIndex, labelSpeller, type Spellings } from "./entry_index.ts";
import { callLabel, isLoopCall, rowLabels, stepLabels } from "./labels.ts";
import { keyOf, readSnapFile, type SnapEntry } from "./snap_file.ts";
import { type Saved, saveUpdate, type Update } from "./update.ts";

const CHANGED = { code: "check_failed", hint: "if the change is meant, run again with --update" } as const;
const CHANGED_OUTPUT_HINT =
  `${CHANGED.hint}; leave out what always varies with snapshot: {ignore: PATH} or {mask: PATTERN}`;

interface BaselineOptions {
  update: boolean;
  rows?: DataRows;
  inputs: RondoInputs;
  filter: TestFilter;
  host: Host;
}

/** `storedRows` collects the row's labels as the snap file spells them. */
type CallLabels = { rows: Spellings; calls: Spellings; storedRows: string[] };

/** Puts a template in the place of a folder that differs from run to run, or from machine to machine. */
function replaceFolder(text: string, folder: string | undefined, template: string): string {
  if (!folder) return text;
  return text.replaceAll(folder, template).replaceAll(JSON.stringify(folder).slice(1, -1), template);
}

function ownBaseline({ call, blocks }: Snapshot): Baseline | undefined {
  const stored = call.baseline?.blocks;
  const exact = stored?.some((block) => block.exact);
  return stored && { text: baselineText(stored, blocks), exact, content: call.baseline!.content };
}

/** Whether a call is made once in a run, so that its step can hold its baseline. A hook of a test runs for each test. */
function isMadeOnce({ trail, part }: Snapshot): boolean {
  return trail.length === 0 && !(part?.hook && part.test);
}

/**
 * Lives for the whole run. Each row begins with `startRow`, and its outputs are compared, or collected under `update`.
 * After the last row, `save` writes what was collected, or `findUnused` looks for baselines that were never compared.
 */
export class Baselines {
  readonly #snapPath: string;
  readonly #index: EntryIndex;
  /** Under `--data` no step holds its own baseline. */
  readonly #editor?: ResultEditor;
  readonly #stepLabels: Map<Step, string>;
  readonly #rowLabels: string[];
  readonly #rowSpellings: Spellings[] = [];
  readonly #spellRow: (label: string) => Spellings;
  /** The rondo's folder, if the rondo reads it. */
  readonly #folder?: string;
  readonly #update: Update = { inline: new Map(), entries: new Map(), dropped: [] };
  readonly #used = new Set<SnapEntry>();
  /** For each label, the rows that were played under it. */
  readonly #playedRows = new Map<string, RowCoverage[]>();

  constructor(readonly plan: RootPlan, readonly options: BaselineOptions) {
    this.#snapPath = `${plan.source.path}.snap`;
    this.#index = new EntryIndex(readSnapFile(this.#snapPath));
    // It parses the rondo again. A comparison needs it only to choose between a step's result and an entry.
    const needsEditor = !options.rows && (options.update || this.#index.entries.size > 0);
    this.#editor = needsEditor ? new ResultEditor(plan.source) : undefined;
    this.#stepLabels = stepLabels(plan);
    this.#rowLabels = options.rows ? rowLabels(options.rows) : [""];
    this.#spellRow = labelSpeller(options.host.redactor);
    const readsFolder = [plan, ...plan.motifs].some((file) => namesRead(file).has("rondo_dir"));
    this.#folder = readsFolder && plan.folder.length > 1 ? plan.folder : undefined;
    if (options.update) assertWritable(plan.source.path);
  }

  startRow(index: number, tmpDir: TmpDir) {
    const { filter, host } = this.options;
    const spellCall = labelSpeller(host.redactor);
    // `setup` and `teardown` may run any number of times, and each time their calls have the same labels.
    const fixtureSpellers = new WeakMap<SuitePart, typeof spellCall>();
    function spellerFor({ part }: Snapshot): typeof spellCall {
      if (part?.hook !== "setup" && part?.hook !== "teardown") return spellCall;
      if (!fixtureSpellers.has(part)) fixtureSpellers.set(part, labelSpeller(host.redactor));
      return fixtureSpellers.get(part)!;
    }
    const storedRows: string[] = [];
    const coverage = new RowCoverage(this.plan.suite, filter, host.redactor);
    const normalizeIn = (folder: string | undefined, text: string): string =>
      replaceFolder(replaceFolder(text, folder, "{{tmp_dir}}"), this.#folder, "{{rondo_dir}}");
    // The label is made as late as possible, when the row's secrets are known.
    const rowSpellings = (): Spellings => this.#spellRowsUpTo(index, (text) => normalizeIn(tmpDir.made, text));
    return {
      compare: (snapshot: Snapshot): Failure[] => {
        const normalize = (text: string): string => normalizeIn(snapshot.ownTmpDir ?? tmpDir.made, text);
        const calls = spellerFor(snapshot)(normalize(callLabel(snapshot, this.#stepLabels)));
        return this.#compare(snapshot, { rows: rowSpellings(), calls, storedRows }, normalize);
      },
      coverage,
      onRowEnd: (): void => {
        for (const row of rowSpellings().concat(storedRows)) {
          this.#playedRows.set(row, [...this.#playedRows.get(row) ?? [], coverage]);
        }
      },
    };
  }

  /**
   * Rows that differ only in a secret are equal once masked, and are numbered. Every shard must give a row the same
   * number, so the rows that this one skips are counted too.
   */
  #spellRowsUpTo(index: number, normalize: (text: string) => string): Spellings {
    for (let next = this.#rowSpellings.length; next <= index; next++) {
      if (next < index) this.#learnSecretsOfRow(next);
      this.#rowSpellings.push(this.#spellRow(normalize(this.#rowLabels[next])));
    }
    return this.#rowSpellings[index];
  }

  #learnSecretsOfRow(index: number): void {
    if (this.plan.secrets.length === 0) return;
    const { rows, inputs, host } = this.options;
    const variables = rowVariables(rows, index, inputs);
    Scope.root(this.plan, { variables, tmpDir: unmadeTmpDir }, host).learnSecrets();
  }

  #compare(snapshot: Snapshot, labels: CallLabels, normalize: (text: string) => string): Failure[] {
    const { step, call, passed, rules } = snapshot;
    const { redactor } = this.options.host;
    const isInline = isMadeOnce(snapshot) && this.#editor?.canEdit(step.start);
    const entry = isInline ? undefined : this.#index.find(labels.rows, labels.calls);
    if (entry) this.#used.add(entry);
    if (entry && !labels.storedRows.includes(entry.row)) labels.storedRows.push(entry.row);
    const stored = entry ?? ownBaseline(snapshot);
    const baseline = stored && { text: normalize(stored.text), exact: stored.exact };
    const output = { text: normalize(snapshot.output.text), isPlainText: snapshot.output.isPlainText };
    const content = snapshot.result && contentBesideOutput(snapshot.result).map(normalize);
    const difference = baseline && compareMasked(baseline, output, rules, redactor);
    const contentDifference = stored && content &&
      compareContent(stored, { text: output.text, content }, rules, redactor);
    // A baseline of a known bug would keep the bug, and the lack of one must not pass for it.
    const isKnownBug = snapshot.part?.test?.knownBug !== undefined;
    if (isKnownBug && (!baseline || (this.options.update && snapshot.part!.hook))) return [];
    if (this.options.update && !isKnownBug) {
      const isCurrent = baseline && !difference && !contentDifference && !lacksSources(baseline, output.text, redactor);
      if (!passed || isCurrent) return [];
      if (entry) this.#update.dropped.push(entry);
      const [row] = labels.rows;
      const newEntry = { row, call: labels.calls[0], text: output.text, content };
      if (isInline) this.#update.inline.set(step.start, { text: output.text, content });
      else this.#update.entries.set(keyOf(newEntry), newEntry);
      return [];
    }
    const span = entry ? step.span : call.baseline?.span ?? step.span;
    if (!baseline) {
      const hint = "record one with --update, or leave the call out with snapshot: false";
      const notes = isInline ? undefined : this.#maskedLabelsNote();
      return [createFailure(EXIT.failed, "this call has no baseline", { code: "check_failed", span, notes, hint })];
    }
    const first = difference ?? contentDifference;
    if (!first) return [];
    const subject = difference ? "the output" : "the content beside the output";
    const message = `${subject} differs from its baseline${entry ? ` in ${this.#snapPath}` : ""}`;
    const hint = first.hint ?? (isKnownBug ? undefined : CHANGED_OUTPUT_HINT);
    return [createFailure(EXIT.failed, message, { ...CHANGED, ...first, span, hint })];
  }

  #maskedLabelsNote(): Note[] | undefined {
    const { hasMasks, sources } = this.#index;
    if (!hasMasks) return undefined;
    const secret = sources.size > 0 ? `the value of ${[...sources].join(", ")}` : "a secret";
    const text = `some rows or calls in ${this.#snapPath} have ${secret} masked, and are found only where it is secret`;
    return [{ label: "note", text }];
  }

  /** The entries that no call used, in the rows that were played. */
  #unusedEntries(): SnapEntry[] {
    return [...this.#index.entries.values()]
      .filter((entry) => !this.#used.has(entry) && this.#playedRows.has(entry.row));
  }

  #isCovered({ row, call }: SnapEntry): boolean {
    return this.#playedRows.get(row)!.every((coverage) => coverage.covers(call));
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
    const lost = unused.filter((entry) => this.#isCovered(entry) && isLoopCall(entry.call, labels));
    const count = unused.length - lost.length;
    if (lost.length === 0) return { path, count };
    const message = `a loop no longer makes ${plural(lost.length, "call")} with a baseline`;
    const notes = [{ label: "not made", text: lost.map(({ row, call }) => `${row} ${call}`.trim()).join("\n") }];
    return { path, count, failure: createFailure(EXIT.failed, message, { ...CHANGED, notes }) };
  }

  /** Writes the new baselines. A complete row loses the entries that no call used. */
  save(): Promise<Saved> {
    const stale = this.#unusedEntries().filter((entry) => this.#isCovered(entry));
    const update = { ...this.#update, dropped: this.#update.dropped.concat(stale) };
    return saveUpdate(update, { editor: this.#editor, snapPath: this.#snapPath }, this.options.host);
  }
}
