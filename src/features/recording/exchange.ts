/** What a recording is made of. */
import { isObject, type Json, type JsonObject, RawNumber, sortedJson } from "../../base/json.ts";
import { asInteger } from "../../base/json_compare.ts";
import type { RpcError, ServerMessage } from "../../mcp/protocol/types.ts";

/** What the server asked, and what the client said to it. It has no answer where the client refused or gave none. */
export type Question = ServerMessage & { answer?: JsonObject };

/** One request and its outcome, the same in both eras: the rounds of `input_required` are folded into `questions`. */
export type Exchange = {
  /** Its place among the client's requests, from 1. */
  n: number;
  method: string;
  /** Without what differs from one sending to the next: `_meta`, `inputResponses` and `requestState`. */
  params: JsonObject;
  notifications?: ServerMessage[];
  questions?: Question[];
  result?: JsonObject;
  error?: RpcError;
  /** A `***` in `params` stands for a secret. */
  masked?: boolean;
};

/** The requests that become steps, and the param that names what each is for. */
export const CALLS: ReadonlyMap<string, string> = new Map([
  ["tools/call", "name"],
  ["resources/read", "uri"],
  ["prompts/get", "name"],
  ["completion/complete", "ref"],
]);

/** The params that say what is asked. No arguments are as good as empty ones. */
export function askedOf(params: Json | undefined): JsonObject {
  if (!isObject(params)) return {};
  const { _meta, inputResponses: _responses, requestState: _state, ...asked } = params;
  const { arguments: args } = asked;
  if (args === null || (isObject(args) && Object.keys(args).length === 0)) delete asked.arguments;
  return asked;
}

function oneSpelling(value: Json): Json {
  if (value instanceof RawNumber) return asInteger(value.text) ?? Number(value.text);
  if (Array.isArray(value)) return value.map(oneSpelling);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, item && oneSpelling(item)]));
}

/** The same for two requests that ask the same, whatever the order of their keys or the spelling of their numbers. */
export function keyOf(method: string, asked: JsonObject): string {
  return `${method} ${sortedJson(oneSpelling(asked))}`;
}

/** The tool, resource or prompt that a request is for. */
export function subjectOf(method: string, params: JsonObject): string {
  const subject = params[CALLS.get(method) ?? "uri"] ?? "";
  return typeof subject === "string" ? subject : sortedJson(subject);
}
