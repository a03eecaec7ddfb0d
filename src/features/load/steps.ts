/** The steps that a load run counts. */
import { lineOf } from "../../base/source.ts";
import type { RootPlan, Step } from "../../language/plan.ts";
import { allSteps } from "../../language/analyze/walk.ts";
import type { StepLabel } from "./figures.ts";

/** Each step once, in the order of the rondo, with its label. */
export function labelledSteps(plan: RootPlan): Map<Step, StepLabel> {
  return new Map(
    allSteps(plan).map((step) => {
      const { action, name, span, start } = step;
      const tool = action.kind === "call" && action.target.kind === "tool" ? action.target.name.text : undefined;
      const checks = action.kind === "call" || action.kind === "assert";
      return [step, { name: name.text, tool, checks, file: span.source.path, line: lineOf({ ...span, start }) }];
    }),
  );
}
