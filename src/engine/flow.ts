/** Control flow: order, tags, loops, conditions, blocks and motifs. */
import { failuresOf, OcarinaError, runError, usageError } from "../base/errors.ts";
import { abortFailure } from "../process/host.ts";
import { textOf, tryParseJson } from "../base/json.ts";
import { expand } from "../language/expr/template.ts";
import { expandValue } from "../language/expr/template_value.ts";
import type { Action, Plan, Step } from "../language/plan.ts";
import { MAX_MOTIF_DEPTH, TOO_MANY_MOTIFS } from "../language/analyze/static_checks.ts";
import { selects } from "../language/analyze/walk.ts";
import { newResult, runLeaf, withFailures } from "./actions.ts";
import { evaluateCondition } from "./expressions.ts";
import { enterFile, motifScope } from "./file_scope.ts";
import type { Frame, StepResult } from "./run.ts";
import { isUnset } from "./scope.ts";

/** How long `always` may go on once the run is stopped. */
const CLEAN_UP_MS = 60_000;

/** Why a loop over an empty list is skipped. */
export const NO_ITEMS = "the loop has no items";

/** How steps ended, from best to worst. Only `FAILED` can be rescued or ignored. */
export const [PASSED, FAILED, FINAL] = [0, 1, 2];

function tell(result: StepResult, frame: Frame): number {
  if (result.status === "failed" && frame.signal.aborted) {
    result.final = true;
    frame.run.toldOfStop ||= result.failures.some(({ exit }) => exit === abortFailure(frame.signal).exit);
  }
  frame.report(result);
  return result.status !== "failed" ? PASSED : result.final ? FINAL : FAILED;
}

/** Tells that a step failed before its action could. */
export function tellError(error: unknown, step: Step, frame: Frame): number {
  return tell(withFailures(newResult(step, frame), failuresOf(error), frame), frame);
}

function skip(message: string, step: Step, frame: Frame): number {
  return tell({ ...newResult(step, frame), status: "skipped", message }, frame);
}

function recover(result: StepResult, how: "rescued" | "ignored"): StepResult {
  return result.status === "failed" && !result.final ? { ...result, status: "skipped", recovered: how } : result;
}

/** Tells, once in a run, that it was stopped before a step: a run that was cut short is never green. */
function stopped(step: Step, frame: Frame): number {
  return frame.run.toldOfStop ? FINAL : tellError(new OcarinaError([abortFailure(frame.signal)]), step, frame);
}

const isCleanUp = ({ action }: Step): boolean => action.kind === "block" && action.block.length === 0;

/** Runs a list of steps. Where it ends early, an `always` that stands alone further down still runs. */
export async function runSteps(steps: readonly Step[], frame: Frame): Promise<number> {
  let outcome = PASSED;
  for (const step of steps) {
    const tags = step.tags.length > 0 ? [...frame.tags, ...step.tags] : frame.tags;
    if (!selects(step, tags, frame.filter)) continue;
    if (!isCleanUp(step)) {
      if (outcome !== PASSED && frame.stopsAtFailure) continue;
      if (frame.signal.aborted) {
        outcome = stopped(step, frame);
        continue;
      }
    }
    const own = step.server || tags !== frame.tags
      ? { ...frame, tags, server: step.server?.name ?? frame.server }
      : frame;
    const ended = step.ignoreErrors ? await runIgnoring(step, own) : await (step.loop ? runLoop : runOnce)(step, own);
    outcome = Math.max(outcome, ended);
  }
  return outcome;
}

async function runIgnoring(step: Step, frame: Frame): Promise<number> {
  const report = (result: StepResult): void => frame.report(recover(result, "ignored"));
  const outcome = await (step.loop ? runLoop : runOnce)(step, {
    ...frame,
    report,
    stopsAtFailure: false,
    bails: false,
  });
  return outcome === FAILED ? PASSED : outcome;
}

/** A loop's items. A dry run that cannot know them has one unknown item. */
function itemsOf({ items, span }: NonNullable<Step["loop"]>, frame: Frame): (string | undefined)[] {
  try {
    const value = expandValue(items, frame.scope);
    const list = typeof value === "string" ? tryParseJson(value) : value;
    if (Array.isArray(list)) return list.map(textOf);
    throw runError("loop needs a JSON array", { span, actual: textOf(value) });
  } catch (error) {
    if (frame.run.policy.dryRun && isUnset(error)) return [undefined];
    throw error;
  }
}

async function runLoop(step: Step, frame: Frame): Promise<number> {
  const restore = frame.scope.keep("item");
  let outcome = PASSED;
  try {
    const items = itemsOf(step.loop!, frame);
    if (items.length === 0) return skip(NO_ITEMS, step, frame);
    for (const item of items) {
      frame.scope.set("item", item);
      if (frame.signal.aborted && !isCleanUp(step)) return stopped(step, frame);
      outcome = Math.max(outcome, await runOnce(step, { ...frame, trail: [...frame.trail, item ?? ""] }));
      if (outcome !== PASSED && frame.stopsAtFailure) break;
    }
    return outcome;
  } catch (error) {
    return tellError(error, step, frame);
  } finally {
    restore();
  }
}

async function runOnce(step: Step, frame: Frame): Promise<number> {
  const { action, when } = step;
  try {
    if (when && !evaluateCondition(when, frame.scope)) {
      return skip(`when is false: ${when.cel.source.trim()}`, step, frame);
    }
  } catch (error) {
    if (!frame.run.policy.dryRun || !isUnset(error)) return tellError(error, step, frame);
    // A dry run cannot know where a motif that includes itself would end.
    if (action.kind === "motif" && frame.trail.includes(step)) return skip("dry-run", step, frame);
  }
  try {
    if (action.kind !== "block" && action.kind !== "motif") return tell(await runLeaf(step, action, frame), frame);
    const inside = step.named ? { ...frame, path: [...frame.path ?? [], expand(step.name, frame.scope, true)] } : frame;
    return await (action.kind === "block" ? runBlock(action, inside) : runMotif(step, action, inside));
  } catch (error) {
    return tellError(error, step, frame);
  }
}

/** The block, and its `rescue` if it fails. From the failure on, results wait until it is known whether it was rescued. */
async function runRescuing({ block, rescue }: Action & { kind: "block" }, frame: Frame, whole: Frame): Promise<number> {
  const held: StepResult[] = [];
  const hold = (result: StepResult): void => {
    if (held.length > 0 || result.status === "failed") held.push(result);
    else frame.report(result);
  };
  let outcome = await runSteps(block, { ...frame, stopsAtFailure: true, bails: false, report: hold });
  const inBlock = held.length;
  if (outcome === FAILED && !frame.signal.aborted) {
    const rescued = await runSteps(rescue, { ...whole, stopsAtFailure: true, report: hold });
    // A rescue whose steps were all skipped has not passed.
    const ran = held.slice(inBlock).some(({ status, recovered }) => status === "ok" || recovered);
    outcome = rescued === PASSED && !ran ? FAILED : rescued;
  }
  held.forEach((result, index) =>
    frame.report(outcome === PASSED && index < inBlock ? recover(result, "rescued") : result)
  );
  return outcome;
}

async function runAlways(steps: readonly Step[], frame: Frame): Promise<number> {
  const { signal, run: { host: { clock } } } = frame;
  const [overtime, ended] = [new AbortController(), new AbortController()];
  const countDown = async (): Promise<void> => {
    await clock.sleep(CLEAN_UP_MS, ended.signal);
    if (!ended.signal.aborted) {
      overtime.abort(runError("always took more than a minute after the run was stopped", { code: "timeout" }));
    }
  };
  if (signal.aborted) void countDown();
  else signal.addEventListener("abort", countDown);
  const report = (result: StepResult): void =>
    frame.report(result.status === "failed" ? { ...result, final: true } : result);
  const outcome = await runSteps(steps, {
    ...frame,
    signal: overtime.signal,
    stopsAtFailure: false,
    bails: false,
    report,
  });
  signal.removeEventListener("abort", countDown);
  ended.abort();
  return outcome === PASSED ? PASSED : FINAL;
}

async function runBlock(action: Action & { kind: "block" }, frame: Frame): Promise<number> {
  // Once a step of the block was selected, its rescue and its clean-up need no tags of their own.
  const whole = action.block.length > 0 ? { ...frame, filter: { skipTags: frame.filter.skipTags } } : frame;
  const outcome = action.rescue.length > 0
    ? await runRescuing(action, frame, whole)
    : await runSteps(action.block, { ...frame, stopsAtFailure: true });
  return action.always.length > 0 ? Math.max(outcome, await runAlways(action.always, whole)) : outcome;
}

const includes = (part: Step | string, plan: Plan): boolean =>
  typeof part === "object" && part.action.kind === "motif" && part.action.plan === plan;

async function runMotif(step: Step, motif: Action & { kind: "motif" }, frame: Frame): Promise<number> {
  const [{ plan }, { echo }, { run, trail, motifDepth }] = [motif, step, frame];
  // A motif that includes itself twice would meet the limit a million times on its way out.
  run.tooDeep &&= motifDepth > 0;
  if (run.tooDeep && trail.some((above) => includes(above, plan))) return FINAL;
  if (motifDepth >= MAX_MOTIF_DEPTH) {
    run.tooDeep = true;
    throw usageError(TOO_MANY_MOTIFS);
  }
  const scope = motifScope(motif, frame.scope, echo);
  const inner = { ...frame, trail: [...trail, step], motifDepth: motifDepth + 1 };
  const outcome = await runSteps(plan.steps, enterFile(plan, scope, inner, (name) => `give ${name} under with`));
  if (!echo) return outcome;
  const { name, span } = plan.returns!;
  const value = scope.get(name);
  if (value !== undefined || run.policy.dryRun) frame.scope.set(echo, value);
  else if (outcome === PASSED) throw scope.undefinedError(name, span);
  return outcome;
}
