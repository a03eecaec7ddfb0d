/** Makes the results of steps, for real runs and dry runs alike. */
import { EXIT, type Failure, withLocation } from "../base/errors.ts";
import { lineOf } from "../base/source.ts";
import { expandForDisplay } from "../language/expr/template.ts";
import type { Step } from "../language/plan.ts";
import { motifSteps, type SkipReason, type StepContext } from "../language/step_context.ts";
import type { StepResult } from "./run.ts";

const NO_FAILURES: readonly Failure[] = [];

/** Whether nothing may recover a failure, and no further attempt can fix it. */
export function isFatal({ exit, code }: Failure): boolean {
  return exit === EXIT.usage || exit >= EXIT.interrupted || code === "not_a_boolean";
}

/** A step's result before anything has happened to it. */
export function newResult(id: number, step: Step, context: StepContext, startedAt: number): StepResult {
  const { scope, path, server } = context;
  const { source } = step.span;
  const target = step.action.kind === "call" ? step.action.target : undefined;
  return {
    id,
    step,
    name: expandForDisplay(step.name, scope),
    path,
    status: "ok",
    failures: NO_FAILURES,
    startedAt,
    durationMs: 0,
    server,
    tool: target?.kind === "tool" ? expandForDisplay(target.name, scope) : undefined,
    resource: target?.kind === "resource" ? expandForDisplay(target.name, scope) : undefined,
    file: source.path,
    line: lineOf({ source, start: step.start, end: step.end }),
  };
}

export function asSkipped(result: StepResult, skipReason: SkipReason): StepResult {
  const messages = {
    when_false: `when is false: ${result.step.when?.cel.source.trim()}`,
    no_items: "the loop has no items",
    dry_run: "dry-run",
  };
  return { ...result, status: "skipped", skipReason, message: messages[skipReason] };
}

const positionOf = ({ span }: Step): string => `${span.source.path}:${lineOf(span)}`;

/** Marks a result as failed. Its last failure says how the run got there, where its own place does not show that. */
export function asFailed(result: StepResult, found: readonly Failure[], context: StepContext): StepResult {
  const { step } = result;
  const failures = withLocation(found, step.span);
  const last = failures.pop()!;
  const notes = [...last.notes ?? []];
  const { file, line } = last.at!;
  const isInStep = file === result.file && line >= result.line! && line <= lineOf({ ...step.span, start: step.end });
  if (!isInStep) notes.push({ label: "in step", text: positionOf(step) });
  const callers = new Set(motifSteps(context).map(positionOf).reverse());
  if (callers.size > 0) notes.push({ label: "called from", text: [...callers].join(", from ") });
  failures.push(notes.length > 0 ? { ...last, notes } : last);
  return { ...result, status: "failed", failures, fatal: failures.some(isFatal) };
}

export function asRecovered(result: StepResult, recovered: "rescued" | "ignored"): StepResult {
  return result.status === "failed" && !result.fatal ? { ...result, status: "skipped", recovered } : result;
}
