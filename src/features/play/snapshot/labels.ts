/** Names for calls and rows in a snap file. They hold no position, so adding a step or moving a row shifts none. */
import { isCollection, type Json, sortedJson } from "../../../base/json.ts";
import type { ValueTemplate } from "../../../language/expr/template_value.ts";
import type { Plan, RootPlan, Step } from "../../../language/plan.ts";
import type { DataRows } from "../../../language/data/rows.ts";

/** A value as it was written: what fills its templates may change from run to run. */
function written(value: ValueTemplate): Json {
  if (value.kind === "literal") return value.value;
  if (value.kind === "data") return isCollection(value.value.json) ? value.value.json : value.value.text;
  if (value.kind === "text") return value.template.text;
  return value.kind === "list"
    ? value.items.map(written)
    : Object.fromEntries(value.entries.map(([key, item]) => [key, written(item)]));
}

function inputOf({ action }: Step): Json | undefined {
  if (action.kind === "motif") {
    return action.with.size > 0 ? written({ kind: "map", entries: [...action.with] }) : undefined;
  }
  if (action.kind !== "call") return undefined;
  const { target } = action;
  if (target.kind === "run") return target.argv.slice(1).map(({ text }) => text);
  return target.kind === "complete"
    ? target.value?.text
    : "args" in target && target.args
    ? written(target.args)
    : undefined;
}

/** Makes labels distinct: the second of a kind ends in ` #2`. */
export function numbering(): (label: string) => string {
  const counts = new Map<string, number>();
  return (label) => {
    const count = (counts.get(label) ?? 0) + 1;
    counts.set(label, count);
    return count === 1 ? label : `${label} #${count}`;
  };
}

function labelFile(plan: Plan, labels: Map<Step, string>): void {
  const distinct = numbering();
  const label = (step: Step): void => {
    const { action, name, server } = step;
    if (action.kind === "block") [...action.block, ...action.rescue, ...action.always].forEach(label);
    const input = inputOf(step);
    labels.set(
      step,
      distinct(
        `${name.text}${server ? ` on ${server.name}` : ""}${input === undefined ? "" : ` ${sortedJson(input)}`}`,
      ),
    );
  };
  plan.steps.forEach(label);
}

/** Each step's label: its name and its arguments. */
export function stepLabels(plan: RootPlan): Map<Step, string> {
  const labels = new Map<Step, string>();
  for (const file of [plan, ...plan.motifs]) labelFile(file, labels);
  return labels;
}

/** Each row's label: its cells. */
export function rowLabels(rows: DataRows): string[] {
  const distinct = numbering();
  return Array.from({ length: rows.length }, (_, index) => distinct(sortedJson(Object.fromEntries(rows.at(index)))));
}

/** Whether a call's label has a loop item in it, and ends in one of these steps' labels. */
export function isOfLoopItem(call: string, steps: ReadonlySet<string>): boolean {
  const ends = [...call.matchAll(/ > /g)].map(({ index }) => call.slice(index + 3));
  return /(^| > )\[/.test(call) && ends.some((end) => steps.has(end) || steps.has(end.replace(/ #\d+$/, "")));
}
