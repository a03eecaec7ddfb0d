/** Runs a step that has no steps inside it. */
import { type Failure, failuresOf } from "../base/errors.ts";
import { checkCondition } from "../language/checks/rule.ts";
import { expandServer } from "../language/compile/servers.ts";
import { evaluate, type ExpressionContext } from "../language/expression.ts";
import type { Call, LeafAction, Server, Step } from "../language/plan.ts";
import { checksNames, settingsLayers, timeoutOf } from "../language/step_context.ts";
import { Value } from "../language/value.ts";
import type { HttpOptions, ServerSpec, Session } from "../mcp/protocol/types.ts";
import { abortFailure } from "../process/host.ts";
import { type CallOptions, makeCall } from "./call.ts";
import type { RunContext, SnapshotOutput, StepResult } from "./run.ts";
import { asFailed, newResult } from "./step_result.ts";

/** A block without templates gives the same spec in every run of its plan, so data rows need not expand it again. */
const constantSpecs = new WeakMap<Server, ServerSpec>();

function serverSpec({ run, scope, specs, server: name }: RunContext): ServerSpec {
  const { protocol } = run.options.policy;
  const server = run.plan.servers.get(name!)!;
  const isConstant = protocol === undefined && server.fields.kind === "literal";
  const known = isConstant ? constantSpecs.get(server) : specs.get(server.name);
  if (known) return known;
  const spec = expandServer(server.name, scope, protocol);
  if (isConstant) constantSpecs.set(server, spec);
  else specs.set(server.name, spec);
  return spec;
}

export function connectTo(context: RunContext, http?: HttpOptions): Promise<Session> {
  return context.sessions.get(serverSpec(context), context.run.plan.capabilities, context.signal, http);
}

/** Reports to the listener that a step begins, and gives the result to fill in. */
export function startStep(step: Step, context: RunContext): StepResult {
  const { run } = context;
  const { host, listener } = run.options;
  run.stepCount++;
  const result = newResult(run.stepCount, step, context, host.clock.now());
  listener.onStepStart?.({ ...result });
  return result;
}

function callOptions(step: Step, call: Call, context: RunContext): CallOptions {
  const { run, scope, signal, trail, part, ownTmpDir } = context;
  const { host, policy } = run.options;
  const compareSnapshot = (output: SnapshotOutput): Failure[] =>
    policy.compareSnapshot!({ ...output, step, call, trail, part, ownTmpDir: ownTmpDir?.made });
  return {
    host,
    signal,
    policy,
    layers: settingsLayers(call, scope),
    connect: (http) => connectTo(context, http),
    onOutput: step.echo ? (output) => scope.set(step.echo!, output) : undefined,
    compareSnapshot: policy.compareSnapshot && compareSnapshot,
    checksNames: checksNames(call, context),
  };
}

async function makeCallWithWaits(step: Step, call: Call, context: RunContext, result: StepResult): Promise<void> {
  const notifications = await context.waits!.enterCall(call, context, result);
  const options: CallOptions = { ...callOptions(step, call, context), notifications };
  const { kind } = call.target;
  if (kind === "wait_none") {
    // It has no output to check or compare, and always takes the whole of its `timeout`, so `defaults` are not for it.
    options.layers = options.layers.slice(0, 1);
    options.compareSnapshot = undefined;
  }
  await makeCall(call, options, result);
  if (kind === "wait" || kind === "wait_none") result.checked = true;
}

/** For a step's `when`, `set` or `assert`. A step that is no call has only the `timeout` under `defaults`. */
export function expressionContext({ action }: Step, { run, scope, signal }: RunContext): ExpressionContext {
  const layers = settingsLayers(action.kind === "call" ? action : {}, scope);
  return { variables: scope, host: run.options.host, signal, timeoutMs: timeoutOf(layers) };
}

/** Gives the assignments as text, for the step's line. */
async function assign(step: Step, { assignments }: LeafAction & { kind: "set" }, context: RunContext): Promise<string> {
  const shown: string[] = [];
  for (const [name, expression] of assignments) {
    const value = Value.fromJson(await evaluate(expression, expressionContext(step, context)), "given");
    context.scope.set(name, value);
    shown.push(`${name}=${value.text}`);
  }
  return shown.join(" ");
}

async function restart(context: RunContext, result: StepResult): Promise<void> {
  const { run: { plan: { capabilities } }, sessions, signal } = context;
  const spec = serverSpec(context);
  await sessions.end(spec, capabilities);
  const session = await sessions.get(spec, capabilities, signal);
  result.protocol = session.discovery.protocolVersion;
  if (spec.transport !== "stdio" && !spec.start) result.message = "only a new session: we did not start this server";
}

/** The servers and services that have died by themselves since this was last called, if any. */
export function takeCrashes({ sessions, services }: Pick<RunContext, "sessions" | "services">): Failure[] | undefined {
  const crashes = sessions.takeCrashes?.();
  const deaths = services?.takeDeaths();
  return deaths ? [...deaths, ...crashes ?? []] : crashes;
}

/** Runs one step, or one item of its loop. Never throws. */
export async function runLeafStep(step: Step, action: LeafAction, context: RunContext): Promise<StepResult> {
  const { signal, waits } = context;
  const { clock } = context.run.options.host;
  const result = startStep(step, context);
  try {
    if (action.kind === "call" && waits) await makeCallWithWaits(step, action, context, result);
    else if (action.kind === "restart" && waits) await waits.restart(context, () => restart(context, result));
    else if (action.kind === "call") await makeCall(action, callOptions(step, action, context), result);
    else if (action.kind === "set") result.output = await assign(step, action, context);
    else if (action.kind === "restart") await restart(context, result);
    else if (action.kind === "assert") {
      result.failures = await checkCondition("assertion", action, expressionContext(step, context));
    } else {
      await clock.sleep(action.ms, signal);
      if (signal.aborted) result.failures = [abortFailure(signal)];
    }
  } catch (error) {
    result.failures = failuresOf(error);
  }
  // A call that was sent has its own time, without connecting.
  if (!result.exchange) result.durationMs = clock.now() - result.startedAt;
  // A service's death may be why the step failed, and we may hear of it a moment later.
  if (context.services && result.failures.length > 0) await context.services.settle();
  // A program that died by itself is no failure of this step's action, so `rescue` and `ignore_errors` do not cover it.
  const crashes = takeCrashes(context);
  if (crashes) return { ...asFailed(result, [...crashes, ...result.failures], context), fatal: true };
  return result.failures.length === 0 ? result : asFailed(result, result.failures, context);
}
