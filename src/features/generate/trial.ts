/** Tries steps on a server through the engine, so that one that passes here passes in `play`. */
import { OcarinaError } from "../../base/errors.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { isObject, type JsonObject, tryParseJson } from "../../base/json.ts";
import { runPlan } from "../../engine/run_plan.ts";
import type { ServerSpec, Sessions } from "../../mcp/protocol/types.ts";
import { compilePlan } from "../../language/load.ts";
import { blockYaml } from "../../language/yaml/write.ts";

/** A step's output in two runs, or why it did not pass. */
export type Trial = { outputs: string[] } | { problem: string };

/** What a trial needs. */
export interface Bench {
  host: Host;
  spec: ServerSpec;
  sessions: Sessions;
  /** For each call, as a rondo spells it. */
  timeout: string;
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

async function playOnce(
  steps: readonly JsonObject[],
  { host, spec, sessions, timeout, progress }: Bench,
): Promise<Trial[]> {
  if (steps.length === 0) return [];
  const text = blockYaml({ server: { command: "unused" }, defaults: { timeout }, rondo: [...steps] });
  const trials: Trial[] = [];
  await runPlan(await compilePlan({ path: "the trial steps", text }), {
    host,
    sessions: { get: (_spec, capabilities, signal) => sessions.get(spec, capabilities, signal) },
    scope: { variables: new Map(), tmpDir: () => "" },
    policy: { safe: true },
    signal: host.signal,
    emit(event): void {
      if (event.type !== "step") return host.warn(event.message);
      const { status, failures: [failure], output = "" } = event.result;
      if (status !== "ok") trials.push({ problem: failure.code === "tool_error" && output ? output : failure.message });
      else trials.push(readsAsError(output) ? { problem: output } : { outputs: [output] });
      progress(trials.length, steps.length);
    },
  });
  if (host.signal.aborted) throw new OcarinaError([abortFailure(host.signal)]);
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
