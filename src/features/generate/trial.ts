/** Tries steps on a server through the engine, so that one that passes here passes in `play`. */
import { OcarinaError } from "../../base/errors.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import { callDirectly, namedTarget } from "../../engine/direct_call.ts";
import type { Target } from "../../language/calls/table.ts";
import { constantTemplate } from "../../language/expr/template.ts";
import type { ServerSpec, Sessions } from "../../mcp/protocol/types.ts";

/** A step's output in two runs, or why it did not pass. */
export type Trial = { outputs: string[] } | { problem: string };

/** What a trial needs. */
export interface Bench {
  host: Host;
  spec: ServerSpec;
  sessions: Sessions;
  timeoutMs: number;
  progress(done: number, total: number): void;
}

/** Many servers report an error as an ordinary result. */
function readsAsError(output: string): boolean {
  const json = tryParseJson(output);
  const texts = [output, isObject(json) ? json.result ?? json.content : undefined];
  return (isObject(json) && (Boolean(json.error) || json.success === false)) ||
    texts.some((text) =>
      typeof text === "string" && /^\W*(?:\S+ ){0,2}(?:error|failed|exception|traceback)\b/i.test(text)
    );
}

function targetOf({ tool, prompt, resource, args }: JsonObject): Target {
  if (typeof resource === "string") return { kind: "resource", name: constantTemplate(resource) };
  const entries = Object.entries(isObject(args) ? args : {}) as [string, Json][];
  return typeof tool === "string" ? namedTarget("tool", tool, entries) : namedTarget("prompt", String(prompt), entries);
}

async function playOnce(steps: readonly JsonObject[], bench: Bench): Promise<Trial[]> {
  const trials: Trial[] = [];
  for (const step of steps) {
    const { failures: [failure], output = "" } = await callDirectly(targetOf(step), { ...bench, safe: true });
    if (bench.host.signal.aborted) throw new OcarinaError([abortFailure(bench.host.signal)]);
    if (failure) trials.push({ problem: failure.code === "tool_error" && output ? output : failure.message });
    else trials.push(readsAsError(output) ? { problem: output } : { outputs: [output] });
    bench.progress(trials.length, steps.length);
  }
  return trials;
}

/** Plays the steps under `--safe`, then those that passed once more, to see what stays the same. */
export async function tryTwice(steps: readonly JsonObject[], bench: Bench): Promise<Trial[]> {
  const first = await playOnce(steps, bench);
  const second = (await playOnce(steps.filter((_, index) => "outputs" in first[index]), bench)).values();
  return first.map((trial) => {
    if ("problem" in trial) return trial;
    const again = second.next().value!;
    return "problem" in again ? again : { outputs: [...trial.outputs, ...again.outputs] };
  });
}
