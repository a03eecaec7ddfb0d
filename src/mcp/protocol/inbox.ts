/** Turns a transport's events into messages: each is matched to its request, and written to the log. */
import type { Json, JsonObject } from "../../base/json.ts";
import { type ConnectionEnd, MessageLog } from "./message_log.ts";
import { idNumber, kindOf, type MessageKind, metaOf, paramsOf, SUBSCRIPTION_ID } from "./messages.ts";
import { idOfUnreadable } from "./reply.ts";
import { relatedTaskId } from "./tasks.ts";

/** What matching needs to know of a request. Each user adds fields of its own. */
export interface OpenRequest {
  readonly id: Json;
  readonly progressToken?: Json;
  /** Where it stands for a running task, whose messages name this id. */
  readonly taskId?: string;
  /** Whether this request is a likelier cause of a question than those without the mark. */
  readonly expectsQuestion?: boolean;
  /** A `subscriptions/listen` stays open between calls, so it gets only the messages that name it. */
  readonly isSubscription?: boolean;
}

/**
 * The basis is `exact` where the message names the request, or came in its HTTP response. Otherwise only timing
 * connects them, and the request is the `only` one that could be meant, or the `newest` of several.
 */
export type Match<Request> = { request: Request; basis: "exact" | "only" | "newest" };

const keyOf = (id: Json): string | number => typeof id === "number" || typeof id === "string" ? id : JSON.stringify(id);

/** The client's requests that have no reply yet, and the one rule for which of them a server's message belongs to. */
class OpenRequests<Request extends OpenRequest> {
  readonly #byId = new Map<string | number, Request>();
  readonly #byProgressToken = new Map<string | number, Request>();
  readonly #byTaskId = new Map<unknown, Request>();

  add(request: Request): void {
    if (request.taskId !== undefined) this.#byTaskId.set(request.taskId, request);
    this.#byId.set(keyOf(request.id), request);
    if (request.progressToken !== undefined) this.#byProgressToken.set(keyOf(request.progressToken), request);
  }

  delete(request: Request): void {
    if (request.taskId !== undefined) this.#byTaskId.delete(request.taskId);
    this.#byId.delete(keyOf(request.id));
    if (request.progressToken !== undefined) this.#byProgressToken.delete(keyOf(request.progressToken));
  }

  /** The request with this id. Some servers send the id 1 back as "1" or 1.0, or "1" as 1, so those match too. */
  get(id: Json | undefined): Request | undefined {
    if (id === undefined) return undefined;
    return this.#byId.get(keyOf(id)) ?? this.#byId.get(idNumber(id)) ?? this.#byId.get(JSON.stringify(id));
  }

  /** The oldest first, without subscriptions. */
  all(): Request[] {
    return [...this.#byId.values()].filter((request) => !request.isSubscription);
  }

  subscriptions(): Request[] {
    return [...this.#byId.values()].filter((request) => request.isSubscription);
  }

  /**
   * The request that a server's message belongs to. `origin` is the message whose HTTP response brought it.
   * There is no match where nothing is open, or where the message names a request that is not open.
   */
  match(kind: MessageKind, message: JsonObject, origin?: JsonObject): Match<Request> | undefined {
    const posted = origin && this.get(origin.id);
    const exactly = (request?: Request): Match<Request> | undefined => request && { request, basis: "exact" };
    if (kind === "reply") {
      // An HTTP server that cannot read a request's id answers its POST with an error that has none.
      const isAnonymousError = Boolean(message.error) && Number.isNaN(idNumber(message.id));
      return exactly(this.get(message.id) ?? (isAnonymousError ? posted : undefined));
    }
    if (posted) return exactly(posted);
    const task = this.#byTaskId.get(relatedTaskId(message.method, paramsOf(message)));
    if (task) return exactly(task);
    if (kind === "notification") {
      const params = paramsOf(message);
      const subscriptionId = metaOf(params)[SUBSCRIPTION_ID];
      if (subscriptionId !== undefined) return exactly(this.get(subscriptionId));
      if (params.progressToken !== undefined) return exactly(this.#byProgressToken.get(keyOf(params.progressToken)));
    }
    const expecting = kind === "question" ? this.all().filter((request) => request.expectsQuestion) : [];
    const candidates = expecting.length > 0 ? expecting : this.all();
    const request = candidates.at(-1);
    return request && { request, basis: candidates.length === 1 ? "only" : "newest" };
  }
}

/** One message of a frame. An `invalid` one is not JSON-RPC; it has a match where it looks like a damaged reply. */
export type ReceivedMessage<Request> =
  | { kind: MessageKind; text: string; message: JsonObject; match: Match<Request> | undefined }
  | { kind: "invalid"; text: string; message: Json | undefined; match: Match<Request> | undefined };

/**
 * The receiving side of one connection. Its owner adds each request to `requests` before sending it, passes the
 * transport's events on, and deletes a request when it no longer waits for its reply. The inbox sends nothing.
 */
export class Inbox<Request extends OpenRequest> {
  readonly requests = new OpenRequests<Request>();
  readonly log = new MessageLog();

  /** `onMessage` gets each message once it is logged, and before the next one of its batch is matched. */
  constructor(private readonly onMessage: (incoming: ReceivedMessage<Request>) => void) {}

  frame(text: string, value: Json | undefined, origin?: JsonObject): void {
    const isBatch = Array.isArray(value) && value.some(kindOf);
    if (!isBatch) return this.#receive(text, value, origin);
    for (const item of value) this.#receive(JSON.stringify(item), item, origin);
  }

  stderr(bytes: Uint8Array): void {
    this.log.append({ kind: "stderr", bytes }, bytes.length);
  }

  ended(end: ConnectionEnd): void {
    this.log.append({ kind: "end", end }, 0);
  }

  #receive(text: string, value: Json | undefined, origin: JsonObject | undefined): void {
    const kind = kindOf(value);
    if (!kind) {
      const match = value === undefined ? this.requests.match("reply", { id: idOfUnreadable(text) }) : undefined;
      this.log.append({ kind: "invalid", requestId: match?.request.id, text }, text.length);
      return this.onMessage({ kind: "invalid", text, message: value, match });
    }
    const message = value as JsonObject;
    const match = this.requests.match(kind, message, origin);
    if (kind === "reply") this.log.append({ kind, requestId: match?.request.id }, 0);
    else this.log.append({ kind, requestId: match?.request.id, message }, text.length);
    this.onMessage({ kind, text, message, match });
  }
}
