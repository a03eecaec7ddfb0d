/** Runs lists of steps: their order, loops, conditions, blocks and motifs. */
import { type Failure, failuresOf, OcarinaError, runError } from "../base/errors.ts";
import { evaluateCondition } from "../language/expression.ts";
import { checkParams } from "../language/params.ts";
import type { Block, Loop, Motif, Step } from "../language/plan.ts";
import type { Scope } from "../language/scope.ts";
import * as rules from "../language/step_context.ts";
import { abortFailure } from "../process/host.ts";
import type { RunContext, StepResult } from "./run.ts";
import { expressionContext, runLeafStep, startStep } from "./step.ts";
import { asFailed, asRecovered, asSkipped } from "./step_result.ts";

/** How long `always` may go on once the run is stopped. */
const CLEANUP_MS = 60_000;

/** How steps ended. Only `failed` can be rescued or ignored. */
export type Outcome = "passed" | "failed" | "fatal";

const worse = (a: Outcome, b: Outcome): Outcome => a === "passed" || b === "fatal" ? b : a;

export function endStep(result: StepResult, context: RunContext): Outcome {
  const { signal, run } = context;
  if (result.status === "failed" && signal.aborted) {
    result.fatal = true;
    run.reportedStop ||= result.failures.some(({ exit }) => exit === abortFailure(signal).exit);
  }
  context.report(result);
  if (result.status !== "failed") return "passed";
  return result.fatal ? "fatal" : "failed";
}

/** Reports a step that failed before its action could begin. */
export function failStep(failures: Failure[], step: Step, context: RunContext): Outcome {
  return endStep(asFailed(startStep(step, context), failures, context), context);
}

function skipStep(reason: rules.SkipReason, step: Step, context: RunContext): Outcome {
  return endStep(asSkipped(startStep(step, context), reason), context);
}

/** Reports, once in a run, that it was stopped before a step. A run that was cut short is never green. */
function reportStop(step: Step, context: RunContext): Outcome {
  return context.run.reportedStop ? "fatal" : failStep([abortFailure(context.signal)], step, context);
}

/** Begins a run of a file. Throws if its params or secrets are wrong. */
export function startFile(scope: Scope): void {
  const ofSecrets = scope.learnSecrets();
  const ofParams = checkParams(scope);
  if (ofSecrets.length > 0 || ofParams.length > 0) throw new OcarinaError([...ofSecrets, ...ofParams]);
}

/** Runs the steps of a motif's file. */
async function runFile(context: RunContext): Promise<Outcome> {
  startFile(context.scope);
  return await runSteps(context.scope.plan.steps, context);
}

export async function runSteps(steps: readonly Step[], outer: RunContext): Promise<Outcome> {
  let outcome: Outcome = "passed";
  for (const step of steps) {
    const context = rules.enterStep(step, outer);
    if (!context) continue;
    if (!rules.isCleanup(step)) {
      if (outcome !== "passed" && outer.stopsAtFailure) continue;
      if (outer.signal.aborted) {
        outcome = reportStop(step, outer);
        continue;
      }
    }
    const ended: Outcome = await (step.ignoreErrors ? runIgnoringErrors(step, context) : runStep(step, context));
    outcome = worse(outcome, ended);
  }
  return outcome;
}

function runStep(step: Step, context: RunContext): Promise<Outcome> {
  if (!step.loop) return runOnce(step, context);
  if (step.parallel) return runParallelLoop(step, step.loop, context);
  const run = (): Promise<Outcome> => runLoop(step, step.loop!, context);
  const hasSteps = step.action.kind === "block" || step.action.kind === "motif";
  return context.waits && !hasSteps ? context.waits.asOneCall(run) : run();
}

async function runIgnoringErrors(step: Step, context: RunContext): Promise<Outcome> {
  const report = (result: StepResult): void => context.report(asRecovered(result, "ignored"));
  const outcome = await runStep(step, { ...context, report, stopsAtFailure: false, bails: false });
  return outcome === "failed" ? "passed" : outcome;
}

async function runLoop(step: Step, loop: Loop, outer: RunContext): Promise<Outcome> {
  try {
    const items = rules.evaluateLoopItems(loop, outer.scope);
    if (items.length === 0) return skipStep("no_items", step, outer);
    let outcome: Outcome = "passed";
    for (const item of items) {
      const context = rules.enterItem(item, outer);
      if (context.signal.aborted && !rules.isCleanup(step)) return reportStop(step, context);
      outcome = worse(outcome, await runOnce(step, context));
      if (outcome !== "passed" && context.stopsAtFailure) break;
    }
    return outcome;
  } catch (error) {
    return failStep(failuresOf(error), step, outer);
  }
}

async function runParallelLoop(step: Step, loop: Loop, outer: RunContext): Promise<Outcome> {
  const { runItemsAtOnce } = await import("./parallel.ts");
  async function runItem(context: RunContext): Promise<Outcome> {
    if (context.signal.aborted && !rules.isCleanup(step)) return reportStop(step, context);
    return await runOnce(step, context);
  }
  try {
    const items = rules.evaluateLoopItems(loop, outer.scope);
    if (items.length > 0) await outer.waits?.beginParallel([step], outer);
    const outcomes = await runItemsAtOnce(step, items, outer, runItem);
    return items.length === 0 ? skipStep("no_items", step, outer) : outcomes.reduce(worse);
  } catch (error) {
    return failStep(failuresOf(error), step, outer);
  }
}

async function runParallelSteps(steps: readonly Step[], limit: number, outer: RunContext): Promise<Outcome> {
  const { runStepsAtOnce } = await import("./parallel.ts");
  await outer.waits?.beginParallel(steps, outer);
  const outcomes = await runStepsAtOnce(steps, limit, outer, (step, context) => runSteps([step], context));
  return outcomes.reduce(worse);
}

async function runOnce(step: Step, context: RunContext): Promise<Outcome> {
  const { action, when } = step;
  try {
    const condition = when && await evaluateCondition(when, expressionContext(step, context));
    if (condition?.isTrue === false) return skipStep("when_false", step, context);
    if (action.kind === "block") return await runBlock(step, action, rules.enterGroup(step, context));
    if (action.kind === "motif") return await runMotif(step, action, rules.enterGroup(step, context));
    return endStep(await runLeafStep(step, action, context), context);
  } catch (error) {
    return failStep(failuresOf(error), step, context);
  }
}

/** Runs the steps under `block`. Where the step has a loop too, `parallel` is for its items, and these run in order. */
function runBody({ parallel, loop }: Step, { block }: Block, context: RunContext): Promise<Outcome> {
  return parallel && !loop ? runParallelSteps(block, parallel, context) : runSteps(block, context);
}

async function runBlock(step: Step, block: Block, context: RunContext): Promise<Outcome> {
  const inside = { ...context, stopsAtFailure: true };
  const outcome = await (block.rescue.length > 0 ? runWithRescue(step, block, inside) : runBody(step, block, inside));
  if (block.always.length === 0) return outcome;
  return worse(outcome, await runAlways(block.always, rules.enterCleanup(block, context)));
}

async function runWithRescue(step: Step, block: Block, context: RunContext): Promise<Outcome> {
  // From the first failure on, results wait until it is known whether that failure was rescued.
  const delayed: StepResult[] = [];
  function report(result: StepResult): void {
    if (delayed.length > 0 || result.status === "failed") delayed.push(result);
    else context.report(result);
  }
  let outcome = await runBody(step, block, { ...context, bails: false, report });
  const blockCount = delayed.length;
  if (outcome === "failed" && !context.signal.aborted) {
    outcome = await runSteps(block.rescue, { ...rules.enterCleanup(block, context), report });
    // A rescue whose steps were all skipped has rescued nothing.
    const ran = delayed.slice(blockCount).some(({ status, recovered }) => status === "ok" || recovered);
    if (outcome === "passed" && !ran) outcome = "failed";
  }
  for (const [index, result] of delayed.entries()) {
    const isRescued = outcome === "passed" && index < blockCount;
    context.report(isRescued ? asRecovered(result, "rescued") : result);
  }
  return outcome;
}

export async function runAlways(steps: readonly Step[], context: RunContext): Promise<Outcome> {
  const { signal, run } = context;
  const overtime = new AbortController();
  const finished = new AbortController();
  async function countDown(): Promise<void> {
    await run.options.host.clock.sleep(CLEANUP_MS, finished.signal);
    if (finished.signal.aborted) return;
    overtime.abort(runError("always took more than a minute after the run was stopped", { code: "timeout" }));
  }
  if (signal.aborted) countDown();
  else signal.addEventListener("abort", countDown);
  // A block further out must not rescue or ignore a clean-up that failed.
  const report = (result: StepResult): void =>
    context.report(result.status === "failed" ? { ...result, fatal: true } : result);
  const cleanup = { ...context, signal: overtime.signal, stopsAtFailure: false, bails: false, report };
  const outcome = await runSteps(steps, cleanup);
  signal.removeEventListener("abort", countDown);
  finished.abort();
  return outcome === "passed" ? "passed" : "fatal";
}

async function runMotif(step: Step, motif: Motif, outer: RunContext): Promise<Outcome> {
  const { run } = outer;
  const callers = rules.motifSteps(outer);
  // A motif that includes itself twice would reach the limit a million times on its way out.
  if (callers.length === 0) run.tooDeep = false;
  if (run.tooDeep && callers.some(({ action }) => (action as Motif).plan === motif.plan)) return "fatal";
  if (callers.length >= rules.MAX_MOTIF_DEPTH) run.tooDeep = true;
  const context = rules.enterMotif(step, motif, outer);
  const outcome = await runFile({ ...context, stopsAtFailure: context.bails });
  if (!step.echo) return outcome;
  const { name, span } = motif.plan.returns!;
  const returned = context.scope.get(name);
  if (returned) outer.scope.set(step.echo, returned);
  else if (outcome === "passed") throw context.scope.undefinedError(name, span);
  return outcome;
}
