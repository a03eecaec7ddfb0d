import type { IncomingHttpHeaders } from "node:http";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { CODE, paramsOf, STATELESS } from "../protocol/messages.ts";
import type { RpcError } from "../protocol/types.ts";
import { ownRevision, statelessSettings, unsupportedRevision } from "./eras.ts";
import { headerMismatch } from "./header_mismatch.ts";
import { HttpError } from "./http_guard.ts";
import type { HttpReply } from "./http_reply.ts";
import { Peer } from "./peer.ts";
import { errorReply, invalidRequestReply, type RpcFault, type Service } from "./service.ts";

/** Few clients end their sessions. Past this many, the idle one that was used longest ago is forgotten. */
const MAX_SESSIONS = 1000;

/** How a POST relates to sessions: it opens one, belongs to one, or needs none, as from 2026-07-28. */
type PostKind = "initialize" | "session" | "stateless";

function kindOfPost(headers: IncomingHttpHeaders, message: JsonObject | undefined): PostKind {
  if (ownRevision(message?.params) !== undefined) return "stateless";
  if (message?.method === "initialize") return "initialize";
  return headers["mcp-protocol-version"] === STATELESS ? "stateless" : "session";
}

function isRequest(value: Json | undefined): value is JsonObject {
  return isObject(value) && value.method !== undefined && value.id !== undefined;
}

/** An error is a reply like any other, except for those to which the specification gives a status. */
function statusOf(reply: Json, kind: PostKind): number {
  if (!isObject(reply) || !isObject(reply.error)) return 200;
  const { code } = reply.error;
  if (reply.id === null || code === CODE.wrongRevision) return 400;
  if (kind === "stateless" && code === CODE.methodNotFound) return 404;
  return kind === "stateless" && code === CODE.missingCapability ? 400 : 200;
}

/** The MCP endpoint of Streamable HTTP. It keeps the sessions, and passes each message to its client's `Peer`. */
export class HttpEndpoint {
  /** The one that was used longest ago comes first. */
  readonly #sessions = new Map<string, Peer>();

  constructor(private readonly service: Service, private readonly closing: AbortSignal) {}

  async post(headers: IncomingHttpHeaders, value: Json | undefined, reply: HttpReply): Promise<void> {
    const message = isObject(value) ? value : undefined;
    const kind = kindOfPost(headers, message);
    const error = kind === "initialize" ? undefined : this.#validate(headers, value, kind);
    if (error) return reply.finish(400, errorReply(message?.id, error));
    if (kind === "stateless" && Array.isArray(value)) {
      return reply.finish(400, invalidRequestReply(null, `${STATELESS} has no batches`));
    }
    const needsSession = kind === "session" && (message || Array.isArray(value));
    const peer = needsSession ? this.#find(headers) : new Peer(this.service, this.closing);
    // Without a session, hanging up is how a client cancels.
    if (kind === "stateless") reply.response.on("close", () => peer.cancelAll());
    const answer = await peer.receive(value, reply.send);
    if (kind === "initialize" && peer.settings) reply.response.setHeader("mcp-session-id", this.#add(peer));
    if (answer !== undefined) reply.finish(statusOf(answer, kind), answer);
    else if ([value].flat().some(isRequest)) reply.endStream();
    else reply.respond(202, { "content-length": 0 });
  }

  /** Ends a session, and cancels its running requests. */
  delete(headers: IncomingHttpHeaders, reply: HttpReply): void {
    this.#find(headers).cancelAll();
    this.#sessions.delete(String(headers["mcp-session-id"]));
    reply.respond(204);
  }

  /** Why a message is refused before it runs, if it is. */
  #validate(headers: IncomingHttpHeaders, value: Json | undefined, kind: PostKind): RpcError | undefined {
    const { service } = this;
    if (kind !== "stateless" || !isRequest(value)) {
      const revision = headers["mcp-protocol-version"];
      if (revision === undefined || service.revisions.some((each) => each === revision)) return undefined;
      return unsupportedRevision(String(revision), service);
    }
    const mismatch = ownRevision(value.params) !== undefined && headerMismatch(headers, value, service);
    if (mismatch) return { code: CODE.headerMismatch, message: mismatch };
    try {
      statelessSettings(paramsOf(value), service);
    } catch (error) {
      return error as RpcFault;
    }
  }

  #find(headers: IncomingHttpHeaders): Peer {
    const id = headers["mcp-session-id"] as string | undefined;
    if (id === undefined) throw new HttpError(400, "The header Mcp-Session-Id is missing; send initialize first");
    const peer = this.#sessions.get(id);
    if (!peer) throw new HttpError(404, "Session not found; send initialize again");
    this.#sessions.delete(id);
    this.#sessions.set(id, peer);
    return peer;
  }

  /** Returns the new session's id. */
  #add(peer: Peer): string {
    for (const [id, old] of this.#sessions) {
      if (this.#sessions.size < MAX_SESSIONS) break;
      if (!old.busy) this.#sessions.delete(id);
    }
    const id = crypto.randomUUID();
    this.#sessions.set(id, peer);
    return id;
  }
}
