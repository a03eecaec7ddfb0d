/** Runs a step that has no steps inside it. */
import { type Failure, failuresOf } from "../base/errors.ts";
import { checkFailure } from "../language/checks/check_type.ts";
import { expandServer } from "../language/compile/servers.ts";
import { expandForDisplay } from "../language/expr/template.ts";
import { evaluate, evaluateCondition, explain } from "../language/expression.ts";
import type { Call, LeafAction, Server, Step } from "../language/plan.ts";
import type { Scope } from "../language/scope.ts";
import { settingsLayers } from "../language/step_context.ts";
import { Value } from "../language/value.ts";
import type { ServerSpec } from "../mcp/protocol/types.ts";
import { abortFailure } from "../process/host.ts";
import { type CallOptions, makeCall } from "./call.ts";
import type { RunContext, StepResult } from "./run.ts";
import { asFailed, newResult } from "./step_result.ts";

/** A block without templates gives the same spec in every run of its plan, so data rows need not expand it again. */
const constantSpecs = new WeakMap<Server, ServerSpec>();

function serverSpec({ run, scope, server: name }: RunContext): ServerSpec {
  const { protocol } = run.options.policy;
  const server = run.plan.servers.get(name!)!;
  const isConstant = protocol === undefined && server.fields.kind === "literal";
  const known = isConstant ? constantSpecs.get(server) : run.specs.get(server.name);
  if (known) return known;
  const spec = expandServer(server.name, scope, protocol);
  if (isConstant) constantSpecs.set(server, spec);
  else run.specs.set(server.name, spec);
  return spec;
}

/** Tells the listener that a step begins, and gives the result to fill in. */
export function startStep(step: Step, context: RunContext): StepResult {
  const { run } = context;
  const { host, listener } = run.options;
  run.stepCount++;
  const result = newResult(run.stepCount, step, context, host.clock.now());
  listener.onStepStart?.({ ...result });
  return result;
}

function callOptions(step: Step, call: Call, context: RunContext): CallOptions {
  const { run, scope, signal, trail } = context;
  const { host, sessions, policy } = run.options;
  return {
    host,
    signal,
    policy,
    layers: settingsLayers(call, scope),
    connect: () => sessions.get(serverSpec(context), run.plan.capabilities, signal),
    onOutput: step.echo ? (output) => scope.set(step.echo!, output) : undefined,
    compareSnapshot: policy.compareSnapshot && ((output) => policy.compareSnapshot!({ ...output, step, call, trail })),
  };
}

/** Gives the assignments as text, for the step's line. */
function assign({ assignments }: LeafAction & { kind: "set" }, scope: Scope): string {
  const shown: string[] = [];
  for (const [name, expression] of assignments) {
    const value = Value.fromJson(evaluate(expression, scope), "given");
    scope.set(name, value);
    shown.push(`${name}=${value.text}`);
  }
  return shown.join(" ");
}

function checkAssertion({ condition, message }: LeafAction & { kind: "assert" }, scope: Scope): Failure[] {
  if (evaluateCondition(condition, scope)) return [];
  const text = message ? expandForDisplay(message, scope) : `the assertion is false: ${condition.cel.source.trim()}`;
  return [checkFailure(text, { span: condition.span, notes: explain(condition, scope) })];
}

/** Runs one step, or one item of its loop. Never throws. */
export async function runLeafStep(step: Step, action: LeafAction, context: RunContext): Promise<StepResult> {
  const { scope, signal } = context;
  const { clock } = context.run.options.host;
  const result = startStep(step, context);
  try {
    if (action.kind === "call") await makeCall(action, callOptions(step, action, context), result);
    else if (action.kind === "set") result.output = assign(action, scope);
    else if (action.kind === "assert") result.failures = checkAssertion(action, scope);
    else {
      await clock.sleep(action.ms, signal);
      if (signal.aborted) result.failures = [abortFailure(signal)];
    }
  } catch (error) {
    result.failures = failuresOf(error);
  }
  // A call that was sent has its own time, without connecting.
  if (!result.exchange) result.durationMs = clock.now() - result.startedAt;
  return result.failures.length === 0 ? result : asFailed(result, result.failures, context);
}
