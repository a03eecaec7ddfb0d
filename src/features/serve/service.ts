/** Rondos as the tools of a server. */
import { basename } from "node:path";
import { formatDuration } from "../../base/duration.ts";
import { EXIT, messageOf, runError } from "../../base/errors.ts";
import { abortFailure, withOwnSecrets } from "../../process/host.ts";
import { isObject, type JsonObject, textOf } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { oneLine } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import type { Policy, RunOptions } from "../../engine/run.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import { FAULT, type Incoming, RpcFault, type Service } from "../../mcp/server/service.ts";
import { REVISIONS } from "../../mcp/protocol/types.ts";
import { within } from "../../base/waiting.ts";
import { bindArguments } from "./arguments.ts";
import { type Composite, definitionOf } from "./composite.ts";
import { Pool, type PoolOptions } from "./pool.ts";
import { changesNothing } from "./read_only.ts";
import { type Log, runComposite } from "./run_composite.ts";
import { errorResult } from "./tool_result.ts";
import { Turns } from "./turns.ts";

/** How long `tools/list` waits for servers to tell their hints. Clients commonly give up after 30 seconds or more. */
const HINTS_MS = 20_000;

const STOPPING = runError("the server is stopping", { code: "cancelled" });

/** How to serve. */
export interface ServeOptions extends PoolOptions {
  policy: Policy;
  timeoutMs: number;
  mostRunning: number;
  mostWaiting: number;
  /** No connection is kept. */
  isolate: boolean;
  log: Log;
}

/** The service of `serve`. */
export class CompositeService implements Service {
  readonly serverInfo = { name: "ocarina", version: VERSION };
  readonly capabilities = { tools: {}, logging: {} };
  readonly revisions = REVISIONS;
  readonly #pool: Pool;
  readonly #turns: Turns;
  /** The calls that were taken on, and whether each has begun to run. */
  readonly #calls = new Map<AbortController, boolean>();
  readonly #readOnly = new Map<Composite, boolean>();
  #asking?: { done: Promise<void>; controller: AbortController };

  constructor(private readonly composites: ReadonlyMap<string, Composite>, private readonly options: ServeOptions) {
    const { host: { signal }, mostRunning, mostWaiting } = options;
    const servers = Math.max(...[...composites.values()].map(({ plan }) => plan.servers.size));
    this.#pool = new Pool(options, mostRunning * servers + composites.size + 8);
    this.#turns = new Turns(mostRunning, mostWaiting);
    // SIGTERM lets running calls finish; Ctrl-C stops them too.
    signal.addEventListener("abort", () => {
      const all = abortFailure(signal).exit === EXIT.interrupted;
      for (const [controller, begun] of this.#calls) if (all || !begun) controller.abort(STOPPING);
      this.#asking?.controller.abort();
    });
  }

  answer(request: Incoming): Promise<JsonObject | undefined> {
    if (request.method === "tools/call") return this.#call(request);
    return request.method === "tools/list" ? this.#list(request.params) : Promise.resolve(undefined);
  }

  /** Ends every downstream connection. */
  async close(): Promise<void> {
    this.#asking?.controller.abort();
    await this.#asking?.done;
    await this.#pool.close();
  }

  async #list({ cursor }: JsonObject): Promise<JsonObject> {
    if (cursor !== undefined && cursor !== null) throw new RpcFault(FAULT.invalidParams, "The list has one page only");
    if (!this.#asking && !this.options.host.signal.aborted) {
      const controller = new AbortController();
      this.#asking = { controller, done: this.#askHints(controller.signal).finally(() => this.#asking = undefined) };
    }
    if (this.#asking) await within(this.#asking.done, HINTS_MS);
    return {
      tools: [...this.composites.values()].map((each) => definitionOf(each, this.#readOnly.get(each) === true)),
    };
  }

  /** One rondo after another, so that those with the same server share one connection. */
  async #askHints(signal: AbortSignal): Promise<void> {
    for (const composite of this.composites.values()) {
      if (this.#readOnly.has(composite) || signal.aborted) continue;
      await this.#withRun(composite.variables, signal, async (run) => {
        try {
          this.#readOnly.set(composite, await changesNothing(composite, run));
        } catch (error) {
          if (!signal.aborted) run.host.warn(`"${composite.name}" is not marked read-only: ${messageOf(error)}`);
        }
        return { cutShort: signal.aborted };
      });
    }
  }

  async #call(request: Incoming): Promise<JsonObject> {
    const { params: { name }, controller } = request, args = request.params.arguments ?? {};
    const { host, timeoutMs, log } = this.options, composite = typeof name === "string" && this.composites.get(name);
    if (!composite) {
      const hint = didYouMean(textOf(name ?? null), this.composites.keys(), "tools");
      throw new RpcFault(FAULT.invalidParams, `Unknown tool ${oneLine(JSON.stringify(name ?? null))}: ${hint}`);
    }
    if (!isObject(args)) throw new RpcFault(FAULT.invalidParams, "arguments must be an object");
    const { variables, problems, ignored } = bindArguments(composite, args);
    if (problems.length > 0) return errorResult(`invalid arguments: ${problems.join("; ")}`);
    if (ignored.length > 0) host.warn(`${name}: no param declares "${oneLine(ignored[0], 60)}", so it is ignored`);
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      if (host.signal.aborted) throw STOPPING;
      this.#calls.set(controller, false);
      const turn = this.#turns.take(controller.signal);
      if (turn) await turn;
      this.#calls.set(controller, true);
      const late = (): Error => runError(`the call timed out after ${formatDuration(timeoutMs)}`, { code: "timeout" });
      timer = setTimeout(() => controller.abort(late()), timeoutMs);
      return (await this.#withRun(variables, controller.signal, (run) => runComposite(composite, request, run, log)))
        .result;
    } catch (error) {
      return errorResult(host.redactor.mask(messageOf(error)));
    } finally {
      clearTimeout(timer);
      if (this.#calls.get(controller)) this.#turns.give();
      this.#calls.delete(controller);
    }
  }

  /** Lends work its connections, its `tmp_dir` and a redactor of its own. */
  async #withRun<T extends { cutShort: boolean }>(
    variables: ReadonlyMap<string, string>,
    signal: AbortSignal,
    work: (run: Omit<RunOptions, "listener">) => Promise<T>,
  ): Promise<T> {
    const { policy, isolate } = this.options;
    const host = withOwnSecrets(this.options.host);
    const [sessions, tmp] = [this.#pool.lease(host), new TmpDir(host.env)];
    let ended: T | undefined;
    try {
      return ended = await work({ host, sessions, policy, signal, inputs: { variables, tmpDir: tmp.path } });
    } finally {
      await sessions.release((key) => !isolate && !ended?.cutShort && !(tmp.made && key.includes(basename(tmp.made))));
      tmp.remove();
    }
  }
}
