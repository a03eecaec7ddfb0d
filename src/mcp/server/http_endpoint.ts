/** The MCP endpoint of Streamable HTTP: with sessions up to 2025-11-25, and without from 2026-07-28. */
import type { IncomingHttpHeaders } from "node:http";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { CODE, STATELESS } from "../protocol/messages.ts";
import type { Revision, RpcError } from "../protocol/types.ts";
import { ownRevision, statelessTerms, unsupported } from "./eras.ts";
import { headerMismatch } from "./header_mirror.ts";
import { Refusal } from "./http_guard.ts";
import type { HttpReply } from "./http_reply.ts";
import { Peer } from "./peer.ts";
import { errorReply, FAULT, type RpcFault, type Service } from "./service.ts";

/** Few clients end their sessions. Past this many, the idle one that was used longest ago is forgotten. */
const MOST_SESSIONS = 1000;

const isRequest = (value: Json | undefined): value is JsonObject =>
  isObject(value) && value.method !== undefined && value.id !== undefined;

/** An error is a reply like any other, but for those to which the specification gives a status. */
function statusOf(reply: Json, stateless: boolean): number {
  if (!isObject(reply) || !isObject(reply.error)) return 200;
  const { code } = reply.error;
  if (reply.id === null || code === CODE.wrongRevision) return 400;
  return !stateless ? 200 : code === CODE.methodNotFound ? 404 : code === CODE.missingCapability ? 400 : 200;
}

/** Why a request without a session is refused before it runs, if it is. */
function statelessFault(headers: IncomingHttpHeaders, request: JsonObject, service: Service): RpcError | undefined {
  const mismatch = ownRevision(request.params) !== undefined && headerMismatch(headers, request, service.headerMarks);
  if (mismatch) return { code: CODE.headerMismatch, message: mismatch };
  try {
    statelessTerms(request.params, service);
  } catch (error) {
    return error as RpcFault;
  }
}

/** Finds each message its peer. */
export class HttpEndpoint {
  readonly #sessions = new Map<string, Peer>();
  readonly #sessionless = new Set<Peer>();

  constructor(private readonly service: Service) {}

  /** Answers a POST. */
  async post(headers: IncomingHttpHeaders, value: Json | undefined, reply: HttpReply): Promise<void> {
    const { service } = this, { response } = reply;
    const message = isObject(value) ? value : undefined;
    const named = ownRevision(message?.params), header = headers["mcp-protocol-version"] as string | undefined;
    const opens = message?.method === "initialize" && named === undefined;
    const stateless = !opens && (named !== undefined || header === STATELESS);
    const fault = stateless && isRequest(value)
      ? statelessFault(headers, value, service)
      : !opens && header !== undefined && !service.revisions.includes(header as Revision) &&
        unsupported(header, service);
    if (fault) return reply.finish(400, errorReply(message?.id, fault));
    const inSession = !opens && !stateless && (message !== undefined || Array.isArray(value));
    const peer = inSession ? this.#session(headers) : new Peer(service);
    if (stateless) {
      // Without a session, hanging up is how a client cancels.
      this.#sessionless.add(peer);
      response.on("close", () => peer.cancel());
    }
    const answer = stateless && Array.isArray(value)
      ? errorReply(null, { code: FAULT.invalidRequest, message: `${STATELESS} has no batches` })
      : await peer.receive(value, reply.send);
    this.#sessionless.delete(peer);
    if (opens && peer.terms) response.setHeader("mcp-session-id", this.#keep(peer));
    if (answer !== undefined) reply.finish(statusOf(answer, stateless), answer);
    else if ([value].flat().some(isRequest)) reply.abandon();
    else response.writeHead(202, { "content-length": 0 }).end();
  }

  /** Ends a session, and cancels what it has running. */
  delete(headers: IncomingHttpHeaders): void {
    this.#session(headers).cancel();
    this.#sessions.delete(String(headers["mcp-session-id"]));
  }

  /** Ends what would keep a stop waiting for ever. */
  end(): void {
    for (const peer of [...this.#sessions.values(), ...this.#sessionless]) peer.end();
  }

  #session(headers: IncomingHttpHeaders): Peer {
    const id = headers["mcp-session-id"] as string | undefined;
    if (id === undefined) throw new Refusal(400, "The header Mcp-Session-Id is missing; send initialize first");
    const peer = this.#sessions.get(id);
    if (!peer) throw new Refusal(404, "Session not found; send initialize again");
    this.#sessions.delete(id);
    this.#sessions.set(id, peer);
    return peer;
  }

  #keep(peer: Peer): string {
    for (const [id, old] of this.#sessions) {
      if (this.#sessions.size < MOST_SESSIONS) break;
      if (!old.busy) this.#sessions.delete(id);
    }
    const id = crypto.randomUUID();
    this.#sessions.set(id, peer);
    return id;
  }
}
