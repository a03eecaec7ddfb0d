/** One era of one server, as the checks reach it. A connection that hangs or dies is replaced at the next request. */
import { OcarinaError, unreachableError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import { type Mark, mirroredHeaders } from "../../mcp/transport/http/mirrored_headers.ts";
import { META, STATELESS } from "../../mcp/protocol/messages.ts";
import type { Revision, ServerSpec } from "../../mcp/protocol/types.ts";
import { Connection, type Delivery, type ProbeOptions } from "./connection.ts";
import { Broken, type Evidence, type Exchange, got, metaOf, paramsOf, type Transcript } from "./exchange.ts";
import { REVISION, SESSION } from "./http_wire.ts";
import type { Sending, TransportName } from "./wire.ts";

const CLIENT_INFO = { name: "ocarina-check", version: VERSION };

/** How to make one request. */
export interface Asking extends Delivery {
  id?: string | number;
  /** Over the usual entries of `_meta`. `undefined` leaves one out. */
  meta?: JsonObject;
}

/** How a server showed that it lacks an era. */
export interface Refusal extends Evidence {
  why: string;
  /** Absent where it hung, died or forbade the request. */
  exchange?: Exchange;
  /** Whether it hung or died. */
  silent?: boolean;
}

/** A server under test. */
export class Probe implements Transcript {
  readonly exchanges: Exchange[] = [];
  readonly received: Transcript["received"] = [];
  /** What the report should say beside the checks. */
  readonly remarks = new Set<string>();
  /** The `x-mcp-header` annotations of each tool. */
  readonly marks = new Map<string, Mark[]>();
  readonly connection: Connection;
  capabilities: JsonObject = {};
  /** How the server refused the other era, where that is tried. Asking may end this era's connection. */
  refusalOfOther?: () => Promise<Refusal | undefined>;
  /** The headers of the current HTTP session. */
  session: Record<string, string | undefined> = {};
  readonly #kept = new Map<unknown, Promise<unknown>>();
  #lastId = 0;

  constructor(readonly spec: ServerSpec, public revision: Revision, readonly options: ProbeOptions) {
    this.connection = new Connection(spec, options, this);
  }

  get stateless(): boolean {
    return this.revision === STATELESS;
  }

  get transport(): TransportName {
    return this.spec.transport;
  }

  /** Makes a request, and gives whatever answered it. Throws {@link Broken} where nothing did. */
  async ask(method: string, params?: JsonObject, asking: Asking = {}): Promise<Exchange> {
    await this.ready();
    return await this.#send(this.request(method, params, asking), asking);
  }

  /** Sends a notification or, with a `verb` or a `body`, what is no message at all. */
  async tell(method: string | undefined, params?: JsonObject, asking: Asking = {}): Promise<Exchange> {
    await this.ready();
    return await this.#send({ jsonrpc: "2.0", method, params }, asking);
  }

  /** Sends `initialize`, outside any session, and nothing after it. */
  initialize(protocolVersion: string, asking: Asking = {}): Promise<Exchange> {
    const params = { protocolVersion, capabilities: {}, clientInfo: CLIENT_INFO };
    const headers = { [SESSION]: undefined, [REVISION]: undefined, ...asking.headers };
    return this.#send(this.request("initialize", params, asking), { ...asking, headers });
  }

  /** Ends the handshake that `initialize` began. Gives the headers of its session. */
  async initialized({ http, result }: Exchange): Promise<Record<string, string | undefined>> {
    const agreed = result?.protocolVersion;
    const revision = typeof agreed === "string" && /^[!-~]+$/.test(agreed) ? agreed : undefined;
    const headers = { [SESSION]: http?.headers.get(SESSION) ?? undefined, [REVISION]: revision };
    await this.#send({ jsonrpc: "2.0", method: "notifications/initialized" }, { headers });
    return headers;
  }

  /** Has a connection that takes requests. A server that cannot be had again is given up. */
  async ready(): Promise<void> {
    const { connection } = this;
    if (connection.givenUp) throw connection.givenUp;
    if (connection.alive) return;
    try {
      await connection.open();
      if (this.stateless) return;
      const opening = await this.initialize(this.revision);
      if (!opening.result) throw unreachableError(`initialize got ${got(opening)} on a new connection`);
      this.session = await this.initialized(opening);
    } catch (error) {
      const lost = error instanceof Broken ? unreachableError(error.message, { notes: error.notes }) : error;
      throw lost instanceof OcarinaError ? connection.givenUp = lost : lost;
    }
  }

  /** Does some work for the first check that needs it, and gives the others the same outcome. */
  once<T>(key: unknown, work: () => Promise<T>): Promise<T> {
    if (!this.#kept.has(key)) this.#kept.set(key, work());
    return this.#kept.get(key) as Promise<T>;
  }

  /** A request as this era spells it, with a new id. */
  request(method: string, params?: JsonObject, { id, meta }: Asking = {}): JsonObject {
    const usual = this.stateless && {
      [META + "protocolVersion"]: STATELESS,
      [META + "clientInfo"]: CLIENT_INFO,
      [META + "clientCapabilities"]: {},
    };
    const all = usual || meta ? { ...params, _meta: { ...usual, ...meta } } : params;
    return { jsonrpc: "2.0", id: id ?? ++this.#lastId, method, params: all };
  }

  #headers(message: JsonObject): Sending["headers"] {
    if (!this.stateless) return this.session;
    const revision = String(metaOf(paramsOf(message))[META + "protocolVersion"] ?? STATELESS);
    return { [REVISION]: revision, ...mirroredHeaders(message, this.marks) };
  }

  #send(message: JsonObject, asking: Asking): Promise<Exchange> {
    return this.connection.send(message, { ...asking, headers: { ...this.#headers(message), ...asking.headers } });
  }
}

/** Whether the server declares a capability, or with more names a part of one. */
export function declares({ capabilities }: Probe, ...path: string[]): boolean {
  return isObject(path.reduce<Json | undefined>((at, name) => isObject(at) ? at[name] : undefined, capabilities));
}

/** Whether a capability has a flag set, such as `listChanged`. */
export function offers({ capabilities }: Probe, capability: string, flag: string): boolean {
  const declared = capabilities[capability];
  return isObject(declared) && declared[flag] === true;
}
