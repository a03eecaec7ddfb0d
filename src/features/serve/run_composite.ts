/** One call's run: its progress, and its result. */
import type { Failure } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { JsonObject } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import type { RunOptions, StepResult } from "../../engine/run.ts";
import { runPlan } from "../../engine/run_plan.ts";
import type { Incoming } from "../../mcp/server/service.ts";
import type { Composite } from "./composite.ts";
import { errorResult, failedResult, MOST_TOLD, valueResult } from "./tool_result.ts";

/** Shows failures in full to whoever runs the server. */
export type Log = (failures: readonly Failure[], host: Host) => void;

/** How a run ended. */
export interface Ended {
  result: JsonObject;
  /** A server may still be at work on a request that was given up on, and must not be handed to the next caller. */
  cutShort: boolean;
}

/** Runs a composite for a request. */
export async function runComposite(
  { name, plan }: Composite,
  request: Incoming,
  run: Omit<RunOptions, "listener">,
  log: Log,
): Promise<Ended> {
  const { host, host: { redactor } } = run, failed: StepResult[] = [];
  let progress = 0, failures = 0, cutShort = false;
  function onWarning(message: string): void {
    request.notify("notifications/message", { level: "warning", logger: name, data: redactor.mask(message) });
    host.warn(message);
  }
  function onStepEnd(result: StepResult): void {
    cutShort ||= result.failures.length > 0 && result.exchange !== undefined && !result.exchange.reply;
    if (result.status === "failed" && failures++ < MOST_TOLD) failed.push(result);
    if (!request.wantsProgress) return;
    const message = `${oneLine(redactor.mask(result.name))}: ${result.recovered ?? result.status}`;
    request.notify("notifications/progress", { progress: ++progress, message });
  }
  const { ok, variable } = await runPlan(plan, { ...run, listener: { onStepEnd, onWarning } });
  if (!ok) {
    const named = (step: StepResult): Failure[] =>
      step.failures.map((each) => ({ ...each, message: `${name}: ${step.name}: ${each.message}` }));
    log(failed.flatMap(named), host);
    return { result: failedResult(failed, failures, redactor), cutShort };
  }
  const value = plan.returns ? variable(plan.returns.name)?.text : "ok";
  const unset = `the rondo returns "${plan.returns?.name}", and no step that ran has set it`;
  return { result: value === undefined ? errorResult(unset) : valueResult(value, redactor), cutShort };
}
