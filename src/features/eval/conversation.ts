/** Asks one question of a model that has only the server's tools. */
import { runError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { answerCall } from "./calls.ts";
import { requestTurn } from "./chat.ts";
import { type FunctionCatalog, toolDefinitionsOf } from "./functions.ts";
import type { Model } from "./probe.ts";
import type { Trial } from "./trial.ts";

/** Scores are comparable only while this stays the same for every question, model and server. */
const SYSTEM_PROMPT = "Use the tools to find the answer to the user's question. " +
  "When you have it, give the answer alone, in the form that the question asks for, between <response> and </response>.";

type AskOptions = { maxTurns: number; callTimeoutMs?: number; onProgress(activity: string): void };

/** The text in the last `<response>` tag, or else the whole reply. The model's thinking never counts. */
export function finalAnswer(reply: string): string {
  const withoutBlocks = reply.replace(/<(think|thinking)>[^]*?(<\/\1>|$)/g, "");
  // A chat template may open the thinking itself, so that the reply only closes it.
  const text = withoutBlocks.split(/<\/think(?:ing)?>/).at(-1)!;
  const end = text.lastIndexOf("</response>");
  const start = end < 0 ? -1 : text.lastIndexOf("<response>", end);
  return (start < 0 ? text : text.slice(start + "<response>".length, end)).trim();
}

/** Fills in the trial's conversation and returns the model's answer. Throws if it ends without one. */
export async function ask(trial: Trial, model: Model, catalog: FunctionCatalog, options: AskOptions): Promise<string> {
  const { maxTurns, onProgress } = options;
  const requestOptions = { signal: catalog.signal, timeoutMs: options.callTimeoutMs };
  const system = [SYSTEM_PROMPT, catalog.session.discovery.instructions].filter(Boolean).join("\n\n");
  trial.messages.push({ role: "system", content: system }, { role: "user", content: trial.question.text });
  while (trial.turns < maxTurns) {
    const functions = await catalog.list();
    const toolDefinitions = toolDefinitionsOf(functions);
    // A shorter tool list makes a shorter prompt, which is not a sign of truncation.
    if (toolDefinitions.length < trial.toolDefinitions.length) trial.lastPromptTokens = 0;
    trial.toolDefinitions = toolDefinitions;
    onProgress(`turn ${trial.turns + 1}`);
    const { text, calls } = await requestTurn(model, trial);
    if (calls.length === 0) return finalAnswer(text);
    for (const requested of calls) {
      onProgress(`turn ${trial.turns}, ${requested.name}`);
      const content = await answerCall(requested, { trial, catalog, functions, options: requestOptions });
      trial.messages.push({ role: "tool", tool_call_id: requested.id, content });
    }
  }
  const hint = "it may be stuck in a loop; if not, raise --max-turns";
  throw runError(`the model gave no answer in ${plural(maxTurns, "turn")}`, { code: "too_many_turns", hint });
}
