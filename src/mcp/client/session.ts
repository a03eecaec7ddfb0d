/** Makes each call as the session's revision wants it, and decides when a request is sent again. */
import { failuresOf, noteOf, runError } from "../../base/errors.ts";
import type { FailureCode } from "../../base/failure_codes.ts";
import { type JsonObject, textOf } from "../../base/json.ts";
import type { Host } from "../../process/host.ts";
import type { ConnectionEnd, MessageLog } from "../protocol/message_log.ts";
import { ERROR_CODE, META_PREFIX, metaOf, STATELESS } from "../protocol/messages.ts";
import { asksForTasksExtension, createdTask, TASKS_EXTENSION, taskSupportOf } from "../protocol/tasks.ts";
import type * as mcp from "../protocol/types.ts";
import { reportCrash } from "../transport/crash.ts";
import { hasSharedStart } from "../transport/transport.ts";
import { ActiveCall, MAX_ROUNDS, nextRoundParams, visitRequiredLinks } from "./call.ts";
import { negotiate, offeredRevisions, preferredRevision, refusalOf, statelessMeta } from "./handshake.ts";
import { listPages } from "./listing.ts";
import { warnOfRefusedResult } from "./refused_replies.ts";
import type { RpcClient } from "./rpc.ts";
import type { ToolCall } from "./tool_call.ts";
import { ToolList } from "./tool_list.ts";

/** How long a server has to accept a log level. The call is made in any case. */
const SET_LOG_LEVEL_MS = 5000;

/** Whether a request changes what the server sends later on. The level `debug` is the one that we ask for ourselves. */
function changesSession(method: string, params: JsonObject | undefined): boolean {
  if (method === "logging/setLevel") return params?.level !== "debug";
  return method === "resources/subscribe" || method === "initialize";
}

export class LiveSession implements mcp.Session {
  readonly spec: mcp.ServerSpec;
  readonly log: MessageLog;
  readonly #host: Host;
  readonly #statelessMeta: JsonObject;
  readonly #tools: ToolList;
  /** Calls that start together all wait for it, or the server would keep their debug logs to itself. */
  #askingForLogs?: Promise<void>;
  /** Whether any `logging/setLevel` was sent, ours or the caller's. A wait keeps the level that a step has chosen. */
  #logLevelWasSent = false;
  #subscriptions?: Promise<mcp.Subscriptions>;
  /** A new handshake that is under way. Requests wait for it. */
  #renewal?: Promise<void>;
  /** Whether a call has left something behind that the next user of the session would inherit. */
  #hasLeftovers = false;

  constructor(private readonly rpc: RpcClient, public discovery: mcp.Discovery) {
    this.spec = rpc.spec;
    this.log = rpc.log;
    this.#host = rpc.options.host;
    this.#statelessMeta = statelessMeta(rpc.options.capabilities, rpc.spec.extensions);
    this.#tools = new ToolList(this.#host.clock);
    rpc.onToolsChanged = () => this.#tools.invalidate();
    rpc.onUnnoticedEnd = (end) => this.#reportCrash(end);
  }

  get alive(): boolean {
    return !this.rpc.closedBy;
  }

  get #isStateless(): boolean {
    return this.discovery.protocolVersion === STATELESS;
  }

  get #mirrorsHeaders(): boolean {
    return this.spec.transport === "http" && this.#isStateless;
  }

  request(method: string, params?: JsonObject, options: mcp.RequestOptions = {}): Promise<mcp.Reply> {
    const start = (): Promise<mcp.Reply> =>
      options.observe ? this.#observe(method, params, options) : this.#begin(method, params, new ActiveCall(options));
    const roots = this.rpc.roots.lastAnswer && options.answer?.({ method: "roots/list", params: {} });
    if (!roots) return start();
    const notify = (): void => this.rpc.send({ method: "notifications/roots/list_changed" });
    return this.rpc.roots.during(roots, notify, start);
  }

  async list(kind: mcp.ListKind, options: mcp.RequestOptions = {}): Promise<mcp.Listing> {
    const listing = await listPages(this, kind, options);
    if (listing.incomplete) this.#host.warn(listing.incomplete);
    if (kind !== "tools" || !this.#mirrorsHeaders) return listing;
    const { annotationProblem } = await import("../transport/http/mirrored_headers.ts");
    listing.items = listing.items.filter((tool) => {
      const problem = annotationProblem(tool);
      const name = textOf(tool.name ?? null);
      if (problem) this.#host.warn(`the tool "${name}" of ${this.rpc.server} is left out: ${problem}`);
      return !problem;
    });
    return listing;
  }

  tools(options: mcp.ToolsOptions = {}): Promise<mcp.Tools> {
    return this.#tools.get(options, this.discovery.protocolVersion, async () => {
      const listing = await this.list("tools", options);
      if (listing.error) throw this.#refusedError("tools/list", listing.error, "no_tool_list");
      return listing;
    });
  }

  cachedTools(options: mcp.ToolsOptions): mcp.Tools | undefined {
    return this.#tools.peek(options);
  }

  subscriptions(): Promise<mcp.Subscriptions> {
    this.#subscriptions ??= import("./subscriptions.ts").then(({ SessionSubscriptions }) =>
      new SessionSubscriptions(this, this.rpc, {
        statelessMeta: this.#statelessMeta,
        askForLogs: (signal) => this.#logLevelWasSent ? Promise.resolve() : this.#askForLogs(signal),
      })
    );
    return this.#subscriptions;
  }

  settle(): Promise<void> {
    return this.rpc.transport.settle();
  }

  stderrTail(): string {
    return this.rpc.transport.stderrTail();
  }

  prepareForReuse(): boolean {
    this.#tools.invalidate();
    this.#askingForLogs = undefined;
    return this.alive && !this.#hasLeftovers && !this.#subscriptions;
  }

  close(): Promise<void> {
    return this.rpc.close();
  }

  async #askForLogs(signal?: AbortSignal): Promise<void> {
    if (this.#isStateless || !this.discovery.capabilities.logging) return;
    const limits = { signal, timeoutMs: SET_LOG_LEVEL_MS };
    await this.request("logging/setLevel", { level: "debug" }, limits).catch((error) => {
      if (this.alive && !signal?.aborted) this.#host.warn(`debug logs may be missing: ${error.message}`);
    });
  }

  async #observe(method: string, params: JsonObject | undefined, options: mcp.RequestOptions): Promise<mcp.Reply> {
    // Asking for logs would be refused too, and could start a login.
    if (!options.http?.expectsRefusal) this.#askingForLogs ??= this.#askForLogs(options.signal);
    await this.#askingForLogs;
    const call = new ActiveCall(options);
    this.rpc.observers.set(call, new TextDecoder());
    try {
      const reply = await this.#begin(method, params, call);
      await this.settle();
      if (call.overflow) throw call.overflow;
      return reply;
    } finally {
      this.rpc.observers.delete(call);
    }
  }

  #begin(method: string, params: JsonObject | undefined, call: ActiveCall): Promise<mcp.Reply> {
    const { task, cancelAfterMs } = call.options;
    if (method !== "tools/call" || task === "raw") return this.#call(method, params, call);
    const tool = this.#tools.calledBy(params);
    const isOrdinary = !task && !cancelAfterMs && taskSupportOf(tool) !== "required";
    if (isOrdinary) return this.#call(method, params, call, { followsTask: true });
    return this.#toolCall(params, call).then((toolCall) => toolCall.run(tool));
  }

  /** The code for tasks and cancellation is loaded only once a call turns out to need it. */
  async #toolCall(params: JsonObject | undefined, call: ActiveCall): Promise<ToolCall> {
    const { ToolCall } = await import("./tool_call.ts");
    const channel = { rpc: this.rpc, discovery: this.discovery, send: this.#call.bind(this) };
    return new ToolCall(channel, params, call);
  }

  async #call(
    method: string,
    params: JsonObject | undefined,
    call: ActiveCall,
    options?: { followsTask: boolean },
  ): Promise<mcp.Reply> {
    const isToolCall = method === "tools/call";
    if (method === "logging/setLevel") this.#logLevelWasSent = true;
    if (changesSession(method, params)) this.#hasLeftovers = true;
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
        const [{ code, message, httpReply }] = failuresOf(error);
        // Unless it refused the request, the server may still be working on it.
        if (!httpReply) this.#hasLeftovers = true;
        const isRepeatable = code === "stream_broke" && this.#tools.isRepeatable(method, params);
        if (retriedFor.includes(code) || !(isRepeatable || code === "session_lost")) throw error;
        retriedFor.push(code);
        if (isRepeatable) this.#host.warn(`${message}; it was sent again`);
        else await this.#renew(discovery, discovery.protocolVersion, call, "forgot our session");
        continue;
      }
      if (call.visits) await call.visits;
      if (call.failedVisit) throw call.failedVisit;
      const { result, error } = reply;
      if (isToolCall && createdTask(result)) {
        this.#hasLeftovers = true;
        return options?.followsTask ? (await this.#toolCall(params, call)).resume() : reply;
      }
      if (isToolCall && asksForTasksExtension(error) && !call.declaresTasks && call.options.task !== "raw") {
        call.declaresTasks = true;
      } else if (error?.code === ERROR_CODE.linkRequired && !call.reply.task) {
        round++;
        if (round > MAX_ROUNDS || !await visitRequiredLinks(this.rpc, error, call)) return reply;
      } else if (result?.resultType !== undefined && result.resultType !== "complete") {
        round++;
        roundParams = { ...params, ...await nextRoundParams(this.rpc, result, call, round) };
      } else if (error?.code === ERROR_CODE.wrongRevision || error?.code === ERROR_CODE.headerMismatch) {
        const canRetry = !retriedFor.includes(error.code) && await this.#prepareRetry(method, error, discovery, call);
        if (!canRetry) throw this.#refusedError(method, error, "request_refused");
        retriedFor.push(error.code);
      } else {
        if (result) warnOfRefusedResult(this.rpc, discovery.protocolVersion, { method, params, result });
        return reply;
      }
    }
  }

  /** Adds our entries to `_meta`. Those that the caller put there win. */
  #withMeta(
    params: JsonObject | undefined,
    call: ActiveCall,
  ): JsonObject | undefined {
    const { observe, progress, logs, meta } = call.options;
    const stateless = this.#isStateless;
    if (!stateless && !observe && !progress && !meta) return params;
    const ours: JsonObject = stateless ? { ...this.#statelessMeta, ...meta } : { ...meta };
    if (stateless && call.declaresTasks) {
      Object.assign(
        ours,
        statelessMeta(this.rpc.options.capabilities, { [TASKS_EXTENSION]: {}, ...this.spec.extensions }),
      );
    }
    // A task reports its progress under the token of the call that created it.
    if ((observe || progress) && !call.reply.task) {
      call.progressToken = this.rpc.nextId;
      ours.progressToken = call.progressToken;
      call.options.onProgressToken?.(call.progressToken);
    }
    if ((observe || logs) && stateless) ours[META_PREFIX + "logLevel"] = "debug";
    return { ...params, _meta: params?._meta ? { ...ours, ...metaOf(params) } : ours };
  }

  /** Corrects the headers or the revision that the server refused, and says whether sending again may help. */
  async #prepareRetry(method: string, error: mcp.RpcError, used: mcp.Discovery, call: ActiveCall): Promise<boolean> {
    if (error.code === ERROR_CODE.headerMismatch) {
      return method === "tools/call" && this.#mirrorsHeaders && await this.#refreshTools(call);
    }
    const offered = offeredRevisions(error);
    if (offered.includes(used.protocolVersion)) return true;
    const revision = preferredRevision(offered);
    if (!revision || this.spec.protocol) return false;
    await this.#renew(used, revision, call, `no longer speaks ${used.protocolVersion}`);
    return true;
  }

  /** Says whether the tools could be listed. */
  #refreshTools({ options: { signal, timeoutMs, http } }: ActiveCall): Promise<boolean> {
    return this.tools({ fresh: true, signal, timeoutMs, http }).then(() => true, () => false);
  }

  /** Makes a new handshake, once for all the calls that found the `stale` one gone. */
  async #renew(stale: mcp.Discovery, revision: mcp.Revision, { options }: ActiveCall, reason: string): Promise<void> {
    if (this.discovery !== stale) return;
    const call = new ActiveCall({ signal: options.signal, timeoutMs: options.timeoutMs });
    this.#renewal ??= negotiate(() => this.rpc, call, revision).then((discovery) => {
      this.#host.warn(`${this.rpc.server} ${reason}; we connected again, and its state was lost`);
      this.discovery = discovery;
      this.#tools.invalidate();
      this.#askingForLogs = undefined;
      this.#logLevelWasSent = false;
      this.#renewal = undefined;
    }, (error) => {
      this.#renewal = undefined;
      this.close();
      throw error;
    });
    await this.#renewal;
  }

  #refusedError(method: string, error: mcp.RpcError, code: FailureCode): Error {
    const notes = [...noteOf("it offers", offeredRevisions(error).join(", ")), ...this.rpc.transport.notes()];
    return runError(refusalOf(this.rpc, method, error).reason, { code, notes });
  }

  #reportCrash({ error, exit }: ConnectionEnd): void {
    // A program that several sessions share reports its own crash, once.
    if (!exit || hasSharedStart(this.spec)) return;
    reportCrash({ name: this.spec.name, exit, stderr: this.stderrTail(), wasClosing: !error }, this.rpc.options);
  }
}
