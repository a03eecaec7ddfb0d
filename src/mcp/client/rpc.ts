/** JSON-RPC over a transport: sends our messages, and takes each of the server's to the call that it belongs to. */
import { formatDuration } from "../../base/duration.ts";
import { type Note, noteOf, OcarinaError, runError } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { answerTo, type Call, excessOf, serverMessage, unanswered } from "./call.ts";
import { CODE, idNumber, isTooDeep, kindOf, serverName, TOO_DEEP } from "../protocol/messages.ts";
import { brokenReply, fillReply, idOfUnreadable } from "../protocol/reply.ts";
import { type Pending, Requests } from "./requests.ts";
import { Roots } from "./roots.ts";
import { Tail } from "../../process/tail.ts";
import { openTransport, type Transport, type TransportEvents } from "../transport/transport.ts";
import type { ConnectOptions, Reply, ServerSpec } from "../protocol/types.ts";

/** One connection's messages. */
export class Rpc implements TransportEvents {
  transport!: Transport;
  /** Why no more requests can be made. */
  ended?: OcarinaError;
  /** Calls that collect stderr and notifications, also between and just after their requests. */
  readonly observers = new Map<Call, TextDecoder>();
  readonly roots = new Roots();
  onToolsChanged?: () => void;
  readonly server: string;
  readonly requests = new Requests({
    timedOut: ({ call, method }) =>
      runError(`timed out after ${formatDuration(call.timeoutMs)}: ${this.server} did not answer ${method}`, {
        code: "timeout",
        notes: [...this.#skippedNote(), ...this.transport.notes()],
      }),
    cancelled: (requestId, reason) => this.tell({ method: "notifications/cancelled", params: { requestId, reason } }),
  });
  readonly #skipped = new Tail();
  #firstStray?: string;

  private constructor(private readonly spec: ServerSpec, private readonly options: ConnectOptions) {
    this.server = serverName(spec);
  }

  /** Opens a transport. */
  static async open(spec: ServerSpec, options: ConnectOptions): Promise<Rpc> {
    const rpc = new Rpc(spec, options);
    rpc.transport = await openTransport(spec, options, rpc);
    return rpc;
  }

  /** Sends one request, and puts its result or error into the call's reply. */
  request(method: string, params: JsonObject | undefined, call: Call): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const { signal } = call.options;
      if (signal?.aborted) return reject(signal.reason);
      if (this.ended) return reject(this.ended);
      const message = { jsonrpc: "2.0", id: this.requests.nextId, method, params };
      const frame = JSON.stringify(message);
      this.requests.add(method, call, resolve, reject);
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
    this.closed(runError(`the connection to ${this.server} is closed`, { code: "closed" }));
    return this.transport.close();
  }

  frame(text: string, value: Json | undefined, request?: JsonObject): void {
    const garbled = value === undefined && this.requests.get(idOfUnreadable(text));
    if (garbled) {
      const error = brokenReply(`${this.server} answered ${garbled.method} with invalid JSON`, text);
      return this.requests.end(garbled).reject(error);
    }
    const origin = request && this.requests.get(request.id);
    if (isTooDeep(text, value)) {
      this.#skip(text, TOO_DEEP);
      for (const { call } of origin ? [origin] : this.requests.all()) this.#refuse(call, TOO_DEEP);
    } else if (!Array.isArray(value) || !value.some(kindOf)) this.#receive(value, text, origin);
    else for (const message of value) this.#receive(message, JSON.stringify(message), origin);
  }

  lost(message: JsonObject, error: OcarinaError): void {
    const pending = message.method === undefined ? undefined : this.requests.get(message.id);
    if (pending) this.requests.end(pending).reject(error);
    else if (message.method === undefined || message.method === "notifications/initialized") {
      this.options.host.warn(`${message.method ?? "our answer to a question"} was not taken: ${error.message}`);
    }
  }

  closed(error: OcarinaError): void {
    const [failure] = error.failures;
    this.ended ??= new OcarinaError([{ ...failure, notes: [...this.#skippedNote(), ...failure.notes ?? []] }]);
    for (const pending of this.requests.all()) this.requests.end(pending).reject(this.ended);
  }

  stderr(bytes: Uint8Array): void {
    for (const [call, decoder] of this.observers) {
      call.reply.stderr += decoder.decode(bytes, { stream: true });
      this.#count(call, bytes.length);
    }
  }

  /** Counts what a call has kept beside its reply, and fails it where that is too much. */
  #count(call: Call, size: number): void {
    const excess = excessOf(call, size);
    if (excess) this.#refuse(call, excess);
  }

  #refuse(call: Call, what: string): void {
    const error = runError(`${this.server} ${what}`, { code: "message_too_large" });
    this.observers.delete(call);
    for (const pending of this.requests.all()) if (pending.call === call) this.requests.cancel(pending, error, what);
  }

  #skippedNote(): Note[] {
    return noteOf("skipped", this.#skipped.text(this.options.host.redactor));
  }

  #skip(text: string, warning: string): void {
    this.#skipped.push(Buffer.from(text + "\n"));
    this.options.host.warn(`${this.server} ${warning}`);
  }

  #receive(message: Json | undefined, text: string, origin?: Pending): void {
    const kind = kindOf(message);
    if (kind === "reply") return this.#onReply(message as JsonObject, text, origin);
    if (kind === "notification") return this.#onNotification(message as JsonObject, text.length, origin);
    if (kind === "question") return this.#onQuestion(message as JsonObject, text.length, origin);
    const where = this.spec.transport === "stdio" ? "writes lines to stdout" : "sends events";
    this.#skip(text, `${where} that are not JSON-RPC; they are skipped (--trace shows them)`);
  }

  #onReply(message: JsonObject, text: string, origin?: Pending): void {
    const id = idNumber(message.id);
    // An HTTP server that cannot read a request's id answers its POST with an error that has none.
    const pending = this.requests.get(id) ?? (message.error && Number.isNaN(id) ? origin : undefined);
    if (!pending) {
      if (this.requests.wasCancelled(id)) return this.options.host.warn(`${this.server} answered a cancelled request`);
      this.#firstStray ??= oneLine(this.options.host.redactor.mask(JSON.stringify(message.id ?? null)), 40);
      return this.#skip(text, `sent a reply that fits no request (id ${this.#firstStray})`);
    }
    const fault = fillReply(this.requests.end(pending).call.reply, message);
    if (fault) pending.reject(brokenReply(`${this.server} answered ${pending.method} with ${fault}`, text));
    else pending.resolve(pending.call.reply);
  }

  #onNotification(message: JsonObject, size: number, origin?: Pending): void {
    const notification = serverMessage(message);
    if (notification.method === "notifications/tools/list_changed") this.onToolsChanged?.();
    origin ??= this.requests.get(notification.params.progressToken);
    const calls = new Set(origin ? [origin.call] : this.observers.keys());
    if (!origin) { for (const { call } of this.requests.all()) calls.add(call); }
    for (const call of calls) {
      call.reply.notifications.push(notification);
      this.#count(call, size);
    }
  }

  #onQuestion(message: JsonObject, size: number, origin?: Pending): void {
    const question = serverMessage(message), waiting = this.requests.all();
    const asker = origin ?? waiting.findLast(({ call }) => call.options.answer) ?? waiting.at(-1);
    let result: JsonObject | undefined, failure: unknown;
    try {
      const answer = answerTo(question, asker?.call);
      result = question.method === "roots/list" ? this.roots.give(answer!) : answer;
    } catch (error) {
      failure = error;
    }
    if (result) {
      this.tell({ id: message.id, result });
      return asker && this.#count(asker.call, size);
    }
    this.tell({ id: message.id, error: { code: CODE.methodNotFound, message: "This client has no answer to that" } });
    if (asker) this.requests.cancel(asker, failure ?? unanswered(this.server, question), "a question had no answer");
    else this.options.host.warn(`${this.server} asked ${question.method} between calls, and was refused`);
  }
}
