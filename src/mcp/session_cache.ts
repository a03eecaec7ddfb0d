/** One session for each server of a run. */
import { connect } from "./connect.ts";
import { serverName } from "./messages.ts";
import type { Capabilities, ConnectOptions, ServerSpec, Session, Sessions } from "./types.ts";
import { unlessAborted } from "./waiting.ts";

/** How a cache connects. */
export interface SessionCacheOptions extends Pick<ConnectOptions, "host" | "trace"> {
  /** Called as connecting begins. What it returns is called when that ends, either way. */
  onConnect?(spec: ServerSpec): () => void;
}

interface Entry {
  connecting: Promise<Session>;
  session?: Session;
}

/** Connects at first use, replaces a session that died, and remembers a server that could not be reached. */
export class SessionCache implements Sessions {
  readonly #entries = new Map<string, Entry>();
  readonly #keys = new WeakMap<ServerSpec, string[]>();
  readonly #closing = new AbortController();

  constructor(private readonly options: SessionCacheOptions) {}

  /** A spec must not change once it was given. Without `signal`, connecting ends only with its timeout or `close`. */
  get(spec: ServerSpec, capabilities: Capabilities, signal?: AbortSignal): Promise<Session> {
    let keys = this.#keys.get(spec);
    if (!keys) this.#keys.set(spec, keys = []);
    const declared = (capabilities.elicitation ? 1 : 0) + (capabilities.sampling ? 2 : 0);
    const key = keys[declared] ??= declared + JSON.stringify(spec);
    const known = this.#entries.get(key);
    if (known?.session?.alive) return known.connecting;
    if (known && !known.session) {
      // Where whoever began it gave up, the entry is gone, and this caller begins anew.
      return unlessAborted(known.connecting, signal).catch((error) =>
        this.#entries.get(key) === known || signal?.aborted || this.#closing.signal.aborted
          ? Promise.reject(error)
          : this.get(spec, capabilities, signal)
      );
    }
    const entry: Entry = {
      connecting: this.#connect(spec, capabilities, signal, known?.session).then(
        (session) => entry.session = session,
        (error) => {
          if (signal?.aborted) this.#entries.delete(key);
          throw error;
        },
      ),
    };
    this.#entries.set(key, entry);
    return entry.connecting;
  }

  /** Ends every session, also one that is still connecting. Never throws. */
  async close(): Promise<void> {
    const entries = [...this.#entries.values()];
    this.#entries.clear();
    this.#closing.abort();
    await Promise.all(entries.map(({ connecting }) => connecting.then((session) => session.close(), () => {})));
  }

  async #connect(spec: ServerSpec, capabilities: Capabilities, signal?: AbortSignal, dead?: Session): Promise<Session> {
    const { host, trace, onConnect } = this.options;
    if (dead) {
      const again = spec.transport === "stdio" || spec.start ? "starting it" : "connecting";
      host.warn(`${serverName(spec)} has gone; ${again} again, without its earlier state`);
      await dead.close();
    }
    const connected = onConnect?.(spec);
    try {
      const either = signal ? AbortSignal.any([signal, this.#closing.signal]) : this.#closing.signal;
      return await connect(spec, { host, trace, capabilities, signal: either });
    } finally {
      connected?.();
    }
  }
}
