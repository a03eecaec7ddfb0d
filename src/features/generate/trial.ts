/** Tries steps on a server through the engine, so that one that passes here passes in `play`. */
import { OcarinaError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import { callDirectly, type DirectCallOptions, namedTarget } from "../../engine/direct_call.ts";
import type { Target } from "../../language/calls/table.ts";
import { constantTemplate } from "../../language/expr/template.ts";
import { abortFailure } from "../../process/host.ts";

/** A step for the first rondo. Each trial adds an output, or else a `problem`, which makes the step a comment. */
export type Candidate = { step: JsonObject; outputs: string[]; outputSchema?: Json; problem?: string };

export type TrialOptions = DirectCallOptions & { onProgress(done: number, total: number): void };

/** Many servers report an error as an ordinary result. */
function looksLikeError(output: string): boolean {
  const json = tryParseJson(output);
  const { error, success, result, content } = isObject(json) ? json : {} as JsonObject;
  const texts = [output, result ?? content].filter((text) => typeof text === "string");
  if (error || success === false) return true;
  return texts.some((text) => /^\W*(?:\S+ ){0,2}(?:error|failed|exception|traceback)\b/i.test(text));
}

function targetOf({ tool, prompt, resource, args }: JsonObject): Target {
  if (typeof resource === "string") return { kind: "resource", name: constantTemplate(resource) };
  const entries = Object.entries(isObject(args) ? args : {}) as [string, Json][];
  return typeof tool === "string" ? namedTarget("tool", tool, entries) : namedTarget("prompt", String(prompt), entries);
}

/** Plays each step that has no problem so far, under `--safe`. */
export async function tryCandidates(candidates: readonly Candidate[], options: TrialOptions): Promise<void> {
  const { signal } = options.host;
  const remaining = candidates.filter(({ problem }) => problem === undefined);
  for (const [index, candidate] of remaining.entries()) {
    const { failures, output = "" } = await callDirectly(targetOf(candidate.step), { ...options, safe: true });
    if (signal.aborted) throw new OcarinaError([abortFailure(signal)]);
    const [failure] = failures;
    const reason = !failure || (failure.code === "tool_error" && output) ? output : failure.message;
    if (failure || looksLikeError(output)) candidate.problem = `Did not pass as written: ${reason}`;
    candidate.outputs.push(output);
    options.onProgress(index + 1, remaining.length);
  }
}
