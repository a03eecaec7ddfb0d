/** `--dry-run`: reports what the static evaluator finds, in the form of a run whose steps were all skipped. */
import { evaluateStatically } from "../language/analyze/evaluator.ts";
import type { StaticContext } from "../language/analyze/static_context.ts";
import { expandForDisplay } from "../language/expr/template.ts";
import { expandValueForDisplay } from "../language/expr/template_value.ts";
import type { LeafAction, RootPlan, Step, Test } from "../language/plan.ts";
import { Scope } from "../language/scope.ts";
import type { RunOptions, StepResult } from "./run.ts";
import { asFailed, asRecovered, asSkipped, newResult, newTestResult } from "./step_result.ts";

/** What a call would send. What cannot be known stays as it was written. */
function preview(action: LeafAction, scope: Scope): string | undefined {
  if (action.kind !== "call") return undefined;
  const { target } = action;
  if (target.kind === "run") return JSON.stringify(target.argv.map((word) => expandForDisplay(word, scope)));
  if ("args" in target && target.args) return JSON.stringify(expandValueForDisplay(target.args, scope));
}

export function dryRunPlan(plan: RootPlan, { host, inputs, policy, listener }: RunOptions): { ok: boolean } {
  let stepCount = 0;
  let ok = true;
  let previous: StepResult | undefined;
  let isTestFailing = false;
  function report(step: Step, context: StaticContext, finish: (started: StepResult) => StepResult): void {
    if (context.reach === "after_failure" || context.reach === "never" || (policy.bail && !ok)) return;
    // The evaluator goes on into a step whose `when` or `loop` failed, and a run would not.
    const hasJustFailed = previous?.step === step && previous.failures.length > 0;
    previous = undefined;
    if (hasJustFailed) return;
    stepCount++;
    const started = newResult(stepCount, step, context, host.clock.now());
    listener.onStepStart?.(started);
    const result = context.ignoresErrors ? asRecovered(finish(started), "ignored") : finish(started);
    if (result.status === "failed") {
      ok = false;
      isTestFailing = true;
    }
    previous = result;
    listener.onStepEnd(result);
  }
  function endTest(name: string, step: Step, test?: Test): void {
    if (policy.bail && !ok && !isTestFailing) return;
    const result = { ...newTestResult(name, step, host.clock.now()), test };
    const message = test?.skip ?? "dry-run";
    listener.onTestEnd?.(isTestFailing ? { ...result, status: "failed" } : { ...result, status: "skipped", message });
    isTestFailing = false;
  }
  evaluateStatically(Scope.root(plan, inputs, host, (message) => listener.onWarning(message)), {
    filter: policy,
    maxSteps: Infinity,
    onAction: (step, action, context) =>
      report(step, context, (started) => {
        const skipped = asSkipped(started, "dry_run");
        const sent = preview(action, context.scope);
        return sent ? { ...skipped, message: `${skipped.message}: ${sent}` } : skipped;
      }),
    onSkip: (step, reason, context) => report(step, context, (started) => asSkipped(started, reason)),
    onFailure: (failures, step, context) => report(step, context, (started) => asFailed(started, failures, context)),
    onTestEnd: (test, name) => endTest(name, test.step, test),
    onTeardownEnd: () => endTest("teardown", plan.steps.at(-1)!),
  });
  return { ok };
}
