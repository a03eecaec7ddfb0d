/** Detects a conversation that outgrew the model's context, even if the endpoint truncates it silently. */
import { type Note, type OcarinaError, runError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import type { Trial } from "./trial.ts";

/** No endpoint truncates a prompt that is shorter than this, so there a low count is only inexact. */
const MIN_CONTEXT = 512;

/** A lower bound for any tokenizer: half the number of words and numbers. */
function minTokens(messages: readonly JsonObject[]): number {
  const texts = messages.map(({ role, content }) => role !== "assistant" && typeof content === "string" ? content : "");
  return (texts.join(" ").match(/[\p{L}\p{N}]+/gu)?.length ?? 0) / 2;
}

/** The error also says what filled the context. */
export function contextError(message: string, { calls, toolDefinitions }: Trial, notes?: Note[]): OcarinaError {
  const [longest] = calls.toSorted((a, b) => b.textForModel.length - a.textForModel.length);
  const reason = longest
    ? `the longest result, of ${longest.name}, has ${longest.textForModel.length}`
    : `the ${plural(toolDefinitions.length, "tool definition")} have ${JSON.stringify(toolDefinitions).length}`;
  const hint = "have the server send less, or use a larger context";
  return runError(`${message}; ${reason} characters`, { code: "context_exceeded", notes, hint });
}

/** Runs before a request, so that the endpoint has no chance to truncate it. */
export function assertWithinContext(trial: Trial, context = Infinity): void {
  if (minTokens(trial.messages) <= context) return;
  throw contextError(`the conversation does not fit the context of ${context} tokens`, trial);
}

/** `tokens` is the endpoint's count for the prompt, or 0 if it gave none. */
export function assertNotTruncated(trial: Trial, tokens: number, context = Infinity): void {
  const { messages, lastPromptTokens } = trial;
  if (tokens >= context) {
    throw contextError(`the conversation, at ${tokens} tokens, does not fit the context of ${context}`, trial);
  }
  if (tokens === 0 || minTokens(messages) < MIN_CONTEXT) return;
  const added = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  if (tokens >= minTokens(messages) && tokens - lastPromptTokens >= minTokens(added)) return;
  throw contextError(`the endpoint cut the conversation to fit its context: it read only ${tokens} tokens`, trial);
}
