/** The client's requests that have no reply yet, and the one rule for which of them a server's message belongs to. */
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { idNumber, type MessageKind, META, metaOf, paramsOf } from "./messages.ts";

/** What matching needs to know of a request. Each user adds fields of its own. */
export interface OpenRequest {
  readonly id: Json;
  readonly progressToken?: Json;
  /** Whether this request is a likelier cause of a question than those without the mark. */
  readonly expectsQuestion?: boolean;
}

export interface Match<Request> {
  request: Request;
  /**
   * `exact`: the message names the request, or came in its HTTP response. Otherwise only timing connects them, and
   * the request is the `only` one that could be meant, or the `newest` of several.
   */
  basis: "exact" | "only" | "newest";
}

function keyOf(id: Json): string | number {
  return typeof id === "number" || typeof id === "string" ? id : JSON.stringify(id);
}

function exactly<Request>(request: Request | undefined): Match<Request> | undefined {
  return request && { request, basis: "exact" };
}

export class OpenRequests<Request extends OpenRequest> {
  readonly #byId = new Map<string | number, Request>();
  readonly #byProgressToken = new Map<string | number, Request>();

  get size(): number {
    return this.#byId.size;
  }

  add(request: Request): void {
    this.#byId.set(keyOf(request.id), request);
    if (request.progressToken !== undefined) this.#byProgressToken.set(keyOf(request.progressToken), request);
  }

  delete(request: Request): void {
    this.#byId.delete(keyOf(request.id));
    if (request.progressToken !== undefined) this.#byProgressToken.delete(keyOf(request.progressToken));
  }

  /** The request with this id. Some servers send the id 1 back as "1" or 1.0, or "1" as 1, so those match too. */
  get(id: Json | undefined): Request | undefined {
    if (id === undefined) return undefined;
    return this.#byId.get(keyOf(id)) ?? this.#byId.get(idNumber(id)) ?? this.#byId.get(JSON.stringify(id));
  }

  /** The oldest first. */
  all(): Request[] {
    return [...this.#byId.values()];
  }

  /**
   * The request that a server's message belongs to. `origin` is the message whose HTTP response brought it.
   * There is no match where nothing is open, or where the message names a request that is not open.
   */
  match(kind: MessageKind, message: JsonObject, origin?: JsonObject): Match<Request> | undefined {
    const posted = origin && this.get(origin.id);
    if (kind === "reply") {
      // An HTTP server that cannot read a request's id answers its POST with an error that has none.
      const isAnonymousError = isObject(message.error) && Number.isNaN(idNumber(message.id));
      return exactly(this.get(message.id) ?? (isAnonymousError ? posted : undefined));
    }
    if (posted) return exactly(posted);
    if (kind === "question") {
      const expecting = this.all().filter((request) => request.expectsQuestion);
      return newestOf(expecting.length > 0 ? expecting : this.all());
    }
    const params = paramsOf(message);
    const subscriptionId = metaOf(params)[META + "subscriptionId"];
    if (subscriptionId !== undefined) return exactly(this.get(subscriptionId));
    if (params.progressToken !== undefined) return exactly(this.#byProgressToken.get(keyOf(params.progressToken)));
    return newestOf(this.all());
  }
}

function newestOf<Request>(requests: Request[]): Match<Request> | undefined {
  const request = requests.at(-1);
  return request && { request, basis: requests.length === 1 ? "only" : "newest" };
}
