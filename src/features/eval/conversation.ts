/** The loop: one question, put to a model that has only the server's tools. */
import { OcarinaError, runError } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import type { Session } from "../../mcp/protocol/types.ts";
import { makeCall } from "./calls.ts";
import { CONTEXT_EXCEEDED, type Model, nextTurn, type Turn } from "./chat.ts";
import { assertMayFit, assertReadWhole } from "./context.ts";
import { finalAnswer } from "./final_answer.ts";
import { callablesOf, functionsOf, hasResources } from "./offer.ts";
import type { Question } from "./question.ts";
import { readableJson } from "./readable_json.ts";
import type { Transcript } from "./transcript.ts";

/** The same for every question, model and server. */
const SYSTEM_PROMPT = "Use the tools to find the answer to the user's question. " +
  "When you have it, give the answer alone, in the form that the question asks for, between <response> and </response>.";

/** What a conversation needs beside its question. */
export interface Setting {
  session: Session;
  model: Model;
  allowed: readonly string[];
  maxTurns: number;
  callTimeoutMs?: number;
  /** Hears what is being waited for. */
  onProgress(doing: string): void;
}

/**
 * The model's message for the history, with its own extra fields, since some APIs want their signatures back. Broken
 * arguments are left out: runtimes that parse the history would refuse all of it.
 */
function echoOf({ message, calls }: Turn): JsonObject {
  const fields = Object.entries(message).filter(([key, value]) => value !== null && key !== "tool_calls");
  const echoed = calls.map(({ raw, id, name, argumentsText }) => ({
    ...raw,
    id,
    type: "function",
    function: { name, arguments: isObject(readableJson(argumentsText)) ? argumentsText : "{}" },
  }));
  return { content: null, ...Object.fromEntries(fields), role: "assistant", ...calls.length && { tool_calls: echoed } };
}

/** Says what filled the context. */
function blamed(error: unknown, { calls, functions }: Transcript): unknown {
  if (!(error instanceof OcarinaError) || error.failures[0].code !== CONTEXT_EXCEEDED) return error;
  const [longest] = calls.toSorted((a, b) => b.told.length - a.told.length);
  const culprit = longest
    ? `the longest result, of ${longest.name}, has ${longest.told.length} characters`
    : `the ${plural(functions.length, "tool definition")} have ${JSON.stringify(functions).length} characters`;
  const [found] = error.failures;
  const hint = "have the server send less, or use a larger context";
  return new OcarinaError([{ ...found, message: `${found.message}; ${culprit}`, hint }]);
}

async function talk(question: Question, transcript: Transcript, setting: Setting): Promise<string> {
  const { session, model, allowed, maxTurns, onProgress } = setting;
  const { signal } = model.endpoint.host;
  const { messages } = transcript;
  const options = { signal, timeoutMs: setting.callTimeoutMs };
  const context = { session, transcript, options, forbidden: question.forbidden };
  const system = [SYSTEM_PROMPT, session.discovery.instructions].filter(Boolean).join("\n\n");
  messages.push({ role: "system", content: system }, { role: "user", content: question.text });
  const resources = await hasResources(session, signal);
  for (let promptTokens = 0; transcript.turns < maxTurns;) {
    const callables = await callablesOf(session, resources, allowed, signal);
    const functions = functionsOf(callables);
    // A shorter tool list makes a shorter prompt, which is no sign of a cut.
    if (functions.length < transcript.functions.length) promptTokens = 0;
    transcript.functions = functions;
    onProgress(`turn ${transcript.turns + 1}`);
    assertMayFit(messages, model.context);
    const turn = await nextTurn(model, messages, functions, transcript.responses);
    transcript.turns++;
    transcript.promptTokens += turn.promptTokens;
    transcript.completionTokens += turn.completionTokens;
    assertReadWhole(messages, turn.promptTokens, promptTokens, model.context);
    promptTokens = turn.promptTokens;
    messages.push(echoOf(turn));
    if (turn.cutOff) {
      throw runError(`the model ran out of tokens in turn ${transcript.turns}, before its reply was whole`, {
        hint: "it may be repeating itself; if not, raise --max-tokens or the context",
        code: "reply_cut_off",
      });
    }
    if (turn.calls.length === 0) return finalAnswer(turn.text);
    for (const requested of turn.calls) {
      onProgress(`turn ${transcript.turns}, ${requested.name}`);
      const content = await makeCall(requested, { ...context, callables });
      messages.push({ role: "tool", tool_call_id: requested.id, content });
    }
  }
  throw runError(`the model gave no answer in ${plural(maxTurns, "turn")}`, {
    hint: "it may be going round in circles; if not, raise --max-turns",
    code: "too_many_turns",
  });
}

/** Holds the conversation and gives the model's answer. Throws where it ends without one. */
export function converse(question: Question, transcript: Transcript, setting: Setting): Promise<string> {
  return talk(question, transcript, setting).catch((error) => {
    throw blamed(error, transcript);
  });
}
