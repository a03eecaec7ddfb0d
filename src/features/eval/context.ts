/** Notices a conversation that outgrew the context, also where the endpoint cuts it without a word. */
import { runError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { CONTEXT_EXCEEDED } from "./chat.ts";

/** Below this many tokens nothing is cut anywhere, and a low count is only an endpoint's loose bookkeeping. */
const SMALLEST_CONTEXT = 512;

/** Fewer tokens than any tokenizer makes of these messages: half of their words and numbers. */
function leastTokens(messages: readonly JsonObject[]): number {
  const texts = messages.map(({ role, content }) => role !== "assistant" && typeof content === "string" ? content : "");
  return (texts.join(" ").match(/[\p{L}\p{N}]+/gu)?.length ?? 0) / 2;
}

/** Throws where the messages cannot fit, before an endpoint has the chance to cut them. */
export function assertMayFit(messages: readonly JsonObject[], context = Infinity): void {
  if (leastTokens(messages) <= context) return;
  throw runError(`the conversation does not fit the context of ${context} tokens`, { code: CONTEXT_EXCEEDED });
}

/** Throws where the endpoint's count of the prompt shows a full context or lost text. A count of 0 is no count. */
export function assertReadWhole(
  messages: readonly JsonObject[],
  counted: number,
  before: number,
  context = Infinity,
): void {
  if (counted >= context) {
    const message = `the conversation, at ${counted} tokens, does not fit the context of ${context}`;
    throw runError(message, { code: CONTEXT_EXCEEDED });
  }
  const added = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const lost = counted < leastTokens(messages) || counted - before < leastTokens(added);
  if (counted > 0 && lost && leastTokens(messages) >= SMALLEST_CONTEXT) {
    const message = `the endpoint cut the conversation to fit its context: it read only ${counted} tokens`;
    throw runError(message, { code: CONTEXT_EXCEEDED });
  }
}
