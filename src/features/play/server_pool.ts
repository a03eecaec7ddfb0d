/** `--share-servers`: keeps servers running between the files that one worker plays. */
import type { Failure } from "../../base/errors.ts";
import { type Json, withSortedKeys } from "../../base/json.ts";
import type { TmpDir } from "../../engine/tmp_dir.ts";
import { allSteps } from "../../language/analyze/walk.ts";
import { readsNotifications } from "../../language/expression.ts";
import type { RootPlan, Step } from "../../language/plan.ts";
import { hasProcess, type SessionCache } from "../../mcp/client/session_cache.ts";
import type { Capabilities, HttpOptions, ServerSpec, Session, Sessions } from "../../mcp/protocol/types.ts";
import { hasSharedStart } from "../../mcp/transport/transport.ts";
import { failedSuite, type SuiteResult } from "../../results/result.ts";
import type { JobOptions, JobSessions, ServerLender, ServerUser } from "./job_run.ts";
import { SharedServer } from "./shared_server.ts";

/** How many servers a worker keeps. A block may differ by data row, so a file can have any number. */
const MAX_KEPT_SERVERS = 8;

/** Whether a file's verdict could depend on who used its servers before, other than through their own state. */
function needsOwnServers(plan: RootPlan): boolean {
  const files = [plan, ...plan.motifs];
  // A notification does not say which file caused it, and some are sent only once, after the handshake.
  const readers = files.flatMap(({ readers }) => readers);
  const checksNotifications = plan.hasWaits || readers.some((reader) => "cel" in reader && readsNotifications(reader));
  // A server may ask for roots once, and keep them.
  const calls = allSteps(plan).flatMap(({ action }) => action.kind === "call" ? [action] : []);
  const givesRoots = [...calls, ...files.map(({ defaults }) => defaults)].some((settings) => settings?.respond?.roots);
  return plan.services.length > 0 || checksNotifications || givesRoots;
}

/** The same text for two servers of which either can stand for the other. */
function keyOf(spec: ServerSpec, capabilities: Capabilities): string {
  const server = hasSharedStart(spec) ? [spec.startedBy, spec.start, spec.protocol] : spec;
  return JSON.stringify(withSortedKeys([server, capabilities] as unknown as Json));
}

/**
 * Each of the `--jobs` workers has a pool, so no two files use a server at the same time. A file gets its sessions from
 * `open`, and closing those gives its servers back. `close` comes after the worker's last file.
 */
export class ServerPool implements ServerLender {
  /** Pending while servers are being stopped. They may still hold what a new one needs, such as a port. */
  stopping?: Promise<void>;
  /** By their keys, the one that was used longest ago first. */
  readonly #idle = new Map<string, SharedServer>();
  readonly #failedSuites: SuiteResult[] = [];

  constructor(readonly options: JobOptions) {}

  async open(user: ServerUser, own: SessionCache, tmpDir: TmpDir): Promise<JobSessions> {
    const { plan } = user.job;
    const sharesNothing = needsOwnServers(plan);
    if (sharesNothing) this.stopIdle();
    else if (plan.suite?.tests.some(({ isolate }) => isolate)) this.freeFixedPorts();
    await this.stopping;
    return sharesNothing ? own : new PooledSessions(this, user, own, tmpDir);
  }

  take(key: string): SharedServer | undefined {
    const server = this.#idle.get(key);
    this.#idle.delete(key);
    if (!server || server.isAlive) return server;
    this.#stop(server);
  }

  keep(key: string, server: SharedServer): void {
    this.#idle.set(key, server);
    const [oldest] = this.#idle.values();
    if (this.#idle.size > MAX_KEPT_SERVERS) this.stopIdle((each) => each === oldest);
  }

  stopIdle(isMeant: (server: SharedServer) => boolean = () => true): void {
    for (const [key, server] of this.#idle) {
      if (!isMeant(server)) continue;
      this.#idle.delete(key);
      this.#stop(server);
    }
  }

  freeFixedPorts(): void {
    this.stopIdle(({ hasFixedPort }) => hasFixedPort);
  }

  /** Stops every server. Gives a failed suite for each that crashed, or failed to stop, while no file had it. */
  async close(): Promise<SuiteResult[]> {
    this.stopIdle();
    await this.stopping;
    return this.#failedSuites;
  }

  #stop(server: SharedServer): void {
    const stopped = server.close().then(() => this.#addCrashes(server));
    const stopping: Promise<void> = Promise.all([this.stopping, stopped]).then(() => {
      if (this.stopping === stopping) this.stopping = undefined;
    });
    this.stopping = stopping;
  }

  #addCrashes(server: SharedServer): void {
    const crashes = server.takeCrashes();
    if (crashes.length === 0) return;
    const { name, plan } = server.user.job;
    const suite = failedSuite(`server exit after ${name}`, crashes, this.options.host.clock.now());
    suite.cases[0].file = plan.source.path;
    this.#failedSuites.push(suite);
  }
}

/** The sessions of one file. At its first use, each server is taken from the pool, started for it, or made the file's own. */
class PooledSessions implements JobSessions {
  hasReused = false;
  /** By their keys. */
  readonly #shared = new Map<string, SharedServer>();
  /** Making a key for every call would be slow. A file always declares the same capabilities. */
  readonly #owners = new WeakMap<ServerSpec, Sessions>();
  #hasRunProgram = false;

  constructor(
    private readonly pool: ServerPool,
    private readonly user: ServerUser,
    private readonly own: SessionCache,
    private readonly tmpDir: TmpDir,
  ) {}

  /** A program may prepare what a server reads as it starts. So a server that is started after one is for this file alone. */
  readonly onStepStart = ({ step: { action } }: { step: Step }): void => {
    if (action.kind !== "call" || action.target.kind !== "run") return;
    this.#hasRunProgram = true;
    this.pool.stopIdle();
  };

  async get(spec: ServerSpec, capabilities: Capabilities, signal?: AbortSignal, http?: HttpOptions): Promise<Session> {
    const owner = this.#ownerOf(spec, capabilities);
    await this.pool.stopping;
    return await owner.get(spec, capabilities, signal, http);
  }

  end(spec: ServerSpec, capabilities: Capabilities): Promise<void> {
    const owner = this.#ownerOf(spec, capabilities);
    if (owner instanceof SharedServer && this.#hasRunProgram) owner.isUnfit = true;
    return owner.end(spec, capabilities);
  }

  async forget(session: Session): Promise<void> {
    for (const owner of [this.own, ...this.#shared.values()]) await owner.forget(session);
  }

  takeCrashes(): Failure[] | undefined {
    const crashes = this.own.takeCrashes() ?? [];
    for (const server of this.#shared.values()) crashes.push(...server.takeCrashes());
    return crashes.length > 0 ? crashes : undefined;
  }

  /** Gives the pool the servers that the next file can have, and stops the others. Never throws. */
  async close(): Promise<void> {
    const giveBack = async ([key, server]: [string, SharedServer]): Promise<void> => {
      if (await server.prepareForReuse()) this.pool.keep(key, server);
      else await server.close();
    };
    await Promise.all([this.own.close(), ...[...this.#shared].map(giveBack)]);
  }

  #ownerOf(spec: ServerSpec, capabilities: Capabilities): Sessions {
    let owner = this.#owners.get(spec);
    if (!owner) {
      const key = keyOf(spec, capabilities);
      owner = this.#shared.get(key) ?? this.#takeOrStart(spec, key) ?? this.own;
      this.#owners.set(spec, owner);
    }
    return owner;
  }

  /** Gives nothing for a server that is to be the file's own. */
  #takeOrStart(spec: ServerSpec, key: string): SharedServer | undefined {
    let server = this.pool.take(key);
    if (server) {
      server.handTo(this.user);
      this.hasReused = true;
    } else {
      this.pool.freeFixedPorts();
      if (!this.#mayShareNew(spec, key)) return undefined;
      server = new SharedServer(spec, this.user, this.pool.options);
    }
    this.#shared.set(key, server);
    return server;
  }

  #mayShareNew(spec: ServerSpec, key: string): boolean {
    const { made } = this.tmpDir;
    // The folder is removed at the end of the file, and the server must be gone by then.
    const usesTmpDir = made !== undefined && key.includes(JSON.stringify(made).slice(1, -1));
    return hasProcess(spec) && !usesTmpDir && !this.#hasRunProgram && this.#shared.size < MAX_KEPT_SERVERS;
  }
}
