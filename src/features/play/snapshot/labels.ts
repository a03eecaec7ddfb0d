/**
 * The names of calls and rows in a snap file. They are part of its format, and must not change. They contain no
 * position, so that they stay the same when a step is added or a row is moved.
 */
import { isCollection, type Json, sortedJson } from "../../../base/json.ts";
import type { Snapshot } from "../../../engine/run.ts";
import { stepsOfBlock } from "../../../language/analyze/walk.ts";
import type { DataRows } from "../../../language/data/rows.ts";
import type { ValueTemplate } from "../../../language/expr/template_value.ts";
import type { RootPlan, Step } from "../../../language/plan.ts";

/** The templates stay unexpanded, because their values may change from run to run. */
function asWritten(value: ValueTemplate): Json {
  if (value.kind === "literal") return value.value;
  if (value.kind === "data") return isCollection(value.value.json) ? value.value.json : value.value.text;
  if (value.kind === "text") return value.template.text;
  if (value.kind === "list") return value.items.map(asWritten);
  return Object.fromEntries(value.entries.map(([key, item]) => [key, asWritten(item)]));
}

function argumentsOf({ action }: Step): Json | undefined {
  if (action.kind === "motif" && action.with.size > 0) return asWritten({ kind: "map", entries: [...action.with] });
  if (action.kind !== "call") return undefined;
  const { target } = action;
  if (target.kind === "run") return target.argv.slice(1).map(({ text }) => text);
  if (target.kind === "complete") return target.value?.text;
  return "args" in target && target.args ? asWritten(target.args) : undefined;
}

/** Returns a function that makes labels distinct: the second of two equal ones ends in ` #2`. */
export function numberDuplicates(): (label: string) => string {
  const counts = new Map<string, number>();
  return (label) => {
    const count = (counts.get(label) ?? 0) + 1;
    counts.set(label, count);
    return count === 1 ? label : `${label} #${count}`;
  };
}

/** A step's label is its name, its server and its arguments. The steps in a block are numbered before the block. */
export function stepLabels(plan: RootPlan): Map<Step, string> {
  const labels = new Map<Step, string>();
  for (const file of [plan, ...plan.motifs]) {
    const numbered = numberDuplicates();
    const addLabel = (step: Step): void => {
      if (step.action.kind === "block") stepsOfBlock(step.action).forEach(addLabel);
      const name = step.server ? `${step.name.text} on ${step.server.name}` : step.name.text;
      const args = argumentsOf(step);
      labels.set(step, numbered(args === undefined ? name : `${name} ${sortedJson(args)}`));
    };
    file.steps.forEach(addLabel);
  }
  return labels;
}

export function rowLabels(rows: DataRows): string[] {
  const numbered = numberDuplicates();
  return Array.from({ length: rows.length }, (_, index) => numbered(sortedJson(Object.fromEntries(rows.at(index)))));
}

/** The motif steps and loop items that lead to a call, and then its own step: `login > [admin] > whoami`. */
export function callLabel({ trail, step }: Snapshot, labels: ReadonlyMap<Step, string>): string {
  return [...trail, step].map((part) => typeof part === "string" ? `[${part}]` : labels.get(part)).join(" > ");
}

/** Whether a call's label in a snap file has a loop item in it, and ends in one of these steps' labels. */
export function isLoopCall(call: string, labels: ReadonlySet<string>): boolean {
  const endings = [...call.matchAll(/ > /g)].map(({ index }) => call.slice(index + " > ".length));
  return /(^| > )\[/.test(call) && endings.some((end) => labels.has(end) || labels.has(end.replace(/ #\d+$/, "")));
}
