/** Replaces the `result` fields of a rondo's steps in its text, and leaves every other byte as it is. */
import { usageError } from "../../base/errors.ts";
import type { Source } from "../../base/source.ts";
import { entriesOf, type Entry, itemsOf, type Mapping, type Node, scalarText } from "./nodes.ts";
import { blockYaml, flowYaml } from "./write.ts";
import { parseYaml } from "./parse.ts";

const STEP_LISTS = ["rondo", "steps", "tasks", "block", "rescue", "always"];
const UNTAGGED = { untagged: true };

const childrenOf = (node: Node): Node[] =>
  node.kind === "list" ? node.items : [...entriesOf(node).values()].map(({ value }) => value);

function ownResult(step: Mapping): Entry | undefined {
  const entry = step.entries.get("result");
  return entry && entry.start >= step.start && entry.start < step.end ? entry : undefined;
}

function holdsAnchor(node: Node, entry: Entry): boolean {
  return node.start >= entry.start && (node.aliased || childrenOf(node).some((child) => holdsAnchor(child, entry)));
}

/** The steps, by where they start, that can take a new `result` without changing what an alias stands for. */
function editableSteps(node: Node | undefined, found = new Map<number, Mapping>()): Map<number, Mapping> {
  for (const key of STEP_LISTS) {
    const list = entriesOf(node).get(key);
    if (!list || list.value.aliased || list.start < node!.start) continue;
    for (const step of itemsOf(list.value)) {
      if (step.kind !== "map" || step.aliased) continue;
      const result = ownResult(step);
      const bracketed = !step.flow || step.source.text[step.start] === "{";
      if (bracketed && !(result && holdsAnchor(result.value, result))) found.set(step.start, step);
      editableSteps(step, found);
    }
  }
  return found;
}

/** Whether `after` is `before` with these baselines, and nothing else changed. */
function isEdited(before: Node, after: Node | undefined, texts: ReadonlyMap<Node, string>): boolean {
  if (before.kind !== after?.kind) return false;
  if (before.kind === "scalar") {
    return after.kind === "scalar" && before.text === after.text && before.plain === after.plain;
  }
  if (before.kind === "list") {
    const items = itemsOf(after);
    return items.length === before.items.length &&
      before.items.every((item, index) => isEdited(item, items[index], texts));
  }
  const [text, entries] = [texts.get(before), entriesOf(after)];
  const kept = [...before.entries].filter(([key]) => text === undefined || key !== "result");
  const written = entriesOf(itemsOf(entries.get("result")?.value)[0]).get("text")?.value;
  return entries.size === kept.length + (text === undefined ? 0 : 1) &&
    (text === undefined || (written !== undefined && scalarText(written) === text)) &&
    kept.every(([key, { value }]) => isEdited(value, entries.get(key)?.value, texts));
}

/** One replacement: from, to, and the new text. */
function edit(step: Mapping, text: string, onOneLine: boolean): [number, number, string] {
  const file = step.source.text;
  const [old, result] = [ownResult(step), [{ type: "text", text }]];
  if (step.flow) {
    const isJson = /^\{\s*"/.test(file.slice(step.start, step.start + 200));
    const entry = isJson
      ? `"result": [{"type": "text", "text": ${flowYaml(text, { ...UNTAGGED, json: true })}}]`
      : `result: ${flowYaml(result, UNTAGGED)}`;
    return old
      ? [old.start, old.valueEnd, entry]
      : [step.lastEnd, step.lastEnd, `${file[step.lastEnd - 1] === ":" ? " " : ""}, ${entry}`];
  }
  const eol = /\r\n?|\n/.exec(file)?.[0] ?? "\n";
  let column = 0;
  while (column < step.start && !/[\r\n]/.test(file[step.start - column - 1])) column++;
  const margin = " ".repeat(column);
  let lineEnd = old?.valueEnd ?? step.lastEnd;
  while (lineEnd < file.length && !/[\r\n]/.test(file[lineEnd])) lineEnd++;
  // A comment after the old value must not end up inside a block of text.
  const isFlow = onOneLine || (old && (file[old.value.start] === "[" || lineEnd > old.valueEnd));
  const entry = isFlow
    ? `result: ${flowYaml(result, UNTAGGED)}`
    : blockYaml({ result }, margin, UNTAGGED).slice(column, -1).replaceAll("\n", eol);
  return old ? [old.start, old.valueEnd, entry] : [lineEnd, lineEnd, eol + margin + entry];
}

/** A rondo's text, ready to take baselines. */
export class ResultEditor {
  readonly #root: Node;
  readonly #steps: Map<number, Mapping>;

  constructor(readonly source: Source) {
    this.#root = parseYaml(source)!;
    this.#steps = editableSteps(this.#root);
  }

  /** Whether the step that starts there can keep a baseline of its own. */
  canEdit(start: number): boolean {
    return this.#steps.has(start);
  }

  /** The text with these baselines, by where each step starts. It is parsed again before it is trusted. */
  withResults(baselines: ReadonlyMap<number, string>): string {
    const texts = new Map(
      [...baselines].sort(([a], [b]) => a - b).map(([start, text]) => [this.#steps.get(start)!, text]),
    );
    for (const onOneLine of [false, true]) {
      let [edited, done] = ["", 0];
      for (const [from, to, entry] of [...texts].map(([step, text]) => edit(step, text, onOneLine))) {
        edited += this.source.text.slice(done, from) + entry;
        done = to;
      }
      edited += this.source.text.slice(done);
      try {
        if (isEdited(this.#root, parseYaml({ path: this.source.path, text: edited }), texts)) return edited;
      } catch {
        // The next style may suit this file.
      }
    }
    throw usageError(`cannot write baselines into ${this.source.path} without changing what else it says`);
  }
}
