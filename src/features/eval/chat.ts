/** One turn of the model: `POST /chat/completions`, and what its errors mean. */
import { type OcarinaError, runError, unreachableError } from "../../base/errors.ts";
import { isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { assertNotTruncated, assertWithinContext, contextError } from "./context.ts";
import { addressOf, type ApiResponse, errorMessageOf, isModelFault, postChat, UNPARSED_CALL } from "./endpoint.ts";
import { parseUntrustedJson } from "./parse_json.ts";
import type { Model } from "./probe.ts";
import type { Trial } from "./trial.ts";

/** A call as the model wrote it. */
export type RequestedCall = { id: string; name: string; argumentsText: string; raw: JsonObject };

function hintFor({ endpoint, name, listedModels }: Model, { status, headers, text }: ApiResponse): string | undefined {
  if (status === 401 || status === 403) return `${endpoint.apiKey ? "check" : "set"} OPENAI_API_KEY`;
  if (headers.has("location")) return `it redirects to ${headers.get("location")}; set --base-url to match`;
  if (status < 500 && status !== 429 && /model/i.test(text) && !listedModels.includes(name ?? "")) {
    return name && listedModels.length > 0 ? didYouMean(name, listedModels, "models") : "check --model";
  }
  if (status < 300 || status === 404 || status === 405) return "check --base-url, which usually ends in /v1";
}

function errorFor(model: Model, response: ApiResponse, trial: Trial): OcarinaError {
  const { status, text } = response;
  const notes = text.trim() ? [{ label: "the endpoint said", text: errorMessageOf(response) }] : [];
  if (isModelFault(response)) {
    return UNPARSED_CALL.test(text)
      ? runError("the model wrote a call that its runtime could not read", { notes, code: "unreadable_reply" })
      : contextError("the conversation does not fit the model's context", trial, notes);
  }
  const what = status < 300 ? "answered with no chat completion" : `answered ${status}`;
  const hint = hintFor(model, response);
  return unreachableError(`the model at ${addressOf(model.endpoint)} ${what}`, { notes, hint });
}

function saysUnsupported(message: string, name: string): boolean {
  const before = `(unsupported|unknown|unrecognized|extra).{0,60}\\b${name}\\b`;
  const after = `\\b${name}\\b.{0,60}(support|permitted|deprecated)`;
  return new RegExp(`${before}|${after}`, "is").test(message);
}

/** Hosted reasoning models refuse a temperature, and some APIs refuse a seed. Returns whether a setting changed. */
function adjustSampling({ sampling, endpoint }: Model, response: ApiResponse): boolean {
  if (![400, 422].includes(response.status) || isModelFault(response)) return false;
  const message = errorMessageOf(response);
  if (sampling.max_tokens !== undefined && message.includes("max_completion_tokens")) {
    sampling.max_completion_tokens = sampling.max_tokens;
    delete sampling.max_tokens;
    return true;
  }
  const name = ["temperature", "seed"].find((each) => each in sampling && saysUnsupported(message, each));
  if (!name) return false;
  endpoint.host.warn(`the model's endpoint refuses "${name}", so it is left out and scores may vary more`);
  delete sampling[name];
  return true;
}

function contentText(content: Json | undefined): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.map((part) => isObject(part) && part.type === "text" ? contentText(part.text) : "").join("");
}

/** A malformed message is the endpoint's fault, and must not be taken for an empty answer. */
function isWellFormed(message: Json | undefined): message is JsonObject {
  if (!isObject(message) || !Array.isArray(message.tool_calls ?? [])) return false;
  return typeof (message.content ?? "") === "string" || Array.isArray(message.content);
}

const objectOrEmpty = (value: Json | undefined): JsonObject => isObject(value) ? value : {};

function readCalls({ tool_calls }: JsonObject, turn: number): RequestedCall[] {
  if (!Array.isArray(tool_calls)) return [];
  const ids = new Set<string>();
  return tool_calls.map(objectOrEmpty).map((raw, index) => {
    const { name, arguments: args } = objectOrEmpty(raw.function);
    const id = typeof raw.id === "string" && raw.id && !ids.has(raw.id) ? raw.id : `call_${turn}_${index}`;
    ids.add(id);
    const argumentsText = typeof args === "string" ? args : JSON.stringify(args ?? {});
    return { id, name: typeof name === "string" ? name : "", argumentsText, raw };
  });
}

/** Unknown fields are kept, because some APIs want their signatures back. */
function messageForHistory(message: JsonObject, calls: readonly RequestedCall[]): JsonObject {
  const fields = Object.entries(message).filter(([key, value]) => value !== null && key !== "tool_calls");
  const copy: JsonObject = { content: null, ...Object.fromEntries(fields), role: "assistant" };
  if (calls.length === 0) return copy;
  copy.tool_calls = calls.map(({ raw, id, name, argumentsText }) => {
    // A runtime that parses the history would refuse all of it for one call with malformed arguments.
    const args = isObject(parseUntrustedJson(argumentsText)) ? argumentsText : "{}";
    return { ...raw, id, type: "function", function: { name, arguments: args } };
  });
  return copy;
}

function tokenCount(value: Json | undefined): number {
  const count = isNumber(value) ? Number(value) : 0;
  return Number.isSafeInteger(count) && count > 0 ? count : 0;
}

/** Adds the model's turn to the trial. A fault of the model throws with exit 1, and one of the endpoint with 3. */
export async function requestTurn(model: Model, trial: Trial): Promise<{ text: string; calls: RequestedCall[] }> {
  assertWithinContext(trial, model.context);
  const request = { model: model.name, messages: trial.messages, tools: trial.toolDefinitions };
  let response: ApiResponse;
  do response = await postChat(model.endpoint, { ...request, ...model.sampling }); while (
    adjustSampling(model, response)
  );
  trial.modelResponses.push(response.json ?? response.text);
  const { choices, usage } = objectOrEmpty(response.json);
  const { message, finish_reason: ending } = objectOrEmpty(Array.isArray(choices) ? choices[0] : undefined);
  if (response.status >= 300 || !isWellFormed(message) || ending === "error") throw errorFor(model, response, trial);

  const promptTokens = tokenCount(objectOrEmpty(usage).prompt_tokens);
  trial.turns++;
  trial.promptTokens += promptTokens;
  trial.completionTokens += tokenCount(objectOrEmpty(usage).completion_tokens);
  assertNotTruncated(trial, promptTokens, model.context);
  trial.lastPromptTokens = promptTokens;
  const calls = readCalls(message, trial.turns);
  trial.messages.push(messageForHistory(message, calls));
  if (ending !== "length") return { text: contentText(message.content), calls };
  const problem = `the model ran out of tokens in turn ${trial.turns}, before its reply was complete`;
  const hint = "it may be repeating itself; if not, raise --max-tokens or the context";
  throw runError(problem, { code: "reply_cut_off", hint });
}
