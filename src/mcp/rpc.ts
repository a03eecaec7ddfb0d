/** JSON-RPC over a transport: pairs replies with requests, answers the server, and gives up at a deadline. */
import { formatDuration } from "../base/duration.ts";
import { failed, type Note, OcarinaError } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { oneLine } from "../base/text.ts";
import { answerTo, type Call, serverMessage, unanswered } from "./call.ts";
import { MESSAGE_LIMIT } from "./lines.ts";
import { CODE, noteOf, serverName } from "./messages.ts";
import { brokenReply, fillReply, idNumber, idOfUnreadable } from "./reply.ts";
import { Roots } from "./roots.ts";
import { Tail } from "./tail.ts";
import { openTransport, type Transport, type TransportEvents } from "./transport.ts";
import type { ConnectOptions, Reply, ServerSpec } from "./types.ts";

interface Pending {
  id: number;
  method: string;
  call: Call;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
  timer: ReturnType<typeof setTimeout>;
  abort?: () => void;
}

/** What is kept of the notifications of one call, and of the ids of requests that we gave up on. */
const MOST_NOTIFICATIONS = 1_000_000, MOST_CANCELLED = 1000;

/** One connection's requests. */
export class Rpc implements TransportEvents {
  transport!: Transport;
  /** Why no more requests can be made. */
  ended?: OcarinaError;
  /** Calls that collect stderr and notifications, also between and just after their requests. */
  readonly observers = new Map<Call, TextDecoder>();
  readonly roots = new Roots();
  onToolsChanged?: () => void;
  readonly server: string;
  readonly #pending = new Map<number, Pending>();
  readonly #cancelled = new Set<number>();
  readonly #skipped = new Tail();
  #firstStray?: string;
  #lastId = 0;

  private constructor(private readonly spec: ServerSpec, private readonly options: ConnectOptions) {
    this.server = serverName(spec);
  }

  /** Opens a transport. */
  static async open(spec: ServerSpec, options: ConnectOptions): Promise<Rpc> {
    const rpc = new Rpc(spec, options);
    rpc.transport = await openTransport(spec, options, rpc);
    return rpc;
  }

  /** The id that the next request will have. */
  get nextId(): number {
    return this.#lastId + 1;
  }

  /** Sends one request, and puts its result or error into the call's reply. */
  request(method: string, params: JsonObject | undefined, call: Call): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const { signal } = call.options;
      if (signal?.aborted) return reject(signal.reason);
      if (this.ended) return reject(this.ended);
      const id = ++this.#lastId;
      const message = { jsonrpc: "2.0", id, method, params };
      const frame = JSON.stringify(message);
      const timer = setTimeout(this.#timeOut, Math.max(1, Math.ceil(call.deadline - performance.now())), id);
      const pending: Pending = { id, method, call, resolve, reject, timer, abort: undefined };
      signal?.addEventListener("abort", pending.abort = () => this.#cancel(pending, signal.reason, "cancelled"));
      this.#pending.set(id, pending);
      this.transport.send(frame, message);
    });
  }

  /** Sends a notification, or a reply to the server. */
  tell(body: JsonObject): void {
    const message = { jsonrpc: "2.0", ...body };
    if (!this.ended) this.transport.send(JSON.stringify(message), message);
  }

  /** Fails what is pending, and closes the transport. */
  close(): Promise<void> {
    this.closed(failed(`the connection to ${this.server} is closed`, { cause: "closed" }));
    return this.transport.close();
  }

  frame(text: string, value: Json | undefined, request?: JsonObject): void {
    const garbled = value === undefined && this.#pending.get(idOfUnreadable(text));
    if (garbled) {
      return this.#end(garbled).reject(
        brokenReply(`${this.server} answered ${garbled.method} with invalid JSON`, text),
      );
    }
    const origin = request && this.#pending.get(request.id as number);
    if (!Array.isArray(value) || value.length === 0) return this.#receive(value, text, origin);
    for (const message of value) this.#receive(message, value.some(isObject) ? undefined : text, origin);
  }

  lost(message: JsonObject, error: OcarinaError): void {
    const pending = message.method === undefined ? undefined : this.#pending.get(message.id as number);
    if (pending) this.#end(pending).reject(error);
    else if (message.method === undefined || message.method === "notifications/initialized") {
      this.options.host.warn(`${message.method ?? "our answer to a question"} was not taken: ${error.message}`);
    }
  }

  closed(error: OcarinaError): void {
    const [failure] = error.failures;
    this.ended ??= new OcarinaError([{ ...failure, notes: [...this.#skippedNote(), ...failure.notes ?? []] }]);
    for (const pending of this.#pending.values()) this.#end(pending).reject(this.ended);
  }

  stderr(bytes: Uint8Array): void {
    for (const [call, decoder] of this.observers) {
      call.reply.stderr += decoder.decode(bytes, { stream: true });
      if (call.reply.stderr.length <= MESSAGE_LIMIT) continue;
      this.observers.delete(call);
      this.#overflow(call, "wrote more than the limit of 256 MiB to stderr");
    }
  }

  #overflow(call: Call, what: string): void {
    const error = failed(`${this.server} ${what} during one call`, { cause: "message too large" });
    for (const pending of this.#pending.values()) if (pending.call === call) this.#cancel(pending, error, "too much");
  }

  #skippedNote(): Note[] {
    return noteOf("skipped", this.#skipped.text(this.options.host.redactor));
  }

  #skip(text: string, warning: string): void {
    this.#skipped.push(Buffer.from(text + "\n"));
    this.options.host.warn(`${this.server} ${warning}`);
  }

  #end(pending: Pending): Pending {
    this.#pending.delete(pending.id);
    clearTimeout(pending.timer);
    if (pending.abort) pending.call.options.signal!.removeEventListener("abort", pending.abort);
    return pending;
  }

  #cancel(pending: Pending, error: unknown, reason: string): void {
    this.#end(pending).reject(error);
    if (this.#cancelled.add(pending.id).size > MOST_CANCELLED) this.#cancelled.delete([...this.#cancelled][0]);
    if (pending.method === "initialize") return;
    this.tell({ method: "notifications/cancelled", params: { requestId: pending.id, reason } });
  }

  readonly #timeOut = (id: number): void => {
    const pending = this.#pending.get(id)!;
    const after = formatDuration(pending.call.timeoutMs);
    const notes = [...this.#skippedNote(), ...this.transport.notes()];
    const message = `timed out after ${after}: ${this.server} did not answer ${pending.method}`;
    this.#cancel(pending, failed(message, { cause: "timeout", notes }), "timed out");
  };

  #receive(message: Json | undefined, text: string | undefined, origin?: Pending): void {
    if (isObject(message)) {
      if (message.method === undefined) {
        const looksLikeReply = message.id !== undefined &&
          (message.result !== undefined || message.error !== undefined);
        if (message.jsonrpc !== undefined || looksLikeReply) return this.#onReply(message, origin);
      } else if (message.jsonrpc !== undefined) {
        const isQuestion = message.id !== undefined && message.id !== null;
        return isQuestion ? this.#onQuestion(message, origin) : this.#onNotification(message, origin);
      }
    }
    const where = this.spec.transport === "stdio" ? "writes lines to stdout" : "sends events";
    this.#skip(
      text ?? JSON.stringify(message),
      `${where} that are not JSON-RPC; they are skipped (--trace shows them)`,
    );
  }

  #onReply(message: JsonObject, origin?: Pending): void {
    const id = idNumber(message.id);
    // An HTTP server that cannot read a request's id answers its POST with an error that has none.
    const pending = this.#pending.get(id) ?? (message.error && Number.isNaN(id) ? origin : undefined);
    if (!pending) {
      if (this.#cancelled.delete(id)) return this.options.host.warn(`${this.server} answered a cancelled request`);
      this.#firstStray ??= oneLine(this.options.host.redactor.mask(JSON.stringify(message.id ?? null)), 40);
      return this.#skip(JSON.stringify(message), `sent a reply that fits no request (id ${this.#firstStray})`);
    }
    const fault = fillReply(this.#end(pending).call.reply, message);
    if (fault) pending.reject(brokenReply(`${this.server} answered ${pending.method} with ${fault}`, message));
    else pending.resolve(pending.call.reply);
  }

  #onNotification(message: JsonObject, origin?: Pending): void {
    const notification = serverMessage(message);
    if (notification.method === "notifications/tools/list_changed") this.onToolsChanged?.();
    origin ??= this.#pending.get(notification.params.progressToken as number);
    const calls = new Set(origin ? [origin.call] : this.observers.keys());
    if (!origin) { for (const { call } of this.#pending.values()) calls.add(call); }
    for (const call of calls) {
      if (call.reply.notifications.push(notification) <= MOST_NOTIFICATIONS) continue;
      this.#overflow(call, `sent more than the limit of ${MOST_NOTIFICATIONS} notifications`);
    }
  }

  #onQuestion(message: JsonObject, origin?: Pending): void {
    const question = serverMessage(message);
    const waiting = [...this.#pending.values()];
    const asker = origin ?? waiting.findLast(({ call }) => call.options.answer) ?? waiting.at(-1);
    let failure: unknown;
    try {
      const answer = answerTo(question, asker?.call);
      const result = question.method === "roots/list" ? this.roots.give(answer!) : answer;
      if (result) return this.tell({ id: message.id, result });
      failure = unanswered(this.server, question);
    } catch (error) {
      failure = error;
    }
    this.tell({ id: message.id, error: { code: CODE.methodNotFound, message: "This client has no answer to that" } });
    if (asker) this.#cancel(asker, failure, "a question had no answer");
    else this.options.host.warn(`${this.server} asked ${question.method} between calls, and was refused`);
  }
}
