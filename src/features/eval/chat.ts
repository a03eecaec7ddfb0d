/** One turn of the model: `POST /chat/completions`, and what its errors mean. */
import { type OcarinaError, runError, unreachableError } from "../../base/errors.ts";
import { isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { addressOf, type Answered, complaintOf, type Endpoint, sendWithRetries } from "./endpoint.ts";

/** A model at an endpoint. */
export interface Model {
  endpoint: Endpoint;
  name?: string;
  /** The models that the endpoint lists. */
  listed: string[];
  /** Sent with every request. A setting that the endpoint refuses is taken out. */
  sampling: JsonObject;
  /** How many tokens a conversation may have, where that is known. */
  context?: number;
}

/** A call as the model wrote it. */
export interface RequestedCall {
  id: string;
  name: string;
  argumentsText: string;
  raw: JsonObject;
}

/** What the model said in one turn. */
export interface Turn {
  message: JsonObject;
  text: string;
  calls: RequestedCall[];
  /** It ran out of tokens before it had finished. */
  cutOff: boolean;
  promptTokens: number;
  completionTokens: number;
}

/** The cause of a case that outgrew the model's context. */
export const CONTEXT_EXCEEDED = "context_exceeded";

const TOO_LONG = /context[_ ](size|length|window)|prompt is too long|too many (input )?tokens|input token count/i;
// llama.cpp and Groq parse the model's calls themselves, and answer with an error where they cannot.
const UNPARSED = /failed to parse (input|tool call)|tool_use_failed/i;

/** A 5xx that only mentions the context, as in a failure to allocate it, is the runtime's own trouble. */
function isModelsFault({ status, text }: Answered): boolean {
  if (status === 400 || status === 422) return TOO_LONG.test(text) || UNPARSED.test(text);
  return status === 413 || status === 500 && (TOO_LONG.test(text) && /exceed/i.test(text) || UNPARSED.test(text));
}

function refusal(model: Model, answered: Answered): OcarinaError {
  const { status, headers, text } = answered;
  const notes = text.trim() ? [{ label: "the endpoint said", text: complaintOf(answered) }] : [];
  if (isModelsFault(answered)) {
    return UNPARSED.test(text)
      ? runError("the model wrote a call that its runtime could not read", { notes, code: "unreadable_reply" })
      : runError("the conversation does not fit the model's context", { notes, code: CONTEXT_EXCEEDED });
  }
  let hint: string | undefined;
  if (status === 401 || status === 403) hint = `${model.endpoint.apiKey ? "check" : "set"} OPENAI_API_KEY`;
  else if (headers.has("location")) hint = `it redirects to ${headers.get("location")}; set --base-url to match`;
  else if (status < 500 && status !== 429 && /model/i.test(text) && !model.listed.includes(model.name ?? "")) {
    hint = model.name && model.listed.length > 0 ? didYouMean(model.name, model.listed, "models") : "check --model";
  } else if (status < 300 || status === 404 || status === 405) hint = "check --base-url, which mostly ends in /v1";
  const what = status < 300 ? "answered with no chat completion" : `answered ${status}`;
  return unreachableError(`the model at ${addressOf(model.endpoint)} ${what}`, { notes, hint });
}

/** Hosted reasoning models refuse a temperature, and some APIs a seed. Gives whether a setting was changed. */
function giveWay({ sampling, endpoint }: Model, answered: Answered): boolean {
  if (answered.status !== 400 && answered.status !== 422 || isModelsFault(answered)) return false;
  const said = complaintOf(answered);
  if (sampling.max_tokens !== undefined && said.includes("max_completion_tokens")) {
    sampling.max_completion_tokens = sampling.max_tokens;
    return delete sampling.max_tokens;
  }
  const name = ["temperature", "seed"].find((each) =>
    each in sampling &&
    new RegExp(
      `(unsupported|unknown|unrecognized|extra).{0,60}\\b${each}\\b|\\b${each}\\b.{0,60}(support|permitted|deprecated)`,
      "is",
    ).test(said)
  );
  if (!name) return false;
  endpoint.host.warn(`the model's endpoint refuses "${name}", so it is left out and scores may vary more`);
  return delete sampling[name];
}

function textIn(content: Json | undefined): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.map((part) => isObject(part) && part.type === "text" ? textIn(part.text) : "").join("");
}

/** Whether a message can be read at all. One that cannot is the endpoint's fault, and must not pass for an empty answer. */
function isWellFormed(message: Json | undefined): message is JsonObject {
  if (!isObject(message)) return false;
  const [content, calls] = [message.content ?? "", message.tool_calls ?? []];
  return (typeof content === "string" || Array.isArray(content)) && Array.isArray(calls);
}

function callsIn(message: JsonObject, turn: number): RequestedCall[] {
  const ids = new Set<string>();
  return (Array.isArray(message.tool_calls) ? message.tool_calls : []).map((each, index) => {
    const raw = isObject(each) ? each : {};
    const { name, arguments: given } = isObject(raw.function) ? raw.function : {} as JsonObject;
    const id = typeof raw.id === "string" && raw.id && !ids.has(raw.id) ? raw.id : `call_${turn}_${index}`;
    ids.add(id);
    const argumentsText = typeof given === "string" ? given : JSON.stringify(given ?? {});
    return { id, name: typeof name === "string" ? name : "", argumentsText, raw };
  });
}

/** What is no count of tokens is 0, as where there is none. */
function countOf(value: Json | undefined): number {
  const count = isNumber(value) ? Number(value) : 0;
  return Number.isSafeInteger(count) && count > 0 ? count : 0;
}

/**
 * Asks the model for its next turn, and adds the raw response to `responses`. What is the model's or the
 * conversation's fault throws with exit 1, and what is the endpoint's with exit 3.
 */
export async function nextTurn(
  model: Model,
  messages: JsonObject[],
  tools: JsonObject[],
  responses: Json[],
): Promise<Turn> {
  let answered: Answered;
  do {
    const request = { model: model.name, messages, tools, ...model.sampling };
    answered = await sendWithRetries(model.endpoint, "chat/completions", request, isModelsFault);
  } while (giveWay(model, answered));
  const { json, status } = answered;
  responses.push(json ?? answered.text);
  const choice = status < 300 && isObject(json) && Array.isArray(json.choices) ? json.choices[0] : undefined;
  if (!isObject(choice) || !isWellFormed(choice.message) || choice.finish_reason === "error") {
    throw refusal(model, answered);
  }
  const usage = isObject(json) && isObject(json.usage) ? json.usage : {};
  return {
    message: choice.message,
    text: textIn(choice.message.content),
    calls: callsIn(choice.message, responses.length),
    cutOff: choice.finish_reason === "length",
    promptTokens: countOf(usage.prompt_tokens),
    completionTokens: countOf(usage.completion_tokens),
  };
}
