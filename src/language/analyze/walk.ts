/** Lists the steps that a plan contains. What they would do in a run is the evaluator's job. */
import { needsServer } from "../calls/table.ts";
import type { Block, Plan, Step } from "../plan.ts";

export const stepsOfBlock = ({ block, rescue, always }: Block): Step[] => [...block, ...rescue, ...always];

/** These steps and those in their blocks, each before the steps inside it. Motifs are not entered. */
export function flattenSteps(steps: readonly Step[]): Step[] {
  const inside = ({ action }: Step): Step[] => action.kind === "block" ? flattenSteps(stepsOfBlock(action)) : [];
  return steps.flatMap((step) => [step, ...inside(step)]);
}

/** Every step of a rondo and its motifs, once, in the order in which a run would first come to it. */
export function allSteps(plan: Plan, seen: Set<Plan> = new Set()): Step[] {
  if (seen.has(plan)) return [];
  seen.add(plan);
  const inside = ({ action }: Step): Step[] => action.kind === "motif" ? allSteps(action.plan, seen) : [];
  return flattenSteps(plan.steps).flatMap((step) => [step, ...inside(step)]);
}

export function firstServerCall(plan: Plan): Step | undefined {
  return allSteps(plan).find(({ action }) => action.kind === "call" && needsServer(action.target));
}
