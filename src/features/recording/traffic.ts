/** Follows the messages between a client and a server, and reports each exchange as it ends. */
import { getOwn, isObject, type Json, type JsonObject, objectOrEmpty, objectsIn } from "../../base/json.ts";
import { Inbox, type Match, type OpenRequest, type ReceivedMessage } from "../../mcp/protocol/inbox.ts";
import { LISTEN, metaOf, paramsOf, serverMessage, SUBSCRIPTION_ID } from "../../mcp/protocol/messages.ts";
import { ACKNOWLEDGED, RESOURCE_UPDATED } from "../../mcp/protocol/notifications.ts";
import { asksForTasksExtension } from "../../mcp/protocol/tasks.ts";
import { revisionInMeta } from "../../mcp/server/revisions.ts";
import { Changes, type OnChange } from "./changes.ts";
import { addQuestion, CALLS, isChange, type Question, type RecordedExchange, requestKey } from "./exchange.ts";
import { setOutcome, stableParams } from "./exchange.ts";
import { OpenSubscriptions } from "./open_subscriptions.ts";
import { OpenTasks, withoutTaskId } from "./open_tasks.ts";

const MAX_NOTIFICATIONS_PER_CALL = 1000;

/** These requests say nothing about the server, or have no end. */
const UNRECORDED_METHODS = ["ping", "logging/setLevel", LISTEN];

const TASK_NOTIFICATIONS = ["notifications/tasks/status", "notifications/tasks"];

export interface TrafficEvents {
  /** An exchange that ends without a reply, as when the client cancels it, has no result and no error. */
  onEnd(exchange: RecordedExchange): void;
  onChange: OnChange;
  warn(text: string): void;
  now(): number;
}

class ClientRequest implements OpenRequest {
  /** Where the request only asks about a task. Its exchange is then the task's, and does not end with the reply. */
  followUp?: { method: string; taskId: Json | undefined };

  constructor(readonly id: Json, readonly exchange: RecordedExchange, readonly progressToken: Json | undefined) {}

  /** A call that waits for an answer is unlikely to ask another question. */
  get expectsQuestion(): boolean {
    const { method, questions = [] } = this.exchange;
    return CALLS.has(method) && questions.every(({ answer }) => answer);
  }
}

const messagesIn = (frame: Json | undefined): (Json | undefined)[] => Array.isArray(frame) ? frame : [frame];

/** An exchange that got `input_required`. It goes on when the client repeats its request with this state. */
type PausedExchange = { exchange: RecordedExchange; key: string; state?: Json; questions: Map<string, Question> };

export class Traffic {
  /** The revision in use, where it is the one that the client asked for. */
  revision?: Json;
  /** The client's last answer to `roots/list`, as `respond` takes it. */
  roots: Json[] = [];
  readonly inbox = new Inbox<ClientRequest>((incoming) => this.#onServerMessage(incoming));
  readonly openRequests = this.inbox.requests;
  readonly #paused: PausedExchange[] = [];
  /** By the JSON of their ids. */
  readonly #unanswered = new Map<string, Question>();
  /** Calls that were refused for want of the tasks extension, by their keys. A client may try again with it. */
  readonly #refused = new Map<string, RecordedExchange>();
  readonly #tasks = new OpenTasks((exchange) => this.#end(exchange));
  readonly #subscriptions = new OpenSubscriptions((method, params) => this.#addExchange(method, params));
  readonly #changes: Changes;
  #exchangeCount = 0;
  /** Many servers announce their lists after `initialize`. That is over once they have answered a later request. */
  #isStarting = false;

  constructor(private readonly events: TrafficEvents) {
    this.#changes = new Changes(events.onChange, events.now);
  }

  fromClient(value: Json | undefined): void {
    for (const message of messagesIn(value)) if (isObject(message)) this.#onClientMessage(message);
  }

  fromServer(text: string, value: Json | undefined, origin?: JsonObject): void {
    for (const message of messagesIn(value)) {
      // Some clients accept a notification or a question without `jsonrpc`, so it is recorded too.
      const needsVersion = isObject(message) && typeof message.method === "string" && !message.jsonrpc;
      this.inbox.frame(text, needsVersion ? { ...message, jsonrpc: "2.0" } : message, origin);
    }
  }

  /** Ends a request that will get no reply. */
  drop(id: Json | undefined): void {
    const request = this.openRequests.get(id);
    if (!request) return;
    this.openRequests.delete(request);
    if (!request.followUp) this.#end(request.exchange);
  }

  dropAll(): void {
    for (const { id } of this.openRequests.all()) this.drop(id);
    for (const { exchange } of this.#paused.splice(0)) this.#end(exchange);
    for (const exchange of this.#refused.values()) this.#end(exchange);
    this.#refused.clear();
    this.#tasks.endAll();
  }

  #end(exchange: RecordedExchange): void {
    this.events.onEnd(exchange);
    this.#changes.onEnd(exchange);
  }

  /** Records a request that the client did not send in these words, as one that has succeeded. */
  #addExchange(method: string, params: JsonObject): void {
    const exchange = { n: ++this.#exchangeCount, method, params, result: {} };
    this.#changes.onBegin(exchange);
    this.#end(exchange);
  }

  #onClientMessage(message: JsonObject): void {
    const { id, method } = message;
    if (method === undefined) {
      const question = this.#unanswered.get(JSON.stringify(id));
      this.#unanswered.delete(JSON.stringify(id));
      if (question) this.#saveAnswer(question, message.result);
    } else if (method === "notifications/cancelled") {
      this.drop(paramsOf(message).requestId);
      this.#subscriptions.onCancel(paramsOf(message).requestId);
    } else if (id !== undefined && typeof method === "string" && !UNRECORDED_METHODS.includes(method)) {
      this.#onRequest(id, method, paramsOf(message));
    }
  }

  #onRequest(id: Json, method: string, params: JsonObject): void {
    if (this.#tasks.isAboutTask(method, params)) return this.#onTaskRequest(id, method, params);
    const exchange = this.#resume(method, params) ?? this.#takeRefused(method, params) ??
      { n: ++this.#exchangeCount, method, params: stableParams(params) };
    this.#changes.onBegin(exchange);
    this.#subscriptions.onSessionRequest(method, params);
    if (CALLS.has(method)) this.revision = revisionInMeta(params) ?? this.revision;
    this.openRequests.add(new ClientRequest(id, exchange, metaOf(params).progressToken));
  }

  #onTaskRequest(id: Json, method: string, { taskId, inputResponses }: JsonObject): void {
    const request = new ClientRequest(id, this.#tasks.exchangeOf(taskId) ?? { n: 0, method, params: {} }, undefined);
    request.followUp = { method, taskId };
    this.openRequests.add(request);
    if (method === "tasks/cancel") this.#tasks.onCancel(taskId);
    for (const [key, answer] of Object.entries(objectOrEmpty(inputResponses))) {
      const question = this.#tasks.questionOf(taskId, key);
      if (question && !question.answer) this.#saveAnswer(question, answer);
    }
  }

  #takeRefused(method: string, params: JsonObject): RecordedExchange | undefined {
    if (this.#refused.size === 0) return undefined;
    const key = requestKey(method, stableParams(params));
    const exchange = this.#refused.get(key);
    this.#refused.delete(key);
    return exchange && { ...exchange, error: undefined, task: "required" };
  }

  /** The paused exchange that a request continues, with the request's answers added. */
  #resume(method: string, params: JsonObject): RecordedExchange | undefined {
    const { inputResponses, requestState } = params;
    if ((inputResponses ?? requestState) === undefined) return undefined;
    const key = requestKey(method, stableParams(params));
    const index = this.#paused.findIndex((paused) => paused.key === key && paused.state === requestState);
    if (index < 0) return undefined;
    const [{ exchange, questions }] = this.#paused.splice(index, 1);
    const answers = objectOrEmpty(inputResponses);
    for (const [name, question] of questions) this.#saveAnswer(question, getOwn(answers, name));
    return exchange;
  }

  #saveAnswer(question: Question, answer: Json | undefined): void {
    if (!isObject(answer)) return;
    question.answer = withoutTaskId(answer);
    if (question.method !== "roots/list") return;
    const roots = objectsIn(answer.roots);
    const usable = roots.filter(({ uri }) => typeof uri === "string" && uri);
    this.roots = usable.map(({ uri, name }) => typeof name === "string" ? { uri, name } : uri!);
  }

  #onServerMessage({ kind, message, match }: ReceivedMessage<ClientRequest>): void {
    if (kind === "question") this.#onQuestion(message, match);
    else if (kind === "notification") this.#onNotification(message, match);
    else if (kind === "reply" && match) this.#onReply(message, match.request);
  }

  #onReply(reply: JsonObject, request: ClientRequest): void {
    this.openRequests.delete(request);
    const { exchange, followUp, progressToken } = request;
    const result = isObject(reply.result) ? reply.result : undefined;
    this.#isStarting = exchange.method === "initialize";
    if (followUp?.method === "tasks/result") this.#tasks.onResult(followUp.taskId, reply);
    else if (followUp?.method === "tasks/get" && result) this.#tasks.onState(result);
    if (followUp) return;
    if (result?.resultType === "input_required") return this.#pause(exchange, result);
    if (result && exchange.method === "tools/call") {
      // Whether the server made a task or not, it is the same call as one that did not ask for one.
      delete exchange.params.task;
      if (this.#tasks.begin(exchange, result, progressToken)) return;
    }
    // A call that was sent again with the extension may still be answered without a task.
    delete exchange.task;
    setOutcome(exchange, reply);
    const requested = exchange.params.protocolVersion;
    if (exchange.method === "initialize" && result?.protocolVersion === requested) this.revision = requested;
    if (!asksForTasksExtension(exchange.error)) return this.#end(exchange);
    this.#refused.set(requestKey(exchange.method, exchange.params), exchange);
    this.#changes.onEnd(exchange);
  }

  #pause(exchange: RecordedExchange, { inputRequests, requestState }: JsonObject): void {
    const requests = Object.entries(objectOrEmpty(inputRequests));
    const questions = new Map(requests.map(([name, each]) => [name, serverMessage(objectOrEmpty(each))]));
    for (const question of questions.values()) addQuestion(exchange, question);
    const key = requestKey(exchange.method, exchange.params);
    this.#paused.push({ exchange, key, questions, state: requestState ?? undefined });
  }

  #onNotification(message: JsonObject, match?: Match<ClientRequest>): void {
    const notification = serverMessage(message);
    const { method, params } = notification;
    if (method === "notifications/cancelled") return;
    if (TASK_NOTIFICATIONS.includes(method)) return this.#tasks.onState(params);
    if (method === ACKNOWLEDGED) {
      return this.#subscriptions.onAcknowledged(metaOf(params)[SUBSCRIPTION_ID], params.notifications);
    }
    const ofTask = this.#tasks.exchangeNamedBy(message);
    const isExpected = method === RESOURCE_UPDATED ? this.#subscriptions.covers(params.uri) : !this.#isStarting;
    if (isChange(notification) && isExpected) {
      return this.#changes.add(notification, ofTask ?? (match?.basis === "exact" ? match.request.exchange : undefined));
    }
    // `mock` sends these again, so one that may belong to another call is left out.
    const exchange = ofTask ?? (match?.basis === "newest" ? undefined : match?.request.exchange);
    if (!exchange || !CALLS.has(exchange.method)) return;
    exchange.notifications ??= [];
    if (exchange.notifications.length >= MAX_NOTIFICATIONS_PER_CALL) return;
    exchange.notifications.push({ method, params: withoutTaskId(params) });
  }

  #onQuestion(message: JsonObject, match?: Match<ClientRequest>): void {
    const { method, params } = serverMessage(message);
    if (method === "ping") return;
    const question = { method, params: withoutTaskId(params) };
    this.#unanswered.set(JSON.stringify(message.id), question);
    const ofTask = this.#tasks.exchangeNamedBy(message);
    const exchange = ofTask ?? match?.request.exchange;
    // Servers ask for roots when they like, and keep them, so roots belong to the session and not to one call.
    if (!exchange || method === "roots/list") return;
    addQuestion(exchange, question);
    if (ofTask || match?.basis !== "newest") return;
    this.events.warn(`the server asked ${method} while several calls ran; it is put with the newest of them`);
  }
}
