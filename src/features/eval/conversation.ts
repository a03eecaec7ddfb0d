/** Asks one question of a model that has only the server's tools. */
import { type Failure, runError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { answerCall } from "./calls.ts";
import { type Model, requestTurn } from "./chat.ts";
import { assertNotTruncated, assertWithinContext } from "./context.ts";
import { finalAnswer } from "./final_answer.ts";
import { type FunctionCatalog, toolDefinitionsOf } from "./functions.ts";
import type { Question } from "./question.ts";
import type { Conversation } from "./trial.ts";

/** Scores are comparable only while this stays the same for every question, model and server. */
const SYSTEM_PROMPT = "Use the tools to find the answer to the user's question. " +
  "When you have it, give the answer alone, in the form that the question asks for, between <response> and </response>.";

interface AskOptions {
  catalog: FunctionCatalog;
  model: Model;
  maxTurns?: number;
  callTimeoutMs?: number;
  onProgress(activity: string): void;
}

/** Adds to a `context_exceeded` failure what filled the context. */
export function explainFullContext(failure: Failure, { calls, toolDefinitions }: Conversation): Failure {
  if (failure.code !== "context_exceeded") return failure;
  const [longest] = calls.toSorted((a, b) => b.textForModel.length - a.textForModel.length);
  const reason = longest
    ? `the longest result, of ${longest.name}, has ${longest.textForModel.length} characters`
    : `the ${plural(toolDefinitions.length, "tool definition")} have ${
      JSON.stringify(toolDefinitions).length
    } characters`;
  const hint = "have the server send less, or use a larger context";
  return { ...failure, message: `${failure.message}; ${reason}`, hint };
}

/** Fills in the conversation and returns the model's answer. Throws if it ends without one. */
export async function ask(question: Question, conversation: Conversation, options: AskOptions): Promise<string> {
  const { catalog, model, maxTurns = 20, onProgress } = options;
  const { messages } = conversation;
  const requestOptions = { signal: catalog.signal, timeoutMs: options.callTimeoutMs };
  const system = [SYSTEM_PROMPT, catalog.session.discovery.instructions].filter(Boolean).join("\n\n");
  messages.push({ role: "system", content: system }, { role: "user", content: question.text });
  let previousTokens = 0;
  while (conversation.turns < maxTurns) {
    const functions = await catalog.list();
    const toolDefinitions = toolDefinitionsOf(functions);
    // A shorter tool list makes a shorter prompt, which is not a sign of truncation.
    if (toolDefinitions.length < conversation.toolDefinitions.length) previousTokens = 0;
    conversation.toolDefinitions = toolDefinitions;
    onProgress(`turn ${conversation.turns + 1}`);
    assertWithinContext(messages, model.context);
    const turn = await requestTurn(model, conversation);
    conversation.turns++;
    conversation.promptTokens += turn.promptTokens;
    conversation.completionTokens += turn.completionTokens;
    assertNotTruncated(messages, { current: turn.promptTokens, previous: previousTokens }, model.context);
    previousTokens = turn.promptTokens;
    messages.push(turn.message);
    if (turn.cutOff) {
      throw runError(`the model ran out of tokens in turn ${conversation.turns}, before its reply was complete`, {
        hint: "it may be repeating itself; if not, raise --max-tokens or the context",
        code: "reply_cut_off",
      });
    }
    if (turn.calls.length === 0) return finalAnswer(turn.text);
    const context = { conversation, catalog, functions, forbidden: question.forbidden, requestOptions };
    for (const requested of turn.calls) {
      onProgress(`turn ${conversation.turns}, ${requested.name}`);
      messages.push({ role: "tool", tool_call_id: requested.id, content: await answerCall(requested, context) });
    }
  }
  throw runError(`the model gave no answer in ${plural(maxTurns, "turn")}`, {
    hint: "it may be stuck in a loop; if not, raise --max-turns",
    code: "too_many_turns",
  });
}
