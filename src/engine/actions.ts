/** Runs a step that holds no other steps, and makes its result. */
import { createFailure, EXIT, type Failure, failuresOf, OcarinaError } from "../base/errors.ts";
import { abortFailure } from "../process/host.ts";
import { textOf } from "../base/json.ts";
import { lineOf } from "../base/source.ts";
import { expand } from "../language/expr/template.ts";
import { expandValue } from "../language/expr/template_value.ts";
import type { Action, Call, Step } from "../language/plan.ts";
import { isFinal, runCall } from "./call.ts";
import { evaluate, evaluateCondition, explain } from "./expressions.ts";
import type { Frame, StepResult } from "./run.ts";
import type { Scope } from "./scope.ts";

/** An action that holds no steps. */
export type Leaf = Exclude<Action, { kind: "block" | "motif" }>;

const NONE: readonly Failure[] = [];

/** A step's result before anything has happened to it. */
export function newResult(step: Step, frame: Frame): StepResult {
  const { scope } = frame;
  const target = step.action.kind === "call" ? step.action.target : undefined;
  return {
    step,
    name: expand(step.name, scope, true),
    path: frame.path,
    status: "ok",
    failures: NONE,
    startedAt: frame.run.host.clock.now(),
    durationMs: 0,
    server: frame.server,
    tool: target?.kind === "tool" ? expand(target.name, scope, true) : undefined,
    resource: target?.kind === "resource" ? expand(target.name, scope, true) : undefined,
    file: step.span.source.path,
    line: lineOf({ ...step.span, start: step.start }),
  };
}

/** Marks a result as failed. Its last failure says how the run got there, where its own place does not. */
export function withFailures(result: StepResult, found: readonly Failure[], frame: Frame): StepResult {
  const { step } = result;
  const failures = failuresOf(new OcarinaError([...found]), step.span);
  const last = failures.pop()!;
  const place = ({ span }: Step): string => `${span.source.path}:${lineOf(span)}`;
  const elsewhere = last.at!.file !== result.file || last.at!.line < result.line! ||
    last.at!.line > lineOf({ ...step.span, start: step.end });
  const callers = new Set(frame.trail.filter((part) => typeof part === "object").map(place).reverse());
  const notes = [
    ...last.notes ?? [],
    ...(elsewhere ? [{ label: "in step", text: place(step) }] : []),
    ...(callers.size > 0 ? [{ label: "called from", text: [...callers].join(", from ") }] : []),
  ];
  failures.push(notes.length > 0 ? { ...last, notes } : last);
  return { ...result, status: "failed", failures, final: failures.some(isFinal) };
}

function set({ assignments }: Leaf & { kind: "set" }, scope: Scope): string {
  return assignments.map(([name, expression]) => {
    const text = textOf(evaluate(expression, scope));
    scope.set(name, text);
    return `${name}=${text}`;
  }).join(" ");
}

function assertion({ condition, message }: Leaf & { kind: "assert" }, scope: Scope): readonly Failure[] {
  if (evaluateCondition(condition, scope)) return NONE;
  const text = message ? expand(message, scope, true) : `the assertion is false: ${condition.cel.source.trim()}`;
  return [
    createFailure(EXIT.failed, text, { span: condition.span, notes: explain(condition, scope), code: "check_failed" }),
  ];
}

/** What a call would send, with what cannot be known left as it was written. */
function preview({ target }: Call, scope: Scope): string | undefined {
  if (target.kind === "run") return JSON.stringify(target.argv.map((word) => expand(word, scope, true)));
  return "args" in target && target.args ? JSON.stringify(expandValue(target.args, scope, undefined, true)) : undefined;
}

function rehearse(step: Step, action: Leaf, scope: Scope, result: StepResult): StepResult {
  const output = action.kind === "call" ? preview(action, scope) : undefined;
  for (const [name, expression] of action.kind === "set" ? action.assignments : []) {
    try {
      scope.set(name, textOf(evaluate(expression, scope)));
    } catch {
      scope.set(name, undefined);
    }
  }
  if (step.echo) scope.set(step.echo, undefined);
  return { ...result, status: "skipped", message: output ? `dry-run: ${output}` : "dry-run" };
}

/** Runs one step, or one item of its loop. Never throws. */
export async function runLeaf(step: Step, action: Leaf, frame: Frame): Promise<StepResult> {
  const { scope, signal, run: { host: { clock }, policy } } = frame;
  const result = newResult(step, frame);
  if (policy.dryRun) return rehearse(step, action, scope, result);
  let failures = NONE;
  try {
    if (action.kind === "call") failures = await runCall(step, action, frame, result);
    else if (action.kind === "set") result.output = set(action, scope);
    else if (action.kind === "assert") failures = assertion(action, scope);
    else {
      await clock.sleep(action.ms, signal);
      if (signal.aborted) failures = [abortFailure(signal)];
    }
  } catch (error) {
    failures = failuresOf(error);
  }
  if (!result.exchange) result.durationMs = clock.now() - result.startedAt;
  return failures.length === 0 ? result : withFailures(result, failures, frame);
}
