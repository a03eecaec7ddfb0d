/** Makes each call as the session's revision wants it, and decides when a request is sent again. */
import { type Failure, noteOf, OcarinaError, runError } from "../../base/errors.ts";
import type { FailureCode } from "../../base/failure_codes.ts";
import { type JsonObject, textOf } from "../../base/json.ts";
import type { MessageLog } from "../protocol/message_log.ts";
import { CODE, META, metaOf, STATELESS } from "../protocol/messages.ts";
import type * as mcp from "../protocol/types.ts";
import { type ActiveCall, beginCall, nextRoundParams } from "./call.ts";
import { crashWarning } from "./crash.ts";
import { bestOf, negotiate, offeredBy, statelessMeta } from "./handshake.ts";
import { listPages } from "./listing.ts";
import type { RpcClient } from "./rpc.ts";
import { ToolList } from "./tool_list.ts";

/** How long a server has to accept a log level. The call is made in any case. */
const SET_LOG_LEVEL_MS = 5000;

/** `connect` makes a session, once the handshake is done. */
export class LiveSession implements mcp.Session {
  readonly log: MessageLog;
  readonly #statelessMeta: JsonObject;
  readonly #tools: ToolList;
  #logLevelIsSet = false;
  /** A new handshake that is under way. Requests wait for it. */
  #renewal?: Promise<void>;

  constructor(
    readonly spec: mcp.ServerSpec,
    public discovery: mcp.Discovery,
    private readonly rpc: RpcClient,
    private readonly options: mcp.ConnectOptions,
  ) {
    const { host, capabilities = {} } = options;
    this.log = rpc.log;
    this.#statelessMeta = statelessMeta(capabilities);
    this.#tools = new ToolList(host.clock);
    rpc.onToolsChanged = () => this.#tools.invalidate();
    rpc.onCrash = (crash) => host.warn(crashWarning(crash));
  }

  get alive(): boolean {
    return !this.rpc.closedBy;
  }

  get crash(): Failure | undefined {
    return this.rpc.crash;
  }

  get #isStateless(): boolean {
    return this.discovery.protocolVersion === STATELESS;
  }

  get #mirrorsHeaders(): boolean {
    return this.spec.transport === "http" && this.#isStateless;
  }

  request(method: string, params?: JsonObject, options: mcp.RequestOptions = {}): Promise<mcp.Reply> {
    const start = (): Promise<mcp.Reply> =>
      options.observe ? this.#callObserved(method, params, options) : this.#call(method, params, beginCall(options));
    const roots = this.rpc.roots.wereRequested && options.answer?.({ method: "roots/list", params: {} });
    if (!roots) return start();
    const notify = (): void => this.rpc.send({ method: "notifications/roots/list_changed" });
    return this.rpc.roots.announce(roots, notify).then(start);
  }

  async list(kind: mcp.ListKind, options: mcp.RequestOptions = {}): Promise<mcp.Listing> {
    const { host } = this.options;
    const listing = await listPages(this, kind, options);
    if (listing.incomplete) host.warn(listing.incomplete);
    if (kind !== "tools" || !this.#mirrorsHeaders) return listing;
    const { headerFault } = await import("../transport/http/mirrored_headers.ts");
    listing.items = listing.items.filter((tool) => {
      const problem = headerFault(tool);
      if (problem) host.warn(`the tool "${textOf(tool.name ?? null)}" of ${this.rpc.server} is left out: ${problem}`);
      return !problem;
    });
    return listing;
  }

  tools(options?: mcp.ToolsOptions): Promise<mcp.Tools> {
    return this.#tools.cached(options) ?? this.#tools.store(this.#listTools(options), this.discovery.protocolVersion);
  }

  stderrTail(): string {
    return this.rpc.transport.stderrTail();
  }

  close(): Promise<void> {
    return this.rpc.close();
  }

  async #listTools(options?: mcp.RequestOptions): Promise<mcp.Listing> {
    const listing = await this.list("tools", options);
    if (listing.error) throw this.#refusedError("tools/list", listing.error, "no_tool_list");
    return listing;
  }

  async #callObserved(method: string, params: JsonObject | undefined, options: mcp.RequestOptions): Promise<mcp.Reply> {
    if (!this.#logLevelIsSet && !this.#isStateless && this.discovery.capabilities.logging) {
      await this.#setLogLevel(options.signal);
    }
    const call = beginCall(options);
    this.rpc.observers.set(call, new TextDecoder());
    try {
      const reply = await this.#call(method, params, call);
      await this.rpc.transport.settle();
      if (call.overflow) throw call.overflow;
      return reply;
    } finally {
      this.rpc.observers.delete(call);
    }
  }

  async #setLogLevel(signal?: AbortSignal): Promise<void> {
    this.#logLevelIsSet = true;
    await this.request("logging/setLevel", { level: "debug" }, { signal, timeoutMs: SET_LOG_LEVEL_MS }).catch(
      (error) => {
        if (this.alive && !signal?.aborted) this.options.host.warn(`debug logs may be missing: ${error.message}`);
      },
    );
  }

  async #call(method: string, params: JsonObject | undefined, call: ActiveCall): Promise<mcp.Reply> {
    const isToolCall = method === "tools/call";
    // The transport learns from the list which arguments it must repeat in headers.
    if (isToolCall && !this.#tools.latest && this.#mirrorsHeaders) await this.#refreshTools(call);
    /** A request is sent again once at most for each of these failure codes and error codes. */
    const retriedFor: (FailureCode | number)[] = [];
    let roundParams = params;
    let round = 0;
    while (true) {
      if (this.#renewal) await this.#renewal;
      const { discovery } = this;
      let reply: mcp.Reply;
      try {
        reply = await this.rpc.request(method, this.#withMeta(roundParams, call), call);
      } catch (error) {
        if (!(error instanceof OcarinaError)) throw error;
        const [{ code, message }] = error.failures;
        if (retriedFor.includes(code)) throw error;
        retriedFor.push(code);
        if (code === "session_lost") {
          await this.#renew(discovery, discovery.protocolVersion, call, "forgot our session");
        } else if (code === "stream_broke" && this.#tools.isRepeatable(method, params)) {
          this.options.host.warn(`${message}; it was sent again`);
        } else throw error;
        continue;
      }
      const { result, error } = reply;
      if (result?.resultType !== undefined && result.resultType !== "complete") {
        round++;
        roundParams = { ...params, ...nextRoundParams(this.rpc.server, result, call, round) };
      } else if (error?.code === CODE.wrongRevision || error?.code === CODE.headerMismatch) {
        const canRetry = !retriedFor.includes(error.code) && await this.#prepareRetry(method, error, discovery, call);
        if (!canRetry) throw this.#refusedError(method, error, "request_refused");
        retriedFor.push(error.code);
      } else {
        if (isToolCall && (!result || result.isError || result.task)) this.#tools.assertNoTask(params, reply);
        return reply;
      }
    }
  }

  /** Adds our entries to `_meta`. Those that the caller put there win. */
  #withMeta(params: JsonObject | undefined, { options: { observe, meta } }: ActiveCall): JsonObject | undefined {
    const stateless = this.#isStateless;
    if (!stateless && !observe && !meta) return params;
    const ours: JsonObject = stateless ? { ...this.#statelessMeta, ...meta } : { ...meta };
    if (observe) ours.progressToken = this.rpc.nextId;
    if (observe && stateless) ours[META + "logLevel"] = "debug";
    return { ...params, _meta: params?._meta ? { ...ours, ...metaOf(params) } : ours };
  }

  /** Corrects the headers or the revision that the server refused, and says whether sending again may help. */
  async #prepareRetry(method: string, error: mcp.RpcError, used: mcp.Discovery, call: ActiveCall): Promise<boolean> {
    if (error.code === CODE.headerMismatch) {
      return method === "tools/call" && this.#mirrorsHeaders && await this.#refreshTools(call);
    }
    const offered = offeredBy(error);
    if (offered.includes(used.protocolVersion)) return true;
    const revision = bestOf(offered);
    if (!revision || this.spec.protocol) return false;
    await this.#renew(used, revision, call, `no longer speaks ${used.protocolVersion}`);
    return true;
  }

  /** Says whether the tools could be listed. */
  #refreshTools({ options: { signal, timeoutMs } }: ActiveCall): Promise<boolean> {
    return this.tools({ fresh: true, signal, timeoutMs }).then(() => true, () => false);
  }

  /** Makes a new handshake, once for all the calls that found the `stale` one gone. */
  async #renew(stale: mcp.Discovery, firstRevision: mcp.Revision, failed: ActiveCall, reason: string): Promise<void> {
    if (this.discovery !== stale) return;
    this.#renewal ??= this.#handshakeAgain(firstRevision, failed.options, reason);
    await this.#renewal;
  }

  async #handshakeAgain(firstRevision: mcp.Revision, limits: mcp.RequestOptions, reason: string): Promise<void> {
    const { spec, rpc } = this;
    const { host, capabilities = {} } = this.options;
    const call = beginCall({ signal: limits.signal, timeoutMs: limits.timeoutMs });
    try {
      this.discovery = await negotiate({ spec, capabilities, call, firstRevision, getClient: () => rpc });
    } catch (error) {
      rpc.close();
      throw error;
    } finally {
      this.#renewal = undefined;
    }
    host.warn(`${rpc.server} ${reason}; we connected again, and its state was lost`);
    this.#tools.invalidate();
    this.#logLevelIsSet = false;
  }

  #refusedError(method: string, error: mcp.RpcError, code: FailureCode): Error {
    return runError(`${this.rpc.server} refused ${method}: ${error.message} (${error.code})`, {
      code,
      notes: [...noteOf("it offers", offeredBy(error).join(", ")), ...this.rpc.transport.notes()],
    });
  }
}
