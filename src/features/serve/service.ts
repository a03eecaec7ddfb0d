/** Rondos as the tools of a server. */
import { basename } from "node:path";
import { formatDuration } from "../../base/duration.ts";
import { EXIT, messageOf, runError } from "../../base/errors.ts";
import { isObject, type JsonObject, textOf } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { oneLine } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { settlesWithin } from "../../base/waiting.ts";
import { WorkQueue } from "../../base/work_queue.ts";
import type { Policy } from "../../engine/run.ts";
import { openServices } from "../../engine/services.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import { ERROR_CODE } from "../../mcp/protocol/messages.ts";
import { REVISIONS } from "../../mcp/protocol/types.ts";
import { RpcException, type Service, type ServiceRequest } from "../../mcp/server/service.ts";
import { abortFailure, type Host, withOwnSecrets } from "../../process/host.ts";
import { bindArguments } from "./arguments.ts";
import { type Composite, definitionOf } from "./composite.ts";
import { KeptServices } from "./kept_services.ts";
import { Pool, type PoolOptions } from "./pool.ts";
import { changesNothing } from "./read_only.ts";
import { type CallRun, type FailureLog, runComposite, toolResult } from "./run_composite.ts";

/** How long `tools/list` waits for the servers' read-only hints. Clients commonly give up after 30 seconds or more. */
const MAX_HINTS_WAIT_MS = 20_000;

const STOPPING = runError("the server is stopping", { code: "cancelled" });

interface ServeOptions extends PoolOptions {
  policy: Policy;
  limits: { timeoutMs: number; maxRunning: number; maxWaiting: number };
  /** Keeps no connection or service from one call to the next. */
  isolate: boolean;
  log: FailureLog;
}

type Variables = Composite["variables"];

/** Each call gets a redactor of its own, waits in the queue, and then runs with connections from the pool. */
export class CompositeService implements Service {
  readonly serverInfo = { name: "ocarina", version: VERSION };
  readonly capabilities = { tools: {}, logging: {} };
  readonly revisions = REVISIONS;
  readonly #pool: Pool;
  readonly #services: KeptServices;
  readonly #queue: WorkQueue;
  readonly #calls = new Map<AbortController, "waiting" | "running">();
  readonly #isReadOnly = new Map<Composite, boolean>();
  readonly #stopHints = new AbortController();
  #loadingHints?: Promise<void>;

  constructor(private readonly composites: ReadonlyMap<string, Composite>, private readonly options: ServeOptions) {
    const { signal } = options.host;
    const { maxRunning, maxWaiting } = options.limits;
    const maxServers = Math.max(...[...composites.values()].map(({ plan }) => plan.servers.size));
    this.#pool = new Pool(options, maxRunning * maxServers + composites.size + 8);
    this.#services = new KeptServices({ host: options.host, safe: options.policy.safe, log: options.log });
    this.#queue = new WorkQueue(maxRunning, maxWaiting);
    signal.addEventListener("abort", () => {
      // SIGTERM lets the running calls finish. Ctrl-C stops them too.
      const isCtrlC = abortFailure(signal).exit === EXIT.interrupted;
      for (const [controller, state] of this.#calls) if (isCtrlC || state === "waiting") controller.abort(STOPPING);
      this.#stopHints.abort();
    });
  }

  answer(request: ServiceRequest): Promise<JsonObject | undefined> {
    if (request.method === "tools/call") return this.#callTool(request);
    return request.method === "tools/list" ? this.#listTools(request.params) : Promise.resolve(undefined);
  }

  async close(): Promise<void> {
    this.#stopHints.abort();
    await this.#loadingHints;
    await this.#pool.close();
    await this.#services.close();
  }

  async #listTools({ cursor }: JsonObject): Promise<JsonObject> {
    if (cursor !== undefined && cursor !== null) {
      throw new RpcException(ERROR_CODE.invalidParams, "The list has one page only");
    }
    this.#loadingHints ??= this.#loadHints().finally(() => {
      this.#loadingHints = undefined;
    });
    await settlesWithin(this.#loadingHints, MAX_HINTS_WAIT_MS);
    const define = (each: Composite) => definitionOf(each, { readOnlyHint: this.#isReadOnly.get(each) === true });
    return { tools: [...this.composites.values()].map(define) };
  }

  /** It takes one rondo after another, so that those with the same server share one connection. */
  async #loadHints(): Promise<void> {
    const { signal } = this.#stopHints;
    for (const composite of this.composites.values()) {
      if (this.#isReadOnly.has(composite) || signal.aborted) continue;
      const host = withOwnSecrets(this.options.host);
      try {
        const ask = (run: CallRun): Promise<boolean> => changesNothing(composite, run);
        this.#isReadOnly.set(composite, await this.#withRun(composite, host, composite.variables, signal, ask));
      } catch (error) {
        if (!signal.aborted) host.warn(`"${composite.name}" is not marked read-only: ${messageOf(error)}`);
      }
    }
  }

  async #callTool(request: ServiceRequest): Promise<JsonObject> {
    const name = request.params.name ?? null;
    const composite = typeof name === "string" && this.composites.get(name);
    if (!composite) {
      const hint = didYouMean(textOf(name), this.composites.keys(), "tools");
      throw new RpcException(ERROR_CODE.invalidParams, `Unknown tool ${oneLine(JSON.stringify(name))}: ${hint}`);
    }
    const args = request.params.arguments ?? {};
    if (!isObject(args)) throw new RpcException(ERROR_CODE.invalidParams, "arguments must be an object");
    const host = withOwnSecrets(this.options.host);
    try {
      const { variables, problems, undeclared } = bindArguments(composite, args);
      if (problems.length > 0) throw runError(`invalid arguments: ${problems.join("; ")}`);
      if (undeclared.length > 0) {
        const shown = host.redactor.shorten(undeclared[0], { maxLength: 60, oneLine: true });
        host.warn(`${name}: no param declares "${shown}", so it is ignored`);
      }
      const work = (run: CallRun): Promise<string> => runComposite(composite, request, run, this.options.log);
      const { controller } = request;
      const text = await this.#schedule(
        controller,
        () => this.#withRun(composite, host, variables, controller.signal, work),
      );
      return toolResult(text, host.redactor);
    } catch (error) {
      return toolResult(messageOf(error), host.redactor, { isError: true });
    }
  }

  /** Runs `work` when the queue allows it. The timeout counts from then. */
  async #schedule(controller: AbortController, work: () => Promise<string>): Promise<string> {
    const { timeoutMs } = this.options.limits;
    if (this.options.host.signal.aborted) throw STOPPING;
    const timeOut = (): void =>
      controller.abort(runError(`the call timed out after ${formatDuration(timeoutMs)}`, { code: "timeout" }));
    let timer: ReturnType<typeof setTimeout> | undefined;
    this.#calls.set(controller, "waiting");
    try {
      return await this.#queue.run(controller.signal, () => {
        this.#calls.set(controller, "running");
        timer = setTimeout(timeOut, timeoutMs);
        return work();
      });
    } finally {
      clearTimeout(timer);
      this.#calls.delete(controller);
    }
  }

  /** Gives `work` its services, its connections and its `tmp_dir`, and cleans up after it. */
  async #withRun<T>(
    composite: Composite,
    host: Host,
    variables: Variables,
    signal: AbortSignal,
    work: (run: CallRun) => Promise<T>,
  ) {
    const { policy, isolate } = this.options;
    const sessions = this.#pool.lease(host);
    const tmpDir = new TmpDir(host.env);
    const kept = isolate || composite.plan.services.length === 0 ? undefined : this.#services.get(composite);
    const own = kept ? undefined : openServices(composite.plan, { host, safe: policy.safe });
    const run: CallRun = {
      host,
      sessions,
      services: kept ?? own,
      policy,
      signal,
      inputs: { variables, tmpDir: tmpDir.path },
    };
    try {
      return await work(run);
    } finally {
      // A server that was given the folder is of no use once the folder is removed, nor one whose services have ended.
      const usesTmpDir = (key: string): boolean => tmpDir.made !== undefined && key.includes(basename(tmpDir.made));
      await sessions.release((key) => !isolate && !own && !run.hasAbandonedRequest && !usesTmpDir(key));
      await own?.stop();
      const deaths = own?.takeDeaths();
      if (deaths) this.options.log(deaths, host);
      tmpDir.remove();
    }
  }
}
