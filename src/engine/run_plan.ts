/** The one engine. `play`, `hum`, `serve` and `load` all come through here. */
import type { RootPlan } from "../language/plan.ts";
import { enterFile, giveWithFlag } from "./file_scope.ts";
import { PASSED, runSteps, tellError } from "./flow.ts";
import type { Frame, Run, RunOptions, RunOutcome } from "./run.ts";
import { Scope } from "./scope.ts";

/** Runs a plan once, with fresh variables. Every failure is told through `emit`; none is thrown. */
export async function runPlan(plan: RootPlan, options: RunOptions): Promise<RunOutcome> {
  const { host, sessions, emit, policy, signal } = options;
  const scope = new Scope(plan, options.scope, host, (message) => emit({ type: "warning", message }));
  const run: Run = { host, sessions, emit, policy, signal, plan, root: scope, specs: new Map(), toldOfStop: false };
  const frame: Frame = {
    run,
    scope,
    defaults: [],
    server: plan.servers.keys().next().value,
    tags: [],
    filter: policy,
    trail: [],
    motifDepth: 0,
    stopsAtFailure: false,
    bails: policy.bail === true,
    signal,
    report: (result) => emit({ type: "step", result }),
  };
  let outcome: number;
  try {
    outcome = await runSteps(plan.steps, enterFile(plan, scope, frame, giveWithFlag));
  } catch (error) {
    outcome = tellError(error, plan.steps[0], frame);
  }
  return { ok: outcome === PASSED, variable: (name) => scope.get(name) };
}
