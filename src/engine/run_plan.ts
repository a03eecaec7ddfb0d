/** The one engine. `play`, `serve` and `load` all come through here. */
import { failuresOf } from "../base/errors.ts";
import type { RootPlan } from "../language/plan.ts";
import { Scope } from "../language/scope.ts";
import { rootContext } from "../language/step_context.ts";
import { failStep, type Outcome, runFile } from "./flow.ts";
import type { RunContext, RunOptions, RunOutcome } from "./run.ts";

/** Runs a plan once, with fresh variables. Every failure goes to the listener; none is thrown. */
export async function runPlan(plan: RootPlan, options: RunOptions): Promise<RunOutcome> {
  const { host, inputs, listener, policy, signal } = options;
  const scope = Scope.root(plan, inputs, host, (message) => listener.onWarning(message));
  const context: RunContext = {
    ...rootContext(scope, policy),
    run: { plan, options, specs: new Map(), stepCount: 0, reportedStop: false, tooDeep: false },
    signal,
    stopsAtFailure: false,
    bails: policy.bail === true,
    report: (result) => listener.onStepEnd(result),
  };
  let outcome: Outcome;
  try {
    outcome = await runFile(context);
  } catch (error) {
    outcome = failStep(failuresOf(error), plan.steps[0], context);
  }
  return { ok: outcome === "passed", variable: (name) => scope.get(name) };
}
