/** Each user's own connections, to servers that are started once where they have a URL. */
import { failuresOf, OcarinaError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { SessionCache, type SessionCacheOptions } from "../../mcp/client/session_cache.ts";
import { withFreePort } from "../../mcp/transport/transport.ts";
import {
  type Capabilities,
  FREE_PORT,
  type HttpSpec,
  type ServerSpec,
  type Session,
  type Sessions,
} from "../../mcp/protocol/types.ts";
import type { Histogram } from "./histogram.ts";
import { blameOpenFiles } from "./open_files.ts";

/** For this long after it could not connect, a user's calls to that server fail without another try. */
const RECONNECT_MS = 250;

/** The servers with a `start` block. All users share one of each, and one that dies stays dead. */
class StartedServers {
  readonly #specs = new Map<string, Promise<HttpSpec>>();

  constructor(readonly owner: SessionCache) {}

  async #start(given: HttpSpec, signal?: AbortSignal): Promise<HttpSpec> {
    const spec = await withFreePort(given);
    await this.owner.get(spec, {}, signal);
    return spec;
  }

  /** The block by which a user reaches the server: its own, at the port that the server was given. */
  async reach(spec: HttpSpec, signal?: AbortSignal): Promise<HttpSpec> {
    if (!this.#specs.has(spec.name)) this.#specs.set(spec.name, this.#start(spec, signal));
    const { port } = new URL((await this.#specs.get(spec.name)!).url);
    const mark = JSON.stringify(FREE_PORT).slice(1, -1);
    return JSON.parse(JSON.stringify({ ...spec, start: undefined }).replaceAll(mark, port));
  }
}

/** A cache for each server, since a cache never tries again where it once could not connect. */
class UserSessions implements Sessions {
  readonly #servers = new Map<string, { cache: SessionCache; failedAt?: number }>();

  constructor(readonly options: SessionCacheOptions, readonly started: StartedServers) {}

  async get(spec: ServerSpec, capabilities: Capabilities, signal?: AbortSignal): Promise<Session> {
    const { clock } = this.options.host;
    let server = this.#servers.get(spec.name);
    if (!server || (server.failedAt !== undefined && clock.now() - server.failedAt >= RECONNECT_MS)) {
      const replaced = server;
      this.#servers.set(spec.name, server = { cache: new SessionCache(this.options) });
      await replaced?.cache.close();
    }
    try {
      const own = spec.transport !== "stdio" && spec.start ? await this.started.reach(spec, signal) : spec;
      return await server.cache.get(own, capabilities, signal);
    } catch (error) {
      server.failedAt ??= clock.now();
      throw signal?.aborted ? error : new OcarinaError(failuresOf(error).map(blameOpenFiles));
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#servers.values()].map(({ cache }) => cache.close()));
  }
}

/** Where users get their connections. */
export interface Connections {
  /** Those of one more user. Each attempt to connect is timed into `connecting`. */
  open(connecting: Histogram): Sessions;
  close(): Promise<void>;
}

/** Connections to real servers. */
export function realConnections(host: Host, trace: SessionCacheOptions["trace"]): Connections {
  const started = new StartedServers(new SessionCache({ host, trace }));
  const users: UserSessions[] = [];
  return {
    open(connecting: Histogram): Sessions {
      const onConnect = (): () => void => {
        const began = host.clock.now();
        return () => connecting.record(host.clock.now() - began);
      };
      return users[users.push(new UserSessions({ host, trace, onConnect }, started)) - 1];
    },
    async close(): Promise<void> {
      await Promise.all(users.map((user) => user.close()));
      await started.owner.close();
    },
  };
}
