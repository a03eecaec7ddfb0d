/** One session for each server of a run. */
import { connect } from "./connect.ts";
import { serverName } from "../protocol/messages.ts";
import type { Capabilities, ConnectOptions, ServerSpec, Session, Sessions } from "../protocol/types.ts";
import { unlessAborted } from "../../base/waiting.ts";

/** How a cache connects. */
export interface SessionCacheOptions extends Pick<ConnectOptions, "host" | "trace"> {
  /** Called as connecting begins. What it returns is called when that ends, either way. */
  onConnect?(spec: ServerSpec): () => void;
}

interface Entry {
  connecting: Promise<Session>;
  session?: Session;
  lastUse: number;
}

/** A block may differ by data row. Of the processes that were started for one server's name, so many are kept. */
const MOST_PROCESSES = 32;

const hasProcess = (spec: ServerSpec): boolean => spec.transport === "stdio" || spec.start !== undefined;

/** Connects at first use, replaces a session that died, and remembers a server that could not be reached. */
export class SessionCache implements Sessions {
  readonly #entries = new Map<string, Entry>();
  readonly #keys = new WeakMap<ServerSpec, string[]>();
  readonly #closing = new AbortController();
  /** By server name, the entries that may have a process. */
  readonly #started = new Map<string, Entry[]>();
  #uses = 0;

  constructor(private readonly options: SessionCacheOptions) {}

  /** A spec must not change once it was given. Without `signal`, connecting ends only with its timeout or `close`. */
  get(spec: ServerSpec, capabilities: Capabilities, signal?: AbortSignal): Promise<Session> {
    let keys = this.#keys.get(spec);
    if (!keys) this.#keys.set(spec, keys = []);
    const declared = (capabilities.elicitation ? 1 : 0) + (capabilities.sampling ? 2 : 0);
    const key = keys[declared] ??= declared + JSON.stringify(spec);
    const known = this.#entries.get(key);
    if (known) known.lastUse = ++this.#uses;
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
      lastUse: ++this.#uses,
      connecting: this.#connect(spec, capabilities, signal, known?.session).then(
        (session) => {
          entry.session = session;
          return hasProcess(spec) ? this.#makeRoom(spec.name, entry).then(() => session) : session;
        },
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

  /** Ends the process that was used longest ago, where an entry is one too many. */
  async #makeRoom(name: string, entry: Entry): Promise<void> {
    const live = [...this.#started.get(name) ?? [], entry].filter(({ session }) => session!.alive);
    this.#started.set(name, live);
    if (live.length > MOST_PROCESSES) await live.sort((a, b) => a.lastUse - b.lastUse)[0].session!.close();
  }

  async #connect(spec: ServerSpec, capabilities: Capabilities, signal?: AbortSignal, dead?: Session): Promise<Session> {
    const { host, trace, onConnect } = this.options;
    if (dead) {
      const again = hasProcess(spec) ? "starting it" : "connecting";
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
