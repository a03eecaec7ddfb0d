/** For commands that run a rondo and never compare its baselines. */
import { plural } from "../base/text.ts";
import type { RootPlan } from "./plan.ts";
import { walk } from "./walk.ts";

/** Says how many steps of these rondos and their motifs have a baseline, if any has. */
export function uncheckedBaselines(plans: readonly RootPlan[]): string[] {
  const steps = new Set(plans.flatMap((plan) => [...walk(plan)].map(({ step }) => step)));
  const { length } = [...steps].filter(({ action }) =>
    action.kind === "call" && action.baseline && action.snapshot !== false
  );
  return length > 0 ? [`${plural(length, "baseline")} unchecked; play --snapshot compares them`] : [];
}
