/** A session: one request as its revision wants it, with the rules for sending it again. */
import { noteOf, OcarinaError, runError } from "../../base/errors.ts";
import { type FailureCode } from "../../base/failure_codes.ts";
import { isObject, type JsonObject, textOf } from "../../base/json.ts";
import { beginCall, type Call, inputFor } from "./call.ts";
import { bestOf, negotiate, offeredBy, statelessMeta } from "./handshake.ts";
import { listPages } from "./listing.ts";
import { CODE, META, STATELESS } from "../protocol/messages.ts";
import type { Rpc } from "./rpc.ts";
import { ToolList, type Tools } from "./tool_list.ts";
import type {
  ConnectOptions,
  Discovery,
  Listing,
  ListKind,
  Reply,
  RequestOptions,
  Revision,
  RpcError,
  ServerSpec,
  Session,
} from "../protocol/types.ts";

/** How long a server has to take a log level. One that will not is still called. */
const LOG_LEVEL_MS = 5000;

/** The one implementation of {@link Session}. `connect` makes it. */
export class LiveSession implements Session {
  readonly #meta: JsonObject;
  readonly #tools = new ToolList();
  #logging = false;
  #renewal?: Promise<void>;

  constructor(
    readonly spec: ServerSpec,
    public discovery: Discovery,
    private readonly rpc: Rpc,
    private readonly options: ConnectOptions,
  ) {
    this.#meta = statelessMeta(options.capabilities ?? {});
    rpc.onToolsChanged = () => this.#tools.forget();
  }

  get alive(): boolean {
    return !this.rpc.ended;
  }

  get #mirrorsHeaders(): boolean {
    return this.spec.transport === "http" && this.discovery.protocolVersion === STATELESS;
  }

  request(method: string, params?: JsonObject, options: RequestOptions = {}): Promise<Reply> {
    const roots = this.rpc.roots.wanted && options.answer?.({ method: "roots/list", params: {} });
    if (!roots) return this.#begin(method, params, options);
    const notify = (): void => this.rpc.tell({ method: "notifications/roots/list_changed" });
    return this.rpc.roots.announce(roots, notify).then(() => this.#begin(method, params, options));
  }

  #begin(method: string, params: JsonObject | undefined, options: RequestOptions): Promise<Reply> {
    const call = beginCall(options);
    return options.observe ? this.#observe(method, params, call) : this.#exchange(method, params, call);
  }

  async list(kind: ListKind, options: RequestOptions = {}): Promise<Listing> {
    const listing = await listPages(this, kind, options);
    if (listing.incomplete) this.options.host.warn(listing.incomplete);
    if (kind !== "tools" || !this.#mirrorsHeaders) return listing;
    const { headerFault } = await import("../transport/http/mirrored_headers.ts");
    listing.items = listing.items.filter((tool) => {
      const fault = headerFault(tool);
      if (!fault) return true;
      this.options.host.warn(`the tool "${textOf(tool.name ?? null)}" of ${this.rpc.server} is left out: ${fault}`);
    });
    return listing;
  }

  tools(options?: RequestOptions & { fresh?: boolean }): Promise<Tools> {
    return (!options?.fresh && this.#tools.current) ||
      this.#tools.take(
        this.list("tools", options).then(({ items, error }) => {
          if (error) throw this.#refused("tools/list", error, "no_tool_list");
          return items;
        }),
      );
  }

  stderrTail(): string {
    return this.rpc.transport.stderrTail();
  }

  close(): Promise<void> {
    return this.rpc.close();
  }

  async #observe(method: string, params: JsonObject | undefined, call: Call): Promise<Reply> {
    const { protocolVersion, capabilities } = this.discovery;
    if (!this.#logging && protocolVersion !== STATELESS && capabilities.logging) {
      this.#logging = true;
      const options = { signal: call.options.signal, timeoutMs: LOG_LEVEL_MS };
      await this.request("logging/setLevel", { level: "debug" }, options).catch((error) => {
        if (this.alive && !options.signal?.aborted) {
          this.options.host.warn(`debug logs may be missing: ${error.message}`);
        }
      });
      call = beginCall(call.options);
    }
    this.rpc.observers.set(call, new TextDecoder());
    try {
      const reply = await this.#exchange(method, params, call);
      await this.rpc.transport.settle();
      return reply;
    } finally {
      this.rpc.observers.delete(call);
    }
  }

  async #exchange(method: string, params: JsonObject | undefined, call: Call): Promise<Reply> {
    const isToolCall = method === "tools/call";
    if (isToolCall && !this.#tools.known && this.#mirrorsHeaders) await this.#relist(call);
    let input: JsonObject | undefined, mended: Set<unknown> | undefined;
    for (let rounds = 0;;) {
      if (this.#renewal) await this.#renewal;
      const { discovery } = this;
      let reply: Reply;
      try {
        reply = await this.rpc.request(method, this.#dress(input ? { ...params, ...input } : params, call), call);
      } catch (error) {
        const code = error instanceof OcarinaError && error.failures[0].cause;
        const again = code === "session_lost" ||
          (code === "stream_broke" && this.#tools.isRepeatable(method, params));
        if (!again || mended?.has(code)) throw error;
        (mended ??= new Set()).add(code);
        if (code === "stream_broke") this.options.host.warn(`${(error as Error).message}; it was sent again`);
        else await this.#renew(discovery, discovery.protocolVersion, call, "forgot our session");
        continue;
      }
      const { result, error } = reply;
      if (result) {
        if (result.resultType === undefined || result.resultType === "complete") {
          if (isToolCall && (result.isError || result.task)) this.#tools.assertNoTask(params, reply);
          return reply;
        }
        input = inputFor(this.rpc.server, result, call, ++rounds);
      } else if (error!.code === CODE.wrongRevision || error!.code === CODE.headerMismatch) {
        if (mended?.has(error!.code) || !await this.#mend(error!, isToolCall, discovery, call)) {
          throw this.#refused(method, error!, "request_refused");
        }
        (mended ??= new Set()).add(error!.code);
      } else {
        if (isToolCall) this.#tools.assertNoTask(params, reply);
        return reply;
      }
    }
  }

  /** Adds `_meta`. What the caller put there wins. */
  #dress(params: JsonObject | undefined, { options: { observe, meta } }: Call): JsonObject | undefined {
    const stateless = this.discovery.protocolVersion === STATELESS;
    if (!stateless && !observe && !meta) return params;
    const _meta: JsonObject = { ...stateless && this.#meta, ...meta };
    if (observe) _meta.progressToken = this.rpc.requests.nextId;
    if (observe && stateless) _meta[META + "logLevel"] = "debug";
    return { ...params, _meta: isObject(params?._meta) ? { ..._meta, ...params._meta } : _meta };
  }

  /** Puts right what the server refused a request for, and says whether it is worth sending again. */
  async #mend(error: RpcError, isToolCall: boolean, discovery: Discovery, call: Call): Promise<boolean> {
    if (error.code === CODE.headerMismatch) return isToolCall && this.#mirrorsHeaders && await this.#relist(call);
    const offered = offeredBy(error), best = bestOf(offered);
    if (offered.includes(discovery.protocolVersion)) return true;
    if (!best || this.spec.protocol) return false;
    await this.#renew(discovery, best, call, `no longer speaks ${discovery.protocolVersion}`);
    return true;
  }

  #relist({ options: { signal, timeoutMs } }: Call): Promise<boolean> {
    return this.tools({ fresh: true, signal, timeoutMs }).then(() => true, () => false);
  }

  /** Shakes hands again, once for all the calls that found `stale` gone. */
  async #renew(
    stale: Discovery,
    first: Revision,
    { options: { signal, timeoutMs } }: Call,
    why: string,
  ): Promise<void> {
    if (this.discovery !== stale) return;
    const { spec, rpc, options: { host, capabilities = {} } } = this;
    const call = beginCall({ signal, timeoutMs });
    await (this.#renewal ??= negotiate({ spec, capabilities, call, first, connection: () => rpc }).then((discovery) => {
      host.warn(`${rpc.server} ${why}; we connected again, and its state was lost`);
      this.discovery = discovery;
      this.#tools.forget();
      this.#logging = false;
    }, (error) => {
      rpc.close();
      throw error;
    }).finally(() => this.#renewal = undefined));
  }

  #refused(method: string, error: RpcError, code: FailureCode): Error {
    return runError(`${this.rpc.server} refused ${method}: ${error.message} (${error.code})`, {
      code,
      notes: [...noteOf("it offers", offeredBy(error).join(", ")), ...this.rpc.transport.notes()],
    });
  }
}
