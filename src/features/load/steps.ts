import { lineOf } from "../../base/source.ts";
import type { RootPlan, Step } from "../../language/plan.ts";
import { allSteps } from "../../language/analyze/walk.ts";
import type { StepLabel } from "./figures.ts";

/** The steps of the rondo and its motifs, each once and in order. */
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
