/** JSON-RPC over one transport: sends our messages, and gives each of the server's to its call. */
import { formatDuration } from "../../base/duration.ts";
import { createFailure, EXIT, type Failure, type Note, noteOf, OcarinaError, runError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { Tail } from "../../process/tail.ts";
import { refusalText } from "../../schema/clients/refusal.ts";
import { findEnvelopeRefusal } from "../protocol/client_shapes.ts";
import { Inbox, type Match, type OpenRequest, type ReceivedMessage } from "../protocol/inbox.ts";
import type { ConnectionEnd } from "../protocol/message_log.ts";
import { ERROR_CODE, idNumber, isTooDeep, LISTEN, serverMessage, serverName, TOO_DEEP } from "../protocol/messages.ts";
import { brokenReply, fillReply } from "../protocol/reply.ts";
import type { ConnectOptions, HttpOptions, Reply, ServerMessage, ServerSpec } from "../protocol/types.ts";
import { hasSharedStart, type OpenTransport, type Transport, type TransportEvents } from "../transport/transport.ts";
import { ActiveCall, answerQuestion, hasLinkToVisit, unansweredError, visit } from "./call.ts";
import { RequestWatch } from "./request_watch.ts";
import { Roots } from "./roots.ts";
import { ServerLog } from "./server_log.ts";
import { chooseAnswerer } from "./unclear_question.ts";

const MAX_CANCELLED_IDS = 1000;

/** A server may still answer a subscription that has ended, and that is no reason for a warning. */
const isExpectedReply = (): boolean => true;

interface PendingRequest extends OpenRequest {
  /** A task that is held has a string, which no request of ours has. */
  readonly id: number | string;
  readonly method: string;
  readonly call: ActiveCall;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
  /** Only a subscription has it. */
  onNotification?(notification: ServerMessage): void;
}

/** A `subscriptions/listen` request that was sent. */
export interface OpenSubscription {
  /** Settles when the server answers it, which ends it, or when its stream or the connection is lost. */
  ended: Promise<Reply>;
  cancel(): void;
}

/**
 * `connect` opens a client, makes the handshake on it, and hands it to a session. It ends when the server goes or
 * `close` is called. Its open requests then fail, and so does each later one.
 */
export class RpcClient implements TransportEvents {
  transport!: Transport;
  #closingFailure?: Failure;
  #closingError?: OcarinaError;
  /** The id that the next request will have. */
  nextId = 1;
  /** Calls that collect stderr and notifications, also between and just after their requests. */
  readonly observers = new Map<ActiveCall, TextDecoder>();
  readonly roots = new Roots();
  readonly server: string;
  onToolsChanged?: () => void;
  /** The connection has ended, and no request failed with it. */
  onUnnoticedEnd?: (end: ConnectionEnd) => void;
  readonly #inbox = new Inbox<PendingRequest>((incoming) => this.#onMessage(incoming));
  readonly log = this.#inbox.log;
  readonly #pending = this.#inbox.requests;
  readonly #watch = new RequestWatch<PendingRequest>({
    open: () => this.#pending.all(),
    onTimeout: (request) => this.#timeOut(request),
    onAbort: (request) => this.#cancel(request, request.call.options.signal?.reason, "cancelled"),
  });
  /** The oldest first, each with its call's `onLateReply`. */
  readonly #cancelledIds = new Map<number, ActiveCall["onLateReply"]>();
  #heldTasks = 0;
  readonly #skipped = new Tail();
  /** Only the first is named, so that a server with many such replies gets one warning. */
  #firstUnknownId?: string;
  #endFailedRequests = false;
  readonly #serverLog?: ServerLog;

  private constructor(readonly spec: ServerSpec, readonly options: ConnectOptions) {
    this.server = serverName(spec);
    const { onLog } = options;
    if (onLog) this.#serverLog = new ServerLog((line) => onLog(spec.name, line));
  }

  static async open(spec: ServerSpec, options: ConnectOptions, openTransport: OpenTransport): Promise<RpcClient> {
    const rpc = new RpcClient(spec, options);
    rpc.transport = await openTransport(spec, options, rpc);
    return rpc;
  }

  /** Sends one request, and puts its result or error into the call's reply. */
  request(method: string, params: JsonObject | undefined, call: ActiveCall): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const { signal, answer, http } = call.options;
      if (signal?.aborted) return reject(signal.reason);
      if (this.closedBy || call.abandonedBy) return reject(this.closedBy ?? call.abandonedBy);
      const id = this.nextId++;
      const message = { jsonrpc: "2.0", id, method, params };
      const frame = JSON.stringify(message);
      const request: PendingRequest = {
        id,
        progressToken: isObject(params?._meta) ? params._meta.progressToken : undefined,
        expectsQuestion: answer !== undefined,
        method,
        call,
        resolve,
        reject,
      };
      this.#pending.add(request);
      this.#watch.add(request);
      this.transport.send(frame, message, http);
    });
  }

  /** Sends `subscriptions/listen`, which has no time limit. `onNotification` gets what comes on its stream. */
  listen(
    params: JsonObject,
    onNotification: (notification: ServerMessage) => void,
    http?: HttpOptions,
  ): OpenSubscription {
    const { promise: ended, resolve, reject } = Promise.withResolvers<Reply>();
    const id = this.nextId++;
    const message = { jsonrpc: "2.0", id, method: LISTEN, params };
    const call = new ActiveCall({});
    const request = { id, method: LISTEN, isSubscription: true, call, resolve, reject, onNotification };
    if (this.closedBy) reject(this.closedBy);
    else {
      this.#pending.add(request);
      this.transport.send(JSON.stringify(message), message, http);
    }
    const cancel = (): void => {
      if (!this.#pending.get(id)) return;
      this.#rememberCancelled(id, isExpectedReply);
      this.#fail(request, runError("the subscription was cancelled", { code: "cancelled" }));
      this.send({ method: "notifications/cancelled", params: { requestId: id } });
    };
    return { ended, cancel };
  }

  /**
   * Keeps a call open while its task runs, as if it had a request without a reply, so that it gets the task's messages
   * between polls too. It never resolves, and rejects as a request does. `abandon` ends it.
   */
  holdTask(call: ActiveCall, taskId: string): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const { signal, answer } = call.options;
      if (signal?.aborted) return reject(signal.reason);
      if (this.closedBy) return reject(this.closedBy);
      const id = `task ${++this.#heldTasks}`;
      const { progressToken } = call;
      const expectsQuestion = answer !== undefined;
      const held: PendingRequest = {
        id,
        taskId,
        progressToken,
        expectsQuestion,
        method: "tools/call",
        call,
        resolve,
        reject,
      };
      this.#pending.add(held);
      this.#watch.add(held);
    });
  }

  /** Cancels the open requests of a call. They fail with this error, and so does each later one. */
  abandon(call: ActiveCall, error: OcarinaError): void {
    call.abandonedBy ??= error;
    for (const request of this.#pending.all()) if (request.call === call) this.#cancel(request, error, "cancelled");
  }

  /** Sends a notification, or a reply to a question. */
  send(body: JsonObject): void {
    const message = { jsonrpc: "2.0", ...body };
    if (!this.closedBy) this.transport.send(JSON.stringify(message), message);
  }

  /** Why no more requests can be made. A short run never asks, and its first error would cost 1% of its time. */
  get closedBy(): OcarinaError | undefined {
    if (this.#closingFailure) this.#closingError ??= new OcarinaError([this.#closingFailure]);
    return this.#closingError;
  }

  async close(): Promise<void> {
    this.#failAll(createFailure(EXIT.failed, `the connection to ${this.server} is closed`, { code: "closed" }));
    await this.transport.close();
    // A transport without a process need not report its end.
    this.ended({});
  }

  frame(text: string, value: Json | undefined, origin?: JsonObject): void {
    if (!isTooDeep(text, value)) return this.#inbox.frame(text, value, origin);
    this.log.append({ kind: "invalid", text }, text.length);
    this.#skip(text, TOO_DEEP);
    for (const call of this.#callsThatMayOwn(this.#pending.get(origin?.id))) this.#overflow(call, TOO_DEEP);
  }

  stderr(bytes: Uint8Array): void {
    this.#inbox.stderr(bytes);
    // A program that several sessions share logs its own lines, once.
    if (!hasSharedStart(this.spec)) this.#serverLog?.stderr(bytes);
    for (const [call, decoder] of this.observers) {
      call.reply.stderr += decoder.decode(bytes, { stream: true });
      this.#countCollected(call, bytes.length);
    }
  }

  lost(message: JsonObject, error: OcarinaError): void {
    const isAnswer = message.method === undefined;
    const request = isAnswer ? undefined : this.#pending.get(message.id);
    if (request) this.#fail(request, error);
    else if (isAnswer || message.method === "notifications/initialized") {
      this.options.host.warn(`${message.method ?? "our answer to a question"} was not accepted: ${error.message}`);
    }
  }

  isWaiting(): boolean {
    return this.#pending.all().length > 0;
  }

  closed(error: OcarinaError): void {
    this.#endFailedRequests = this.isWaiting();
    this.#failAll(error.failures[0]);
  }

  ended(end: ConnectionEnd): void {
    if (this.log.end) return;
    this.#inbox.ended(end);
    this.#serverLog?.end();
    // After Ctrl-C a server may have got the same signal as we did.
    if (!this.#endFailedRequests && !this.options.host.signal.aborted) this.onUnnoticedEnd?.(end);
  }

  #onMessage({ kind, message, text, match }: ReceivedMessage<PendingRequest>): void {
    if (kind === "reply") this.#onReply(message, text, match?.request);
    else if (kind === "notification") this.#onNotification(message, text.length, match);
    else if (kind === "question") this.#routeQuestion(message, text.length, match);
    else this.#onInvalid(text, match?.request);
  }

  #onReply(message: JsonObject, text: string, request?: PendingRequest): void {
    const { host } = this.options;
    if (request) {
      const problem = fillReply(request.call.reply, message);
      if (problem) return this.#failBrokenReply(request, problem, text);
      const refusal = findEnvelopeRefusal(message);
      if (refusal) host.warn(refusalText(refusal, `a reply from ${this.server}`));
      this.#pending.delete(request);
      const { reply, onResult } = request.call;
      if (reply.result) onResult?.(reply.result);
      request.resolve(reply);
    } else if (this.#cancelledIds.has(idNumber(message.id))) {
      const isExpected = this.#cancelledIds.get(idNumber(message.id))?.(message);
      this.#cancelledIds.delete(idNumber(message.id));
      if (!isExpected) host.warn(`${this.server} answered a cancelled request`);
    } else {
      const id = JSON.stringify(message.id ?? null);
      this.#firstUnknownId ??= host.redactor.shorten(id, { maxLength: 40, oneLine: true });
      this.#skip(text, `sent a reply that matches no request (id ${this.#firstUnknownId})`);
    }
  }

  #onNotification(message: JsonObject, size: number, match?: Match<PendingRequest>): void {
    const notification = serverMessage(message);
    if (notification.method === "notifications/tools/list_changed") this.onToolsChanged?.();
    if (notification.method === "notifications/message") this.#serverLog?.message(notification.params);
    if (notification.method === "notifications/cancelled") this.#endSubscription(notification.params.requestId);
    match?.request.onNotification?.(notification);
    if (notification.method === "notifications/tasks/status" && match?.basis === "exact") {
      match.request.call.onTaskStatus?.(notification.params.status);
    }
    for (const call of this.#callsThatMayOwn(match?.basis === "exact" ? match.request : undefined)) {
      call.reply.notifications.push(notification);
      this.#countCollected(call, size);
    }
  }

  /** Over stdio, this is how a server ends a subscription that it does not answer. */
  #endSubscription(id: Json | undefined): void {
    const request = this.#pending.get(id);
    if (!request?.isSubscription) return;
    this.#rememberCancelled(idNumber(request.id), isExpectedReply);
    this.#fail(request, runError(`${this.server} cancelled ${LISTEN}`, { code: "stream_broke" }));
  }

  /** Keeps a scripted answer from going to a call that it was not written for. */
  #routeQuestion(message: JsonObject, size: number, match?: Match<PendingRequest>): void {
    const question = serverMessage(message);
    // A server may keep the roots for the whole session, so they concern every call, whichever one asked.
    const isUnclear = question.method === "roots/list" || (match?.basis === "newest" && question.method !== "ping");
    const requests = isUnclear ? this.#pending.all().filter(({ call }) => call.options.scriptFor) : [];
    const calls = [...new Set(requests.map(({ call }) => call))];
    if (calls.length < 2) return this.#onQuestion(message, size, requests[0] ?? match?.request);
    const choice = chooseAnswerer(this.server, question, calls);
    if ("error" in choice) {
      this.#refuseQuestion(message);
      for (const request of requests) this.#cancel(request, choice.error, "a question had no answer");
      return;
    }
    if (choice.warning) this.options.host.warn(choice.warning);
    // As with a notification, each call that may own it gets to see it.
    for (const other of calls.filter((call) => call !== choice.call)) {
      other.reply.requests.push(question);
      this.#countCollected(other, size);
    }
    this.#onQuestion(message, size, requests.find(({ call }) => call === choice.call));
  }

  #refuseQuestion({ id }: JsonObject): void {
    this.send({ id, error: { code: ERROR_CODE.methodNotFound, message: "This client has no answer to that" } });
  }

  #onQuestion(message: JsonObject, size: number, request?: PendingRequest): void {
    const question = serverMessage(message);
    const visits = hasLinkToVisit(question, request?.call);
    let answer: JsonObject | undefined;
    let failure: unknown;
    try {
      answer = answerQuestion(question, request?.call);
    } catch (error) {
      failure = error;
    }
    if (answer) {
      const result = question.method === "roots/list" ? this.roots.answer(answer) : answer;
      if (visits) this.#answerAfterVisit(message, result, request!.call);
      else this.send({ id: message.id, result });
      if (request) this.#countCollected(request.call, size);
      return;
    }
    this.#refuseQuestion(message);
    if (request) this.#cancel(request, failure ?? unansweredError(this.server, question), "a question had no answer");
    else this.options.host.warn(`${this.server} asked ${question.method} between calls, and was refused`);
  }

  #answerAfterVisit(message: JsonObject, result: JsonObject, call: ActiveCall): void {
    const { id } = message;
    const visiting = visit(serverMessage(message), this, call).then(() => this.send({ id, result }), (error) => {
      this.send({ id, result: { action: "cancel" } });
      call.failedVisit ??= error;
      for (const request of this.#pending.all()) if (request.call === call) this.#cancel(request, error, "cancelled");
    });
    call.visits = Promise.all([call.visits, visiting]);
  }

  #onInvalid(text: string, request?: PendingRequest): void {
    if (request) return this.#failBrokenReply(request, "invalid JSON", text);
    const what = this.spec.transport === "stdio" ? "writes lines to stdout" : "sends events";
    this.#skip(text, `${what} that are not JSON-RPC; they are skipped (--trace shows them)`);
  }

  #failBrokenReply(request: PendingRequest, problem: string, text: string): void {
    this.#fail(request, brokenReply(`${this.server} answered ${request.method} with ${problem}`, text));
  }

  /** A message whose request is not certain goes to every running call, so that `no_secrets` cannot miss it. */
  #callsThatMayOwn(certain: PendingRequest | undefined): Iterable<ActiveCall> {
    if (certain && !certain.isSubscription) return [certain.call];
    return new Set([...this.observers.keys(), ...this.#pending.all().map(({ call }) => call)]);
  }

  #countCollected(call: ActiveCall, size: number): void {
    const exceeded = call.count(size);
    if (exceeded) this.#overflow(call, exceeded);
  }

  #overflow(call: ActiveCall, reason: string): void {
    call.overflow = runError(`${this.server} ${reason}`, { code: "message_too_large" });
    this.observers.delete(call);
    for (const request of this.#pending.all()) if (request.call === call) this.#cancel(request, call.overflow, reason);
  }

  #timeOut(request: PendingRequest): void {
    const { call, method } = request;
    const message = `timed out after ${formatDuration(call.timeoutMs)}: ${this.server} did not answer ${method}`;
    const notes = [...this.#skippedNote(), ...this.transport.notes()];
    this.#cancel(request, runError(message, { code: "timeout", notes }), "timed out");
  }

  #cancel(request: PendingRequest, error: unknown, reason: string): void {
    this.#fail(request, error);
    // A task that is held is cancelled with `tasks/cancel`, by whoever follows it.
    if (typeof request.id === "string") return;
    this.#rememberCancelled(request.id, request.call.onLateReply);
    // The protocol does not allow a client to cancel `initialize`.
    if (request.method === "initialize") return;
    this.send({ method: "notifications/cancelled", params: { requestId: request.id, reason } });
  }

  #rememberCancelled(id: number, onLateReply: ActiveCall["onLateReply"]): void {
    this.#cancelledIds.set(id, onLateReply);
    if (this.#cancelledIds.size > MAX_CANCELLED_IDS) this.#cancelledIds.delete(this.#cancelledIds.keys().next().value!);
  }

  #failAll(failure: Failure): void {
    this.#closingFailure ??= { ...failure, notes: [...this.#skippedNote(), ...failure.notes ?? []] };
    for (const request of this.#pending.all()) this.#fail(request, this.closedBy);
    for (const request of this.#pending.subscriptions()) this.#fail(request, this.closedBy);
    this.#watch.close();
  }

  #fail(request: PendingRequest, error: unknown): void {
    this.#pending.delete(request);
    request.reject(error);
  }

  #skip(text: string, warning: string): void {
    this.#skipped.push(Buffer.from(text + "\n"));
    this.options.host.warn(`${this.server} ${warning}`);
  }

  #skippedNote(): Note[] {
    return noteOf("skipped", this.#skipped.text(this.options.host.redactor));
  }
}
