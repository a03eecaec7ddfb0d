/** Detects a conversation that outgrew the model's context, even if the endpoint truncates it silently. */
import { runError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";

/** No endpoint truncates a prompt that is shorter than this, so there a low count is only inexact. */
const MIN_CONTEXT = 512;

/** A lower bound for any tokenizer: half the number of words and numbers. */
function minTokens(messages: readonly JsonObject[]): number {
  const texts = messages.map(({ role, content }) => role !== "assistant" && typeof content === "string" ? content : "");
  return (texts.join(" ").match(/[\p{L}\p{N}]+/gu)?.length ?? 0) / 2;
}

/** Runs before a request, so that the endpoint has no chance to truncate it. */
export function assertWithinContext(messages: readonly JsonObject[], context = Infinity): void {
  if (minTokens(messages) <= context) return;
  throw runError(`the conversation does not fit the context of ${context} tokens`, { code: "context_exceeded" });
}

/** The endpoint's counts of prompt tokens. A count of 0 means that it gave none. */
type PromptTokens = { current: number; previous: number };

export function assertNotTruncated(messages: readonly JsonObject[], tokens: PromptTokens, context = Infinity): void {
  const { current, previous } = tokens;
  if (current >= context) {
    const message = `the conversation, at ${current} tokens, does not fit the context of ${context}`;
    throw runError(message, { code: "context_exceeded" });
  }
  if (current === 0 || minTokens(messages) < MIN_CONTEXT) return;
  const added = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  if (current < minTokens(messages) || current - previous < minTokens(added)) {
    const message = `the endpoint cut the conversation to fit its context: it read only ${current} tokens`;
    throw runError(message, { code: "context_exceeded" });
  }
}
