/** Tells why a response has no usable reply. Providers share no error codes, so this reads their words too. */
import { isNumber, isObject, type Json, type JsonObject, objectOrEmpty, textOf } from "../../base/json.ts";
import { retryAfterMs } from "../../base/retry_after.ts";
import type { ApiResponse } from "./endpoint.ts";

/** What the model did, or what its conversation ran into. The case fails, and counts in the score. */
export type ModelFaultKind =
  | "context_exceeded"
  | "unreadable_reply"
  | "reply_cut_off"
  | "empty_reply"
  | "content_filtered"
  | "model_refused";

/** `wrong_setup` is about the address, the key, the account or the model's name, and not about this request. */
export type EndpointFaultKind = "rate_limited" | "endpoint_error" | "request_refused" | "wrong_setup";

export interface Fault {
  kind: ModelFaultKind | EndpointFaultKind;
  /** The status of an error. Inside an HTTP 200 it is the one that the error names, if any. */
  status?: number;
  /** The endpoint's own words. */
  said: string;
}

export const UNREAD_CALL = "the model wrote a call that its runtime could not read";

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");

const UNPARSED_CALL = anyOf(
  "failed to parse (input|tool call)|does not match the expected [\\w-]* ?format", // llama.cpp
  "error parsing tool call|tool call parsing failed|XML syntax error", // Ollama
  "tool_use_failed|output_parse_failed", // Groq
  "HarmonyError|tokens remaining in message header|while expecting start token", // vLLM
  "model (produced|generated) invalid", // OpenAI, Azure, Bedrock
  "malformed_function_call|unexpected_tool_call", // Gemini
);
const BAD_SCHEMA = /invalid_function_parameters|invalid schema for|input_schema|function_declarations/i;
/** Gemini and xAI say this with a 400. */
export const BAD_KEY = /(incorrect|invalid|valid) api key|api key (is )?(not valid|expired)/i;
const RATE_LIMIT = /rate[_ ]?limit|resource_exhausted|tokens per (minute|day)|too many requests/i;
const NO_CREDIT = /insufficient[_ ](quota|balance|credits)|credit balance/i;
const CUT_OFF = /output limit was reached/i;
const FILTERED = anyOf(
  "content[_ ](filter|policy|management policy)|usage polic|invalid_prompt", // OpenAI, Azure, Anthropic
  "moderation|was flagged|prohibited_content", // OpenRouter, Gemini
  "content exists risk|data_?inspection_?failed|considered high risk", // DeepSeek, Qwen, Kimi
);
const TOO_LONG = anyOf(
  "context[_ ](size|length|window)|maximum (prompt|model) length",
  "(prompt|input) (is )?too long|too many (input )?tokens|input token count|model token limit",
  "reduce the length of the messages|messages.{0,30}string too long",
);

/** The first pattern that matches counts. Any other `finish_reason` is a normal end. */
const FINISH_REASONS: [RegExp, Fault["kind"]][] = [
  [UNPARSED_CALL, "unreadable_reply"],
  [/^(length|model_length|max_tokens|max_output_tokens)$/im, "reply_cut_off"],
  [/context_window_exceeded/i, "context_exceeded"],
  [/^refusal$/im, "model_refused"],
  [/content_filter|safety|sensitive|recitation|prohibited|blocklist|spii|guardrail/i, "content_filtered"],
  [/error|abort|insufficient_system_resource/i, "endpoint_error"],
];

function hasCalls({ message }: JsonObject): boolean {
  const { tool_calls } = objectOrEmpty(message);
  return Array.isArray(tool_calls) && tool_calls.length > 0;
}

/** We ask for one choice, but some gateways put a reply's text in one and its calls in the next. */
export function choiceIn(body: Json | undefined): JsonObject {
  const { choices } = objectOrEmpty(body);
  const all = Array.isArray(choices) ? choices.map(objectOrEmpty) : [];
  return all.find(hasCalls) ?? all.at(0) ?? {};
}

/** A gateway that has already sent its 200 puts the error in the body, or in the choice. Gemini wraps it in a list. */
function errorIn({ json, status, text }: ApiResponse): JsonObject | undefined {
  const body = objectOrEmpty(Array.isArray(json) ? json[0] : json);
  const error = body.error || choiceIn(body).error;
  if (typeof error === "string") return { message: error };
  if (isObject(error) && (error.message || error.code || error.type)) return error;
  // Mistral and vLLM have the error's fields at the top.
  if (status >= 300 || body.object === "error") return { message: text, ...body };
}

/** OpenRouter's own message is only "Provider returned error". The provider's is in `metadata.raw`. */
function wordsOf({ message, metadata, code, type, param }: JsonObject): string {
  const texts = [message, objectOrEmpty(metadata).raw].filter(Boolean).map((each) => textOf(each!));
  const labels = [code, type, param].filter((each) => typeof each === "string" && each !== "");
  return texts.join(": ").trim() + (labels.length > 0 ? ` (${labels.join(", ")})` : "");
}

function statusIn({ code, status }: JsonObject): number | undefined {
  const numbers = [code, status].filter((each) => isNumber(each) || typeof each === "string").map(Number);
  return numbers.find((each) => each >= 400 && each < 600);
}

function kindOfError(status: number, said: string): Fault["kind"] {
  // These two come first, because such errors quote the model or the server, in words that could match anything.
  if (UNPARSED_CALL.test(said)) return "unreadable_reply";
  if (BAD_SCHEMA.test(said)) return "request_refused";
  if (NO_CREDIT.test(said) || BAD_KEY.test(said)) return "wrong_setup";
  if (status === 429 || RATE_LIMIT.test(said)) return "rate_limited";
  if (FILTERED.test(said)) return "content_filtered";
  if (status < 400 || [401, 402, 403, 404, 405, 407].includes(status)) return "wrong_setup";
  if (CUT_OFF.test(said)) return "reply_cut_off";
  // A 500 that only mentions the context, such as a failure to allocate it, is the runtime's fault.
  const isTooLong = TOO_LONG.test(said) && (status < 500 || /exceed|too long|maximum/i.test(said));
  if (isTooLong || status === 413) return "context_exceeded";
  // Groq has 498 for a lack of capacity.
  return [408, 409, 424, 425].includes(status) || status >= 498 ? "endpoint_error" : "request_refused";
}

/** The fault that a response reports, as an error or as the reason why the model stopped. */
export function reportedFault(response: ApiResponse): Fault | undefined {
  const { finish_reason, native_finish_reason, message } = choiceIn(response.json);
  const reasons = [finish_reason, native_finish_reason].filter((each) => typeof each === "string");
  const ending = FINISH_REASONS.find(([pattern]) => pattern.test(reasons.join("\n")))?.[1];
  const error = errorIn(response);
  if (error && (ending === undefined || ending === "endpoint_error")) {
    const status = response.status >= 300 ? response.status : statusIn(error);
    const said = wordsOf(error);
    return { kind: kindOfError(status ?? 500, said), status, said };
  }
  const { refusal } = objectOrEmpty(message);
  if (typeof refusal === "string" && refusal) return { kind: "model_refused", said: refusal };
  return ending && { kind: ending, said: `finish_reason: ${[...new Set(reasons)].join(", ")}` };
}

/** How long the endpoint asks us to wait. Azure has a header of its own, and Gemini says it only in the body. */
export function requestedWaitMs({ headers, text }: ApiResponse, now: number): number | undefined {
  const exact = parseFloat(headers.get("retry-after-ms") ?? "");
  if (exact >= 0) return exact;
  const [, amount, unit] =
    /(?:"retryDelay"\s*:\s*"|(?:retry|try again) (?:in|after) )(\d+(?:\.\d+)?) ?(ms|s)/i.exec(text) ?? [];
  const inBody = amount === undefined ? undefined : Number(amount) * (unit === "ms" ? 1 : 1000);
  return retryAfterMs(headers.get("retry-after"), now) ?? inBody;
}
