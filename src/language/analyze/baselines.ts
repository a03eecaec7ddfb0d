/** Baselines that a run does not compare. */
import { plural } from "../../base/text.ts";
import type { RootPlan, Step } from "../plan.ts";
import { allSteps } from "./walk.ts";

/** Whether a step has a baseline that `--snapshot` would compare. */
export function hasBaseline({ action }: Step): boolean {
  return action.kind === "call" && action.baseline !== undefined && action.snapshot !== false;
}

/** The remark for a number of baselines that were not compared, unless it is 0. `flag` is what compares them. */
export function baselineRemark(count: number, flag: string): string[] {
  return count > 0 ? [`${plural(count, "baseline")} unchecked; ${flag} compares them`] : [];
}

/** That remark for a command that never compares them, over all the steps of some rondos and their motifs. */
export function uncheckedBaselines(plans: readonly RootPlan[]): string[] {
  const steps = new Set(plans.flatMap((plan) => allSteps(plan)));
  return baselineRemark([...steps].filter(hasBaseline).length, "play --snapshot");
}
