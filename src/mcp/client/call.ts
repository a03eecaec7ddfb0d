/** One call to a server, which may take several requests: what came with it, and how its questions are answered. */
import { type OcarinaError, runError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isObject, type JsonObject, textOf } from "../../base/json.ts";
import { MESSAGE_LIMIT } from "../transport/lines.ts";
import { brokenReply } from "../protocol/reply.ts";
import type { Reply, RequestOptions, ServerMessage } from "../protocol/types.ts";

const MOST_ROUNDS = 100, MOST_MESSAGES = 1_000_000;

/** A call in progress. */
export interface Call {
  readonly reply: Reply;
  readonly options: RequestOptions;
  readonly timeoutMs: number;
  /** On the clock of `performance.now()`. */
  readonly deadline: number;
  /** The size of the notifications, questions and stderr that its reply holds. */
  kept: number;
}

/** Begins a call, and starts its time. */
export function beginCall(options: RequestOptions): Call {
  const { timeoutMs = 60_000 } = options;
  const reply = { result: undefined, error: undefined, notifications: [], requests: [], stderr: "" };
  return { reply, options, timeoutMs, deadline: performance.now() + timeoutMs, kept: 0 };
}

/** Adds to what a call has kept beside its reply, and says what the server did once that is too much. */
export function excessOf(call: Call, size: number): string | undefined {
  const { notifications, requests } = call.reply;
  if ((call.kept += size) > MESSAGE_LIMIT) {
    return `sent more than the limit of ${MESSAGE_LIMIT / MIB} MiB beside its reply to one call`;
  }
  if (notifications.length + requests.length <= MOST_MESSAGES) return undefined;
  return `sent more than the limit of ${MOST_MESSAGES} notifications and questions during one call`;
}

/** A message from the server without its envelope. */
export function serverMessage(message: JsonObject): ServerMessage {
  return { method: textOf(message.method ?? null), params: isObject(message.params) ? message.params : {} };
}

/** The answer to a question, or `undefined` where there is none to give. */
export function answerTo(question: ServerMessage, call?: Call): JsonObject | undefined {
  call?.reply.requests.push(question);
  if (question.method === "ping") return {};
  const scriptable = ["elicitation/create", "sampling/createMessage", "roots/list"].includes(question.method);
  const answer = scriptable ? call?.options.answer?.(question) : undefined;
  return answer ?? (question.method === "roots/list" ? { roots: [] } : undefined);
}

/** The failure of a call whose question had no answer. */
export function unanswered(server: string, { method, params }: ServerMessage): OcarinaError {
  const kind = /^(elicitation|sampling)\//.exec(method)?.[1];
  return runError(`${server} asked ${method}, and there is no answer for it`, {
    code: "unanswered_question",
    notes: [{ label: "question", text: JSON.stringify(params) }],
    hint: kind && `script one with respond: {${kind}: …}`,
  });
}

/** The params that answer a result which is not complete, in the `round`th round of a call. */
export function inputFor(server: string, result: JsonObject, call: Call, round: number): JsonObject {
  const { resultType, inputRequests, requestState } = result;
  const broken = (what: string): Error => brokenReply(`${server} ${what}`, result);
  if (resultType !== "input_required") throw broken(`gave an unknown resultType, ${JSON.stringify(resultType)}`);
  if (round > MOST_ROUNDS) throw broken(`still asks for input after the limit of ${MOST_ROUNDS} rounds`);
  if (!isObject(inputRequests) && typeof requestState !== "string") throw broken("requires input, but asks for none");
  const answers = Object.entries(isObject(inputRequests) ? inputRequests : {}).map(([key, request]) => {
    if (!isObject(request)) throw broken("asks for input with something that is no request");
    const question = serverMessage(request), answer = answerTo(question, call);
    if (!answer) throw unanswered(server, question);
    return [key, answer];
  });
  const inputResponses = answers.length ? Object.fromEntries(answers) : undefined;
  return { inputResponses, requestState: requestState ?? undefined };
}
