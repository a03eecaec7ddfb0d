/** One call to a server: what arrives with it, and how the server's questions are answered. */
import { noteOf, type OcarinaError, runError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { serverMessage } from "../protocol/messages.ts";
import { brokenReply } from "../protocol/reply.ts";
import type { Reply, RequestOptions, ServerMessage } from "../protocol/types.ts";
import { MAX_MESSAGE_BYTES } from "../transport/lines.ts";

export const DEFAULT_TIMEOUT_MS = 60_000;
const MAX_ROUNDS = 100;
const MAX_MESSAGES = 1_000_000;
const TOO_MANY_MESSAGES = `sent more than the limit of ${MAX_MESSAGES} notifications and questions during one call`;
const TOO_MUCH_COLLECTED = `sent more than the limit of ${MAX_MESSAGE_BYTES / MIB} MiB beside its reply to one call`;
const SCRIPTED_QUESTIONS = ["elicitation/create", "sampling/createMessage", "roots/list"];

/**
 * A call lasts from `Session.request` to its final reply. It may take several requests, such as the rounds of
 * `input_required`. They share one deadline, and what arrives with any of them is collected in one reply.
 */
export class ActiveCall {
  readonly reply: Reply = { result: undefined, error: undefined, notifications: [], requests: [], stderr: "" };
  readonly timeoutMs: number;
  /** On the clock of `performance.now()`. */
  readonly deadline: number;
  /** Set when something that arrived could not be collected. The call must then fail, also if it has its reply. */
  overflow?: OcarinaError;
  #collectedSize = 0;

  constructor(readonly options: RequestOptions) {
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.deadline = performance.now() + this.timeoutMs;
  }

  /** Counts a notification, a question or stderr. Past a limit, gives what the server did, to follow its name. */
  count(size: number): string | undefined {
    this.#collectedSize += size;
    if (this.#collectedSize > MAX_MESSAGE_BYTES) return TOO_MUCH_COLLECTED;
    if (this.reply.notifications.length + this.reply.requests.length > MAX_MESSAGES) return TOO_MANY_MESSAGES;
  }
}

/** Adds a question to the call's reply, and gives its answer, or `undefined` where there is none. */
export function answerQuestion(question: ServerMessage, call?: ActiveCall): JsonObject | undefined {
  call?.reply.requests.push(question);
  if (question.method === "ping") return {};
  const answer = SCRIPTED_QUESTIONS.includes(question.method) ? call?.options.answer?.(question) : undefined;
  return answer ?? (question.method === "roots/list" ? { roots: [] } : undefined);
}

export function unansweredError(server: string, { method, params }: ServerMessage): OcarinaError {
  const kind = /^(elicitation|sampling)\//.exec(method)?.[1];
  const hint = kind && `script one with respond: {${kind}: …}`;
  const notes = noteOf("question", JSON.stringify(params));
  const message = `${server} asked ${method}, and there is no answer for it`;
  return runError(message, { code: "unanswered_question", notes, hint });
}

/** The params to add to a call's next request, after a result that is not complete. Rounds count from 1. */
export function nextRoundParams(server: string, result: JsonObject, call: ActiveCall, round: number): JsonObject {
  const { resultType, inputRequests, requestState } = result;
  const broken = (what: string): Error => brokenReply(`${server} ${what}`, result);
  if (resultType !== "input_required") throw broken(`gave an unknown resultType, ${JSON.stringify(resultType)}`);
  if (round > MAX_ROUNDS) throw broken(`still asks for input after the limit of ${MAX_ROUNDS} rounds`);
  if (!isObject(inputRequests) && typeof requestState !== "string") throw broken("requires input, but asks for none");
  const answers = Object.entries(isObject(inputRequests) ? inputRequests : {}).map(([key, request]) => {
    if (!isObject(request)) throw broken("asks for input with something that is not a request");
    const question = serverMessage(request);
    const answer = answerQuestion(question, call);
    if (!answer) throw unansweredError(server, question);
    return [key, answer];
  });
  const inputResponses = answers.length > 0 ? Object.fromEntries(answers) : undefined;
  return { inputResponses, requestState: requestState ?? undefined };
}
