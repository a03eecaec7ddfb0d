/** One session for each server of a run. */
import { connect } from "./connect.ts";
import { serverName } from "../protocol/messages.ts";
import type {
  Capabilities,
  ConnectOptions,
  HttpOptions,
  ServerSpec,
  Session,
  Sessions,
  SubscriptionRecord,
} from "../protocol/types.ts";
import { type Failure, runError } from "../../base/errors.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { hasSharedStart } from "../transport/transport.ts";
import type { SharedStarts } from "./shared_starts.ts";

export interface SessionCacheOptions
  extends Pick<ConnectOptions, "host" | "trace" | "onLog" | "onCrash" | "pollsForReplies"> {
  /** Keeps each crash between calls, or after the last, for `takeCrashes`, in place of a warning. */
  keepsCrashes?: boolean;
  /** Gives the shared `start` programs, where they are not this cache's own to stop. */
  borrowStarts?(): Promise<SharedStarts>;
  /** Called as connecting begins. What it returns is called when that ends, either way. */
  onConnect?(spec: ServerSpec): () => void;
}

interface CachedSession {
  spec: ServerSpec;
  connecting: Promise<Session>;
  session?: Session;
  lastUse: number;
  /** The step that began to connect expected a refusal. */
  expectsRefusal: boolean;
}

/** A server's spec may differ by data row, so one name can start any number of processes. */
const MAX_PROCESSES_PER_SERVER = 32;

export const hasProcess = (spec: ServerSpec): boolean => spec.transport === "stdio" || spec.start !== undefined;

const closeEntry = ({ connecting }: CachedSession): Promise<void> =>
  connecting.then((session) => session.close(), () => {});

export async function openSharedStarts(options: ConnectOptions): Promise<SharedStarts> {
  const { SharedStarts } = await import("./shared_starts.ts");
  return new SharedStarts(options);
}

/** Connects at first use, replaces a session that died, and remembers a server that could not be reached. */
export class SessionCache implements Sessions {
  readonly #entries = new Map<string, CachedSession>();
  /** The keys of a spec, one for each set of capabilities. Making one for every call would be slow. */
  readonly #specKeys = new WeakMap<ServerSpec, string[]>();
  readonly #closing = new AbortController();
  /** By server name, the entries that may have a process. */
  readonly #started = new Map<string, CachedSession[]>();
  readonly #crashes: Failure[] = [];
  /** By the key of an entry, which they outlast. */
  readonly #subscribed = new Map<string, SubscriptionRecord>();
  #uses = 0;
  #ownStarts?: Promise<SharedStarts>;

  constructor(private readonly options: SessionCacheOptions) {}

  /** A spec must not change once it was given. Without `signal`, connecting ends only with its timeout or `close`. */
  get(spec: ServerSpec, capabilities: Capabilities, signal?: AbortSignal, http?: HttpOptions): Promise<Session> {
    const live = this.getLive(spec, capabilities);
    if (live) return live;
    const key = this.#keyOf(spec, capabilities);
    const cached = this.#entries.get(key);
    if (cached) cached.lastUse = ++this.#uses;
    const expectsRefusal = http?.expectsRefusal === true;
    if (cached && !cached.session) {
      return unlessAborted(cached.connecting, signal).catch((error) => {
        // A refusal that is expected must be seen anew, and says nothing to a step that may log in.
        const isStale = (expectsRefusal || cached.expectsRefusal) && !signal?.aborted;
        if (isStale && this.#entries.get(key) === cached) this.#entries.delete(key);
        // The entry is gone where the caller that began to connect gave up. This caller then begins anew.
        if (this.#entries.get(key) === cached || signal?.aborted || this.#closing.signal.aborted) throw error;
        return this.get(spec, capabilities, signal, http);
      });
    }
    const subscribed: SubscriptionRecord = this.#subscribed.get(key) ?? new Map();
    this.#subscribed.set(key, subscribed);
    const connecting = this.#connect(spec, { capabilities, signal, http, subscribed }, cached?.session).then(
      async (session) => {
        entry.session = session;
        if (hasProcess(spec)) await this.#evictOldest(spec.name, entry);
        return session;
      },
      (error) => {
        if (signal?.aborted) this.#entries.delete(key);
        throw error;
      },
    );
    const entry: CachedSession = { spec, connecting, lastUse: ++this.#uses, expectsRefusal };
    this.#entries.set(key, entry);
    return connecting;
  }

  /** What `get` would give, if the session is connected and alive. */
  getLive(spec: ServerSpec, capabilities: Capabilities): Promise<Session> | undefined {
    const cached = this.#entries.get(this.#keyOf(spec, capabilities));
    if (!cached?.session?.alive) return undefined;
    cached.lastUse = ++this.#uses;
    return cached.connecting;
  }

  async end(spec: ServerSpec, capabilities: Capabilities): Promise<void> {
    const ownKey = this.#keyOf(spec, capabilities);
    const starts = hasSharedStart(spec) ? await this.#ownStarts : undefined;
    const ended = [...this.#entries].filter(([key, entry]) => key === ownKey || starts?.isShared(spec, entry.spec));
    for (const [key] of ended) {
      this.#entries.delete(key);
      for (const subscription of this.#subscribed.get(key)!.values()) subscription.endedByRestart = true;
    }
    await Promise.all(ended.map(([, entry]) => closeEntry(entry)));
    await starts?.stop(spec);
  }

  async forget(session: Session): Promise<void> {
    for (const [key, entry] of this.#entries) if (entry.session === session) this.#entries.delete(key);
    await session.close();
  }

  takeCrashes(): Failure[] | undefined {
    return this.#crashes.length > 0 ? this.#crashes.splice(0) : undefined;
  }

  /** Ends every session, also one that is still connecting. Never throws. */
  async close(): Promise<void> {
    const entries = [...this.#entries.values()];
    this.#entries.clear();
    this.#closing.abort(runError("the run has ended", { code: "closed" }));
    await Promise.all(entries.map(closeEntry));
    await (await this.#ownStarts)?.close();
  }

  #keyOf(spec: ServerSpec, { elicitation, sampling }: Capabilities): string {
    const keys = this.#specKeys.get(spec) ?? [];
    if (keys.length === 0) this.#specKeys.set(spec, keys);
    const variant = (elicitation ? 1 : 0) + (sampling ? 2 : 0);
    keys[variant] ??= variant + JSON.stringify(spec);
    return keys[variant];
  }

  /** Ends the process that was used longest ago, where a server now has too many. */
  async #evictOldest(name: string, entry: CachedSession): Promise<void> {
    const live = [...this.#started.get(name) ?? [], entry].filter(({ session }) => session!.alive);
    this.#started.set(name, live);
    if (live.length > MAX_PROCESSES_PER_SERVER) await live.sort((a, b) => a.lastUse - b.lastUse)[0].session!.close();
  }

  #connectOptions(): ConnectOptions {
    const { host, trace, onLog, onCrash, keepsCrashes, pollsForReplies } = this.options;
    const keep = (failure: Failure): void => void this.#crashes.push(failure);
    return {
      host,
      trace,
      onLog,
      pollsForReplies,
      ...keepsCrashes ? { onCrash: keep, onFailedShutdown: keep } : { onCrash },
    };
  }

  #sharedStarts(): Promise<SharedStarts> {
    if (this.options.borrowStarts) return this.options.borrowStarts();
    this.#ownStarts ??= openSharedStarts(this.#connectOptions());
    return this.#ownStarts;
  }

  async #connect(spec: ServerSpec, given: Omit<ConnectOptions, "host">, dead?: Session): Promise<Session> {
    const { host, onConnect } = this.options;
    const { signal } = given;
    if (dead) {
      const again = hasProcess(spec) ? "starting it" : "connecting";
      host.warn(`${serverName(spec)} has gone; ${again} again, without its earlier state`);
      await dead.close();
    }
    const combined = signal ? AbortSignal.any([signal, this.#closing.signal]) : this.#closing.signal;
    const sharedStarts = hasSharedStart(spec) ? await this.#sharedStarts() : undefined;
    const onConnected = onConnect?.(spec);
    return await connect(spec, { ...this.#connectOptions(), ...given, sharedStarts, signal: combined }).finally(
      onConnected,
    );
  }
}
