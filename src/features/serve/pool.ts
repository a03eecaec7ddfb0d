/** Downstream connections that are kept between calls. Each serves one call at a time, so callers never meet on one. */
import { type Host, withOwnSecrets } from "../../process/host.ts";
import { connect } from "../../mcp/client/connect.ts";
import { serverName } from "../../mcp/protocol/messages.ts";
import type { Capabilities, ConnectOptions, ServerSpec, Session, Sessions } from "../../mcp/protocol/types.ts";

/** How a pool connects. */
export interface PoolOptions {
  host: Host;
  /** Makes a `--trace` that masks with a host's redactor. */
  trace?(masking: Host): NonNullable<ConnectOptions["trace"]>;
}

interface Connection {
  /** The expanded server block, and what was declared to it. */
  key: string;
  session: Session;
  /** Knows the secrets of the block, and the tokens that it led to. */
  host: Host;
  /** Whose secrets are on the wire now. */
  user: { host: Host };
}

/** One call's connections. */
export interface Lease extends Sessions {
  /** Gives back those that `reusable` passes by their key, and closes the others. */
  release(reusable: (key: string) => boolean): Promise<unknown> | undefined;
}

/** Idle connections, the one used last at the end. */
export class Pool {
  readonly #idle: Connection[] = [];
  readonly #closing = new Set<Promise<void>>();

  /** A block may hold a caller's arguments, so there is no end to the keys: at most `mostIdle` connections are kept. */
  constructor(private readonly options: PoolOptions, private readonly mostIdle: number) {}

  /** Connections for one call, taken or made as it comes to need them. */
  lease(host: Host): Lease {
    const held = new Map<string, Connection>(), keys = new Map<ServerSpec, string>();
    return {
      get: async (spec, capabilities, signal) => {
        const key = keys.get(spec) ?? keys.set(spec, JSON.stringify([spec, capabilities])).get(spec)!;
        let connection = held.get(key);
        for (connection ??= this.#take(key, host); connection && !connection.session.alive;) {
          host.warn(`${serverName(spec)} has gone; it is replaced, without its earlier state`);
          held.delete(key);
          await connection.session.close();
          connection = this.#take(key, host);
        }
        held.set(key, connection ??= await this.#connect(key, spec, capabilities, host, signal));
        return connection.session;
      },
      release: (reusable) => {
        const ended = [...held.values()].flatMap((connection) => {
          connection.user.host = connection.host;
          if (!connection.session.alive || !reusable(connection.key)) return [this.#end(connection)];
          if (this.#idle.push(connection) > this.mostIdle) this.#end(this.#idle.shift()!);
          return [];
        });
        return ended.length > 0 ? Promise.all(ended) : undefined;
      },
    };
  }

  /** Ends every idle connection, and waits for those that are ending. */
  async close(): Promise<void> {
    for (const connection of this.#idle.splice(0)) this.#end(connection);
    await Promise.all(this.#closing);
  }

  #take(key: string, host: Host): Connection | undefined {
    const at = this.#idle.findLastIndex((each) => each.key === key);
    if (at < 0) return undefined;
    const [connection] = this.#idle.splice(at, 1);
    host.redactor.parents.push(connection.host.redactor);
    connection.user.host = host;
    return connection;
  }

  async #connect(
    key: string,
    spec: ServerSpec,
    capabilities: Capabilities,
    caller: Host,
    signal?: AbortSignal,
  ): Promise<Connection> {
    const host = withOwnSecrets(this.options.host);
    const user: Connection["user"] = { host: caller };
    caller.redactor.parents.push(host.redactor);
    const traceFor = this.options.trace;
    const trace: ConnectOptions["trace"] = traceFor && ((...frame) => traceFor(user.host)(...frame));
    return { key, host, user, session: await connect(spec, { host, capabilities, trace, signal }) };
  }

  #end({ session }: Connection): Promise<void> {
    const closing = session.close().then(() => void this.#closing.delete(closing));
    this.#closing.add(closing);
    return closing;
  }
}
