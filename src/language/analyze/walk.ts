/** Lists the steps that a plan contains. What they would do in a run is the evaluator's job. */
import { needsServer } from "../calls/table.ts";
import type { Action, Block, Plan, RootPlan, Step } from "../plan.ts";

export const stepsOfBlock = ({ block, rescue, always }: Block): Step[] => [...block, ...rescue, ...always];

/** These steps and those in their blocks, each before the steps inside it. Motifs are not entered. */
function flattenSteps(steps: readonly Step[]): Step[] {
  const inside = (block: Block): Step[] => flattenSteps(stepsOfBlock(block));
  return steps.flatMap((step) => step.action.kind === "block" ? [step, ...inside(step.action)] : step);
}

/** Every step of a rondo and its motifs, once, in the order in which a run would first come to it. */
export function allSteps(plan: Plan, seen: Set<Plan> = new Set()): Step[] {
  if (seen.has(plan)) return [];
  seen.add(plan);
  const steps = flattenSteps(plan.steps);
  return steps.flatMap((step) => step.action.kind === "motif" ? [step, ...allSteps(step.action.plan, seen)] : step);
}

/** Whether a rondo, or one of its motifs, has `secrets`. */
export function hasSecrets(plan: RootPlan): boolean {
  return [plan, ...plan.motifs].some(({ secrets }) => secrets.length > 0);
}

export function usesServer(action: Action): boolean {
  return action.kind === "call" ? needsServer(action.target) : action.kind === "restart";
}

export function firstServerCall(plan: Plan): Step | undefined {
  return allSteps(plan).find(({ action }) => usesServer(action));
}

/** The variables that these steps, and those in their blocks, may set for later steps. */
export function namesSetBy(steps: readonly Step[]): string[] {
  return steps.flatMap(({ action, echo, loop, parallel }) => {
    if (action.kind === "block") return loop && parallel ? [] : namesSetBy(stepsOfBlock(action));
    if (action.kind === "set") return action.assignments.map(([name]) => name);
    return echo ? [echo] : [];
  });
}

/** Whether a step inside a parallel step of this file sets the variable. */
export function isSetInBranch(name: string, plan: Plan): boolean {
  return flattenSteps(plan.steps).some(({ action, parallel }) => {
    return parallel && action.kind === "block" && namesSetBy(stepsOfBlock(action)).includes(name);
  });
}
