/** Each user has its own connections. A server with a `start` block is started once, for all users. */
import { type Failure, failuresOf, OcarinaError } from "../../base/errors.ts";
import { openSharedStarts, SessionCache, type SessionCacheOptions } from "../../mcp/client/session_cache.ts";
import type { SharedStarts } from "../../mcp/client/shared_starts.ts";
import type { HttpOptions, HttpSpec, ServerSpec, Sessions } from "../../mcp/protocol/types.ts";
import { withFreePort, withPort } from "../../mcp/transport/transport.ts";
import type { Histogram } from "./histogram.ts";
import { explainOpenFileLimit } from "./open_files.ts";

/** For this long after a failure to connect, a user's calls to that server fail without another try. */
const RECONNECT_DELAY_MS = 250;

/** A cache remembers a failure to connect for ever, so each server has its own, which is replaced to try again. */
type UserServers = Map<string, { cache: SessionCache; failedAt?: number }>;

export class Connections {
  /** The names of the servers of which each user has its own process. */
  readonly stdioServers = new Set<string>();
  /** Hears of a server's process that failed while no call was running. */
  onCrash?: (failure: Failure) => void;
  readonly #options: SessionCacheOptions;
  readonly #users: UserServers[] = [];
  /** The servers with a `start` block, and their ports. One that dies is not started again. */
  readonly #started: SessionCache;
  readonly #ports = new Map<string, Promise<string>>();
  /** The programs that several servers share through `same_as`. */
  #sharedStarts?: Promise<SharedStarts>;

  constructor(options: Pick<SessionCacheOptions, "host" | "trace">) {
    this.#options = { ...options, onCrash: (failure) => this.onCrash?.(failure) };
    this.#started = new SessionCache(this.#options);
  }

  /** Adds a user. The duration of each of its attempts to connect is recorded in `connecting`. */
  open(connecting: Histogram): Sessions {
    const { clock } = this.#options.host;
    const servers: UserServers = new Map();
    this.#users.push(servers);
    function onConnect(): () => void {
      const startedAt = clock.now();
      return () => connecting.record(clock.now() - startedAt);
    }
    const borrowStarts = (): Promise<SharedStarts> => this.#sharedStarts ??= openSharedStarts(this.#options);
    const connect: Sessions["get"] = async (spec, capabilities, signal, http) => {
      let server = servers.get(spec.name);
      if (!server || (server.failedAt !== undefined && clock.now() - server.failedAt >= RECONNECT_DELAY_MS)) {
        const replaced = server;
        server = { cache: new SessionCache({ ...this.#options, onConnect, borrowStarts }) };
        servers.set(spec.name, server);
        if (spec.transport === "stdio") this.stdioServers.add(spec.name);
        await replaced?.cache.close();
      }
      try {
        const hasOwnStart = spec.transport !== "stdio" && spec.start && spec.startedBy === undefined;
        const userSpec = hasOwnStart ? await this.#specForUser(spec, signal, http) : spec;
        return await server.cache.get(userSpec, capabilities, signal, http);
      } catch (error) {
        if (!http?.expectsRefusal) server.failedAt ??= clock.now();
        throw signal?.aborted ? error : new OcarinaError(failuresOf(error).map(explainOpenFileLimit));
      }
    };
    const get: Sessions["get"] = (spec, capabilities, signal, http) => {
      const server = servers.get(spec.name);
      const live = server?.failedAt === undefined ? server?.cache.getLive(spec, capabilities) : undefined;
      return live ?? connect(spec, capabilities, signal, http);
    };
    // A server with `start` is there for all users, so one of them can only end its own session with it.
    const end = async ({ name }: ServerSpec): Promise<void> => {
      const server = servers.get(name);
      servers.delete(name);
      await server?.cache.close();
    };
    return { get, end };
  }

  /** Connections for one run of an isolated test, with processes of their own. The test closes them. */
  isolated(): SessionCache {
    return new SessionCache(this.#options);
  }

  async close(): Promise<void> {
    await Promise.all(this.#users.flatMap((servers) => [...servers.values()].map(({ cache }) => cache.close())));
    await this.#started.close();
    await (await this.#sharedStarts)?.close();
  }

  async #start(spec: HttpSpec, signal?: AbortSignal): Promise<string> {
    const started = await withFreePort(spec);
    await this.#started.get(started, {}, signal);
    return new URL(started.url).port;
  }

  /** Returns the user's own spec, without `start` and with the port that the server was given. */
  async #specForUser(spec: HttpSpec, signal?: AbortSignal, http?: HttpOptions): Promise<HttpSpec> {
    // A program that refuses the handshake has no session to keep it running, and a shared one needs none.
    if (http?.expectsRefusal && !this.#ports.has(spec.name)) return { ...spec, startedBy: spec.name };
    if (!this.#ports.has(spec.name)) this.#ports.set(spec.name, this.#start(spec, signal));
    const port = await this.#ports.get(spec.name)!;
    return withPort({ ...spec, start: undefined }, port);
  }
}
