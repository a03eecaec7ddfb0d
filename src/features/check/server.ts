/** The server under test: builds each request as its revision requires, and reconnects when it must. */
import { type Note, OcarinaError, unreachableError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import { type HeaderAnnotation, mirroredHeaders } from "../../mcp/transport/http/mirrored_headers.ts";
import { META_PREFIX, metaOf, paramsOf, pingMethod, STATELESS } from "../../mcp/protocol/messages.ts";
import type { Revision, ServerSpec } from "../../mcp/protocol/types.ts";
import { Connection, type ConnectionOptions } from "./connection.ts";
import { type Evidence, type Exchange, NoAnswerError, type SendOptions } from "./exchange.ts";
import { REVISION_HEADER, SESSION_HEADER } from "./raw_http.ts";
import type { Received } from "./receiver.ts";

const CLIENT_INFO = { name: "ocarina-check", version: VERSION };
const LIST_METHODS = ["tools/list", "resources/list", "resources/templates/list", "prompts/list"];
const STATELESS_META = {
  [META_PREFIX + "protocolVersion"]: STATELESS,
  [META_PREFIX + "clientInfo"]: CLIENT_INFO,
  [META_PREFIX + "clientCapabilities"]: {},
};

type HeaderChanges = Record<string, string | undefined>;

/** `meta` replaces the usual entries of `_meta`, and `undefined` removes one. */
export type RequestOptions = SendOptions & { id?: string | number; meta?: JsonObject };

/** How a server showed that it does not support a revision. */
export interface Rejection extends Evidence {
  reason: string;
  notes: Note[];
  /** It is absent if the server hung, died or forbade the request. */
  exchange?: Exchange;
  /** Whether the answer was HTTP 403. That may come from a gateway, so no check counts it against the server. */
  forbidden?: boolean;
}

/**
 * One server in one revision, as the checks use it. `forEachRevision` creates it, makes the first request, runs all
 * checks on it, and closes its connection. A connection that hangs or dies is replaced at the next request.
 */
export class ServerUnderTest {
  readonly connection: Connection;
  /** All that we sent and received, over every connection. The first exchange is the opening request. */
  readonly exchanges: Exchange[] = [];
  readonly received: Received[] = [];
  readonly transport: ServerSpec["transport"];
  readonly stateless: boolean;
  /** Lines for the report's summary. */
  readonly remarks = new Set<string>();
  /** The `x-mcp-header` annotations of each tool. */
  readonly headerAnnotations = new Map<string, HeaderAnnotation[]>();
  capabilities: JsonObject = {};
  sessionHeaders: HeaderChanges = {};
  /** How the server rejected the other kind of opening request, if it did. A call may close this connection. */
  otherRejection?: () => Promise<Rejection | undefined>;
  #lastId = 0;

  constructor(readonly spec: ServerSpec, public revision: Revision, readonly options: ConnectionOptions) {
    this.connection = new Connection(spec, options, this);
    this.transport = spec.transport;
    this.stateless = revision === STATELESS;
  }

  /** A method that changes nothing. One that has worked is preferred, so that one fault fails only one check. */
  get harmlessMethod(): string {
    const methods = [pingMethod(this.revision), ...LIST_METHODS];
    return methods.find((name) => this.exchanges.some(({ method, result }) => method === name && result)) ?? methods[0];
  }

  /** Whether the server declares a capability, such as `tools` or `tasks.list`. */
  declares(path: string): boolean {
    let value: Json | undefined = this.capabilities;
    for (const name of path.split(".")) value = isObject(value) ? value[name] : undefined;
    return isObject(value);
  }

  declaresExtension(name: string): boolean {
    const { extensions } = this.capabilities;
    return isObject(extensions) && isObject(extensions[name]);
  }

  hasFlag(capability: string, flag: "listChanged" | "subscribe"): boolean {
    const declared = this.capabilities[capability];
    return isObject(declared) && declared[flag] === true;
  }

  /** This and the other methods that send throw a {@link NoAnswerError} if the server hangs or dies. */
  async request(method: string, params?: JsonObject, options: RequestOptions = {}): Promise<Exchange> {
    await this.ensureConnected();
    return this.#send(this.buildRequest(method, params, options), options);
  }

  harmlessRequest(options?: RequestOptions): Promise<Exchange> {
    return this.request(this.harmlessMethod, undefined, options);
  }

  /** A harmless request on the connection as it is. Unlike the others, it does not replace one that has died. */
  probe(): Promise<Exchange> {
    return this.#send(this.buildRequest(this.harmlessMethod), {});
  }

  /** Sends a notification, or an HTTP request without a message. Those are irregular, so the server may reject them. */
  async sendRaw({ notification, ...options }: SendOptions & { notification?: JsonObject }): Promise<Exchange> {
    await this.ensureConnected();
    return this.#send({ jsonrpc: "2.0", ...notification }, { ...options, mayBeRejected: true });
  }

  /** Sends `initialize`, outside any session. */
  initialize(protocolVersion: string, options: SendOptions = {}): Promise<Exchange> {
    const params = { protocolVersion, capabilities: {}, clientInfo: CLIENT_INFO };
    const headers = { [SESSION_HEADER]: undefined, [REVISION_HEADER]: undefined, ...options.headers };
    return this.#send(this.buildRequest("initialize", params), { ...options, headers });
  }

  /** Sends `notifications/initialized` after an `initialize`, and returns the headers of that session. */
  async finishHandshake({ http, result }: Exchange): Promise<HeaderChanges> {
    const agreed = result?.protocolVersion;
    const revision = typeof agreed === "string" && /^[!-~]+$/.test(agreed) ? agreed : undefined;
    const headers = { [SESSION_HEADER]: http?.headers.get(SESSION_HEADER) ?? undefined, [REVISION_HEADER]: revision };
    await this.#send({ jsonrpc: "2.0", method: "notifications/initialized" }, { headers });
    return headers;
  }

  /** Reconnects if needed. If that fails, we give up on the server. */
  async ensureConnected(): Promise<void> {
    const { connection } = this;
    if (connection.fatalError) throw connection.fatalError;
    if (connection.isAlive) return;
    try {
      await connection.open();
      if (this.stateless) return;
      const opening = await this.initialize(this.revision);
      if (!opening.result) throw unreachableError(`initialize got ${opening.outcome} on a new connection`);
      this.sessionHeaders = await this.finishHandshake(opening);
    } catch (error) {
      const cause = error instanceof NoAnswerError ? unreachableError(error.message, { notes: error.notes }) : error;
      if (cause instanceof OcarinaError) connection.fatalError = cause;
      throw cause;
    }
  }

  buildRequest(method: string, params?: JsonObject, { id, meta }: RequestOptions = {}): JsonObject {
    const _meta = this.stateless ? { ...STATELESS_META, ...meta } : meta;
    return { jsonrpc: "2.0", id: id ?? ++this.#lastId, method, params: _meta ? { ...params, _meta } : params };
  }

  #send(message: JsonObject, options: SendOptions): Promise<Exchange> {
    let usual = this.sessionHeaders;
    if (this.stateless) {
      const revision = String(metaOf(paramsOf(message))[META_PREFIX + "protocolVersion"] ?? STATELESS);
      usual = { [REVISION_HEADER]: revision, ...mirroredHeaders(message, this.headerAnnotations) };
    }
    return this.connection.send(message, { ...options, headers: { ...usual, ...options.headers } });
  }
}

/** Makes a function that does its work for the first check that needs it, and gives later checks the same outcome. */
export function oncePerServer<T>(work: (server: ServerUnderTest) => T): (server: ServerUnderTest) => T {
  const outcomes = new WeakMap<ServerUnderTest, T>();
  return (server) => {
    if (!outcomes.has(server)) outcomes.set(server, work(server));
    return outcomes.get(server)!;
  };
}
