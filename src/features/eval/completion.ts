/** Reads the model's reply from a chat completion. */
import { isNumber, isObject, type Json, type JsonObject, objectOrEmpty } from "../../base/json.ts";
import type { ApiResponse } from "./endpoint.ts";
import { choiceIn, type Fault, reportedFault } from "./faults.ts";
import { functionNames } from "./function_names.ts";
import { parseUntrustedJson } from "./parse_json.ts";

/** A call as the model wrote it. */
export type RequestedCall = { id: string; name: string; argumentsText: string; raw: JsonObject };

export interface Completion {
  text: string;
  calls: RequestedCall[];
  /** There is no call, but the model tried to make one. */
  hasUnreadCall: boolean;
  /** The reply as later requests repeat it. */
  message: JsonObject;
  /** Both are 0 if the endpoint gave no count. */
  promptTokens: number;
  completionTokens: number;
}

/** A reply that was cut off or filtered has both a completion and a fault. */
export type Reading = { completion: Completion; fault?: undefined } | { completion?: Completion; fault: Fault };

/** How the common chat templates open a call. A runtime that cannot parse the call leaves this in the text. */
const CALL_MARKUP = /<tool_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>|<[|｜](tool[_▁]calls?|DSML)|to=functions\./;

export function withoutThinking(reply: string): string {
  const withoutBlocks = reply.replace(/<(think|thinking)>[^]*?(<\/\1>|$)/g, "");
  // A chat template may open the thinking itself, so that the reply only closes it.
  return withoutBlocks.split(/<\/think(?:ing)?>/).at(-1)!;
}

/** Llama and Qwen also write a call as bare JSON, or in a code block. */
function looksLikeCall(text: string): boolean {
  if (CALL_MARKUP.test(text)) return true;
  const value = parseUntrustedJson(text.trim().replace(/^```\w*|```$/g, ""));
  const call = objectOrEmpty(Array.isArray(value) ? value[0] : value);
  return typeof call.name === "string" && isObject(call.arguments ?? call.parameters);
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

/** Mistral's models take only ids of nine letters and digits. */
const newCallId = (turn: number, index: number): string => `c${String(turn * 10_000 + index).padStart(8, "0")}`;

function readCalls({ tool_calls }: JsonObject, turn: number): RequestedCall[] {
  if (!Array.isArray(tool_calls)) return [];
  const ids = new Set<string>();
  return tool_calls.map(objectOrEmpty).map((raw, index) => {
    const { name, arguments: args } = objectOrEmpty(raw.function);
    const id = typeof raw.id === "string" && raw.id && !ids.has(raw.id) ? raw.id : newCallId(turn, index);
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
    // An API that checks the history would refuse all of it for one call with a malformed name or arguments.
    const [validName] = functionNames([name]);
    const args = isObject(parseUntrustedJson(argumentsText)) ? argumentsText : "{}";
    return { ...raw, id, type: "function", function: { name: validName, arguments: args } };
  });
  return copy;
}

function tokenCount(value: Json | undefined): number {
  const count = isNumber(value) ? Number(value) : 0;
  return Number.isSafeInteger(count) && count > 0 ? count : 0;
}

/** Some gateways leave the cached tokens out of `prompt_tokens`, which would look like a truncated prompt. */
function promptTokensOf(usage: JsonObject): number {
  const counted = tokenCount(usage.prompt_tokens);
  const cached = tokenCount(objectOrEmpty(usage.prompt_tokens_details).cached_tokens ?? usage.cache_read_input_tokens);
  return cached > counted ? counted + cached : counted;
}

function completionIn(body: Json | undefined, turn: number): Completion | undefined {
  const { message, finish_reason } = choiceIn(body);
  if (!isWellFormed(message)) return undefined;
  const usage = objectOrEmpty(objectOrEmpty(body).usage);
  const text = contentText(message.content);
  const calls = readCalls(message, turn);
  const endedForCall = finish_reason === "tool_calls" || finish_reason === "function_call";
  return {
    text,
    calls,
    hasUnreadCall: calls.length === 0 && (endedForCall || looksLikeCall(withoutThinking(text))),
    message: messageForHistory(message, calls),
    promptTokens: promptTokensOf(usage),
    completionTokens: tokenCount(usage.completion_tokens),
  };
}

/** `turn` is the number of the turn that the response is for. */
export function readResponse(response: ApiResponse, turn: number): Reading {
  const completion = completionIn(response.json, turn);
  const fault = reportedFault(response);
  if (fault) return { completion, fault };
  if (!completion) return { fault: { kind: "endpoint_error", said: response.text } };
  if (completion.calls.length > 0 || withoutThinking(completion.text).trim() !== "") return { completion };
  return { completion, fault: { kind: completion.hasUnreadCall ? "unreadable_reply" : "empty_reply", said: "" } };
}
