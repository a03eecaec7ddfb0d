import { messageOf } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, objectOrEmpty } from "../../base/json.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { ERROR_CODE, isId, metaOf, STATELESS, SUBSCRIPTION_ID } from "../protocol/messages.ts";
import type { ServerMessage } from "../protocol/types.ts";
import * as revisions from "./revisions.ts";
import { errorReply, invalidRequestReply, RpcException, type Service, type ServiceRequest } from "./service.ts";

/** Sends a message that belongs to a request, before its reply. */
type Send = (message: JsonObject) => void;

/** A request that is being answered. Its `send` does nothing after it was cancelled. */
type Running = Pick<ServiceRequest, "method" | "params" | "controller"> & { id: Json; send: Send };

/** The TypeScript SDKs drop progress that arrives in one read with its reply, so the reply waits this long. */
const AFTER_PROGRESS_MS = 10;

/** Each message of a batch gets a reply, which may be fifty times its size. */
const MAX_BATCH_LENGTH = 10_000;

/**
 * One client of a hosted server. It lives as long as a stdio connection, an HTTP session, or one HTTP request that has
 * no session. It answers the protocol's own methods, and passes the others to the service.
 */
export class Peer {
  /** What `initialize` agreed on. */
  settings?: revisions.ClientSettings;
  /** By the JSON of their ids. */
  readonly #running = new Map<string, AbortController>();
  readonly #questions = new Map<Json | undefined, (reply: JsonObject) => void>();
  #lastQuestionId = 0;

  /** `closing` ends what would wait for ever: subscriptions, and questions to the client. Running requests go on. */
  constructor(private readonly service: Service, private readonly closing: AbortSignal) {}

  get busy(): boolean {
    return this.#running.size > 0;
  }

  async receive(value: Json | undefined, send: Send): Promise<Json | undefined> {
    if (value === undefined) return errorReply(null, { code: ERROR_CODE.parse, message: "The message is not JSON" });
    if (!Array.isArray(value) || value.length === 0) return await this.#dispatch(value, send);
    const tooLong = `A batch is limited to ${MAX_BATCH_LENGTH} messages`;
    if (value.length > MAX_BATCH_LENGTH) return invalidRequestReply(null, tooLong);
    const replies = (await Promise.all(value.map((each) => this.#dispatch(each, send)))).filter((each) => !!each);
    return replies.length > 0 ? replies : undefined;
  }

  cancelAll(): void {
    for (const key of this.#running.keys()) this.#cancel(key);
  }

  #cancel(key: string): void {
    const controller = this.#running.get(key);
    this.#running.delete(key);
    controller?.abort();
  }

  #dispatch(message: Json, send: Send): Promise<JsonObject | undefined> | JsonObject | undefined {
    if (!isObject(message)) return invalidRequestReply(null, "A message must be a JSON object");
    const { jsonrpc, id, method } = message;
    const params = message.params ?? {};
    if (method === undefined && ("result" in message || "error" in message)) {
      this.#questions.get(id)?.(message);
      return undefined;
    }
    const isWellFormed = jsonrpc === "2.0" && typeof method === "string";
    if (!isWellFormed) return invalidRequestReply(id, 'A message needs jsonrpc "2.0" and a method');
    if (id === undefined) {
      if (method === "notifications/cancelled" && isObject(params)) this.#cancel(JSON.stringify(params.requestId));
      return undefined;
    }
    if (!isId(id)) return invalidRequestReply(null, "An id must be a string or a number");
    if (!isObject(params)) {
      return errorReply(id, { code: ERROR_CODE.invalidParams, message: "params must be an object" });
    }
    return this.#reply(id, method, params, send);
  }

  async #reply(id: Json, method: string, params: JsonObject, sendToClient: Send): Promise<JsonObject | undefined> {
    const key = JSON.stringify(id);
    if (this.#running.has(key)) return invalidRequestReply(id, "A request with this id is still running");
    const controller = new AbortController();
    this.#running.set(key, controller);
    const isWanted = (): boolean => this.#running.get(key) === controller;
    let earliestReply = 0;
    const send: Send = (message) => {
      if (message.method === "notifications/progress") earliestReply = performance.now() + AFTER_PROGRESS_MS;
      if (isWanted()) sendToClient({ jsonrpc: "2.0", ...message });
    };
    let reply: JsonObject;
    try {
      reply = { jsonrpc: "2.0", id, result: await this.#result({ id, method, params, controller, send }) };
    } catch (error) {
      reply = errorReply(
        id,
        error instanceof RpcException ? error : { code: ERROR_CODE.internal, message: messageOf(error) },
      );
    }
    const pause = earliestReply - performance.now();
    if (pause > 0) await new Promise((resolve) => setTimeout(resolve, pause));
    if (!isWanted()) return undefined;
    this.#running.delete(key);
    return reply;
  }

  async #result(request: Running): Promise<Json> {
    const { service } = this;
    const { serverInfo, capabilities, instructions } = service;
    const { method, params } = request;
    if (revisions.revisionInMeta(params) !== undefined) return await this.#statelessResult(request);
    if (method === "ping") return {};
    if (method === "initialize") {
      this.settings = revisions.sessionSettings(params, service);
      return { protocolVersion: this.settings.revision, capabilities, serverInfo, instructions };
    }
    if (!this.settings) throw new RpcException(ERROR_CODE.invalidParams, revisions.NOT_INITIALIZED);
    if (method !== "logging/setLevel" || !capabilities.logging) return await this.#callService(request, this.settings);
    if (!revisions.LOG_LEVELS.includes(params.level)) {
      throw new RpcException(ERROR_CODE.invalidParams, "level is no log level");
    }
    this.settings.logLevel = params.level;
    return {};
  }

  async #statelessResult(request: Running): Promise<Json> {
    const { service } = this;
    const { method, params } = request;
    const settings = revisions.statelessSettings(params, service);
    if (revisions.SESSION_METHODS.test(method)) throw methodNotFound(method);
    let result: JsonObject;
    if (method === "server/discover") result = revisions.discoverResult(service);
    else if (method === "subscriptions/listen") result = await this.#listen(request);
    else result = await this.#callService(request, settings);
    return revisions.withStatelessFields(method, result, service);
  }

  async #callService(request: Running, settings: revisions.ClientSettings): Promise<JsonObject> {
    const { method, params, controller, send } = request;
    const { revision, clientCapabilities } = settings;
    const { progressToken } = metaOf(params);
    const wantsProgress = isId(progressToken);
    const stateless = revision === STATELESS;
    function notify(method: string, params: JsonObject): void {
      if (method === "notifications/progress") {
        if (wantsProgress) send({ method, params: { ...params, progressToken } });
      } else if (method === "notifications/message") {
        if (revisions.wantsLog(settings, params.level)) send({ method, params });
      } else if (!stateless) send({ method, params });
    }
    const ask = (question: ServerMessage): Promise<JsonObject> => this.#ask(question, request);
    const client = stateless ? this.service : settings;
    const incoming = { method, params, revision, clientCapabilities, client, controller, wantsProgress, notify, ask };
    const result = await this.service.answer(incoming);
    if (!result) throw methodNotFound(method);
    return result;
  }

  #ask({ method, params }: ServerMessage, { controller, send }: Running): Promise<JsonObject> {
    const id = ++this.#lastQuestionId;
    const reply = new Promise<JsonObject>((resolve) => this.#questions.set(id, resolve));
    send({ id, method, params });
    const signal = AbortSignal.any([controller.signal, this.closing]);
    return unlessAborted(reply, signal).finally(() => this.#questions.delete(id));
  }

  async #listen({ id, params, controller, send }: Running): Promise<JsonObject> {
    const _meta = { [SUBSCRIPTION_ID]: id };
    const notify = (method: string, params: JsonObject): void => send({ method, params: { _meta, ...params } });
    const { subscriptions } = this.service;
    const filter = subscriptions?.accept(objectOrEmpty(params.notifications)) ?? {};
    notify("notifications/subscriptions/acknowledged", { notifications: filter });
    const signal = AbortSignal.any([controller.signal, this.closing]);
    subscriptions?.open({ filter, signal, notify });
    await unlessAborted(new Promise(() => {}), signal).catch(() => {});
    return { _meta };
  }
}

const methodNotFound = (method: string): Error =>
  new RpcException(ERROR_CODE.methodNotFound, `Method not found: ${method}`);
