/** One call to a server: what arrives with it, and how the server's questions are answered. */
import { noteOf, type OcarinaError, runError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isObject, type Json, type JsonObject, objectOrEmpty, objectsIn } from "../../base/json.ts";
import { serverMessage } from "../protocol/messages.ts";
import { brokenReply } from "../protocol/reply.ts";
import type { ConnectOptions, Reply, RequestOptions, RpcError, ServerMessage, ServerSpec } from "../protocol/types.ts";
import { MAX_MESSAGE_BYTES } from "../transport/lines.ts";

export const DEFAULT_TIMEOUT_MS = 60_000;
export const MAX_ROUNDS = 100;
const MAX_MESSAGES = 1_000_000;
const TOO_MANY_MESSAGES = `sent more than the limit of ${MAX_MESSAGES} notifications and questions during one call`;
const TOO_MUCH_COLLECTED = `sent more than the limit of ${MAX_MESSAGE_BYTES / MIB} MiB beside its reply to one call`;
const SCRIPTED_QUESTIONS = ["elicitation/create", "sampling/createMessage", "roots/list"];

/** What answering a question needs of its connection. `server` is the server's name in a sentence. */
export type Client = { server: string; spec: ServerSpec; options: ConnectOptions };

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
  /** The links that are being opened for it. A server may end the call from the page, before the page has answered. */
  visits?: Promise<unknown>;
  /** Why one of them could not be opened. The call must then fail, also if it has its reply. */
  failedVisit?: unknown;
  /** Why the call may send no more requests. */
  abandonedBy?: OcarinaError;
  /** That of its last `tools/call`, which stays valid for as long as its task runs. */
  progressToken?: Json;
  /** Whether its requests declare the extension for tasks, from 2026-07-28. */
  declaresTasks = false;
  /** Hears of a result before the connection's next message is read. */
  onResult?: (result: JsonObject) => void;
  /** Hears of a reply to a request that was cancelled, and says whether that reply was to be expected. */
  onLateReply?: (message: JsonObject) => boolean;
  /** Hears what `notifications/tasks/status` says of its task. */
  onTaskStatus?: (status: Json | undefined) => void;
  #collectedSize = 0;

  constructor(readonly options: RequestOptions) {
    this.timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.deadline = performance.now() + this.timeoutMs - (options.spentMs ?? 0);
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

/** Whether a question has a link that the call opens before it answers. To be asked before `answerQuestion`. */
export function hasLinkToVisit({ method, params }: ServerMessage, call?: ActiveCall): boolean {
  return method === "elicitation/create" && params.mode === "url" && call?.options.visitsLink?.() === true;
}

export async function visit(question: ServerMessage, { spec, options }: Client, call: ActiveCall): Promise<void> {
  const { visitLink } = await import("./visit.ts");
  const { deadline, timeoutMs, options: { signal } } = call;
  await visitLink(question.params.url, { spec, host: options.host, deadline, timeoutMs, signal });
}

/** The `inputResponses` for these entries of `inputRequests`. */
export async function answerInputRequests(
  client: Client,
  requests: [string, Json | undefined][],
  call: ActiveCall,
): Promise<JsonObject> {
  const answers: [string, JsonObject][] = [];
  for (const [key, request] of requests) {
    if (!isObject(request)) {
      throw brokenReply(`${client.server} asks for input with something that is not a request`, { [key]: request });
    }
    const question = serverMessage(request);
    const visits = hasLinkToVisit(question, call);
    const answer = answerQuestion(question, call);
    if (!answer) throw unansweredError(client.server, question);
    if (visits) await visit(question, client, call);
    answers.push([key, answer]);
  }
  return Object.fromEntries(answers);
}

/** The params to add to a call's next request, after a result that is not complete. Rounds count from 1. */
export async function nextRoundParams(
  client: Client,
  result: JsonObject,
  call: ActiveCall,
  round: number,
): Promise<JsonObject> {
  const { resultType, inputRequests, requestState } = result;
  const broken = (what: string): Error => brokenReply(`${client.server} ${what}`, result);
  if (resultType !== "input_required") throw broken(`gave an unknown resultType, ${JSON.stringify(resultType)}`);
  if (round > MAX_ROUNDS) throw broken(`still asks for input after the limit of ${MAX_ROUNDS} rounds`);
  if (!isObject(inputRequests) && typeof requestState !== "string") throw broken("requires input, but asks for none");
  const requests = Object.entries(objectOrEmpty(inputRequests));
  const inputResponses = requests.length > 0 ? await answerInputRequests(client, requests, call) : undefined;
  return { inputResponses, requestState: requestState ?? undefined };
}

/**
 * In 2025-11-25 a server may refuse a request until the user has opened the links in its error. Opens them where the
 * call's answers say so, and says whether it did, so that the request can be sent again.
 */
export async function visitRequiredLinks(client: Client, { data }: RpcError, call: ActiveCall): Promise<boolean> {
  const links = objectsIn(objectOrEmpty(data).elicitations);
  for (const params of links) {
    const question = { method: "elicitation/create", params };
    if (!hasLinkToVisit(question, call)) return false;
    answerQuestion(question, call);
    await visit(question, client, call);
  }
  return links.length > 0;
}
