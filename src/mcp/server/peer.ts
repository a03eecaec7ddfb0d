/** One client's side of a hosted server: its terms, its running requests, and the questions that it owes an answer. */
import { messageOf } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { CODE, isId, META, STATELESS } from "../protocol/messages.ts";
import type { ServerMessage } from "../protocol/types.ts";
import { unlessAborted } from "../../base/waiting.ts";
import {
  discoverResult,
  LOG_LEVELS,
  metaOf,
  ownRevision,
  SESSION_METHODS,
  sessionTerms,
  statelessResult,
  statelessTerms,
  type Terms,
} from "./eras.ts";
import { errorReply, FAULT, type Incoming, RpcFault, type Service } from "./service.ts";

/** Sends a message that belongs to a request, before its reply. */
export type Send = (message: JsonObject) => void;

/** The TypeScript SDKs drop progress that arrives in one read with its reply, so the reply keeps this distance. */
const AFTER_PROGRESS_MS = 10;

/** Each message of a batch gets a reply, which may be fifty times its size. */
const LONGEST_BATCH = 10_000;

const invalid = (id: Json | undefined, message: string): JsonObject =>
  errorReply(id, { code: FAULT.invalidRequest, message });

/** A stdio connection, an HTTP session, or one HTTP request that has none. */
export class Peer {
  /** What `initialize` agreed on. */
  terms?: Terms;
  readonly #running = new Map<string, AbortController>();
  readonly #questions = new Map<Json | undefined, (reply: JsonObject) => void>();
  readonly #ending = new AbortController();
  #lastQuestion = 0;

  constructor(private readonly service: Service) {}

  /** Whether a request is being answered. */
  get busy(): boolean {
    return this.#running.size > 0;
  }

  /** Takes a frame's JSON, and gives the reply where there is one. */
  async receive(value: Json | undefined, send: Send): Promise<Json | undefined> {
    if (value === undefined) return errorReply(null, { code: FAULT.parse, message: "The message is not JSON" });
    if (!Array.isArray(value) || value.length === 0) return await this.#take(value, send);
    if (value.length > LONGEST_BATCH) return invalid(null, `A batch is limited to ${LONGEST_BATCH} messages`);
    const replies = (await Promise.all(value.map((each) => this.#take(each, send)))).filter((each) => !!each);
    return replies.length > 0 ? replies : undefined;
  }

  /** Cancels every running request. */
  cancel(): void {
    for (const key of this.#running.keys()) this.#cancel(key);
  }

  /** Ends what would wait for ever: subscriptions, and questions to the client. Running requests go on. */
  end(): void {
    this.#ending.abort(new RpcFault(FAULT.internal, "The connection is closing"));
  }

  #cancel(key: string): void {
    const controller = this.#running.get(key);
    this.#running.delete(key);
    controller?.abort();
  }

  #take(message: Json, send: Send): Promise<JsonObject | undefined> | JsonObject | undefined {
    if (!isObject(message)) return invalid(null, "A message must be a JSON object");
    const { jsonrpc, id, method } = message, params = message.params ?? {};
    if (method === undefined && ("result" in message || "error" in message)) {
      return void this.#questions.get(id)?.(message);
    }
    if (jsonrpc !== "2.0" || typeof method !== "string") {
      return invalid(id, 'A message needs jsonrpc "2.0" and a method');
    }
    if (id === undefined) {
      if (method === "notifications/cancelled" && isObject(params)) this.#cancel(JSON.stringify(params.requestId));
      return undefined;
    }
    if (!isId(id)) return invalid(null, "An id must be a string or a number");
    if (!isObject(params)) return errorReply(id, { code: FAULT.invalidParams, message: "params must be an object" });
    if (this.#running.has(JSON.stringify(id))) return invalid(id, "A request with this id is still running");
    return this.#request(id, method, params, send);
  }

  async #request(id: Json, method: string, params: JsonObject, send: Send): Promise<JsonObject | undefined> {
    const key = JSON.stringify(id), controller = new AbortController();
    const wanted = (): boolean => this.#running.get(key) === controller;
    let quietAt = 0;
    const tell: Send = (message) => {
      if (message.method === "notifications/progress") quietAt = performance.now() + AFTER_PROGRESS_MS;
      if (wanted()) send({ jsonrpc: "2.0", ...message });
    };
    this.#running.set(key, controller);
    let reply: JsonObject;
    try {
      reply = { jsonrpc: "2.0", id, result: await this.#result(id, method, params, controller, tell) };
    } catch (error) {
      const fault = error instanceof RpcFault ? error : { code: FAULT.internal, message: messageOf(error) };
      reply = errorReply(id, fault);
    }
    const pause = quietAt - performance.now();
    if (pause > 0) await new Promise((resolve) => setTimeout(resolve, pause));
    return wanted() && this.#running.delete(key) ? reply : undefined;
  }

  async #result(id: Json, method: string, params: JsonObject, controller: AbortController, tell: Send): Promise<Json> {
    const { service } = this, { serverInfo, capabilities, instructions } = service;
    const standsAlone = ownRevision(params) !== undefined;
    if (!standsAlone && method === "ping") return {};
    if (!standsAlone && method === "initialize") {
      this.terms = sessionTerms(params, service);
      return { protocolVersion: this.terms.revision, capabilities, serverInfo, instructions };
    }
    const terms = (!standsAlone && this.terms) || statelessTerms(params, service);
    const stateless = terms.revision === STATELESS;
    let result: JsonObject | undefined;
    if (stateless && method === "server/discover") {
      result = discoverResult(service);
    } else if (stateless && method === "subscriptions/listen") result = await this.#listen(id, controller.signal, tell);
    else if (!stateless && method === "logging/setLevel" && capabilities.logging) {
      if (!LOG_LEVELS.includes(params.level)) throw new RpcFault(FAULT.invalidParams, "level is no log level");
      terms.logLevel = params.level;
      result = {};
    } else if (!stateless || !SESSION_METHODS.test(method)) {
      result = await service.answer(this.#incoming(method, params, terms, controller, tell));
    }
    if (!result) throw new RpcFault(CODE.methodNotFound, `Method not found: ${method}`);
    return stateless ? statelessResult(method, result, service) : result;
  }

  #incoming(method: string, params: JsonObject, terms: Terms, controller: AbortController, tell: Send): Incoming {
    const { revision, clientCapabilities } = terms, { progressToken } = metaOf(params);
    const wantsProgress = isId(progressToken), stateless = revision === STATELESS;
    const notify = (method: string, params: JsonObject): void => {
      if (method === "notifications/progress") {
        if (wantsProgress) tell({ method, params: { ...params, progressToken } });
      } else if (method === "notifications/message") {
        const least = LOG_LEVELS.indexOf(terms.logLevel);
        if (least >= 0 && LOG_LEVELS.indexOf(params.level) >= least) tell({ method, params });
      } else if (!stateless) tell({ method, params });
    };
    const ask = (question: ServerMessage): Promise<JsonObject> => this.#ask(question, controller.signal, tell);
    const client = stateless ? this.service : terms;
    return { method, params, revision, clientCapabilities, client, controller, wantsProgress, notify, ask };
  }

  #ask({ method, params }: ServerMessage, signal: AbortSignal, tell: Send): Promise<JsonObject> {
    const id = ++this.#lastQuestion;
    const reply = new Promise<JsonObject>((resolve) => this.#questions.set(id, resolve));
    tell({ id, method, params });
    return unlessAborted(reply, AbortSignal.any([signal, this.#ending.signal])).finally(() =>
      this.#questions.delete(id)
    );
  }

  /** Nothing that we host changes by itself, so a subscription is acknowledged as empty and stays quiet. */
  async #listen(id: Json, signal: AbortSignal, tell: Send): Promise<JsonObject> {
    const _meta = { [META + "subscriptionId"]: id };
    tell({ method: "notifications/subscriptions/acknowledged", params: { _meta, notifications: {} } });
    await unlessAborted(new Promise(() => {}), AbortSignal.any([signal, this.#ending.signal])).catch(() => {});
    return { _meta };
  }
}
