/** One server that `--share-servers` may hand from file to file. */
import { type Failure, failuresOf } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { SessionCache } from "../../mcp/client/session_cache.ts";
import { pingMethod } from "../../mcp/protocol/messages.ts";
import type { Capabilities, HttpOptions, ServerSpec, Session, Sessions } from "../../mcp/protocol/types.ts";
import { FREE_PORT } from "../../mcp/protocol/types.ts";
import { reportCrash, warnOfCrash } from "../../mcp/transport/crash.ts";
import type { JobOptions, ServerUser } from "./job_run.ts";

/** How long a server has to show that it is fit for the next file. */
const PING_MS = 5000;

/**
 * A process with its session, or a `start` program with the sessions of all who share it through `same_as`. One file
 * uses it at a time. What the server logs goes to the file that used it last, also once that has ended.
 */
export class SharedServer implements Sessions {
  /** While it runs, nothing else can listen on its port. */
  readonly hasFixedPort: boolean;
  /** Once set, it is stopped at the end of the file. */
  isUnfit = false;
  readonly #cache: SessionCache;
  readonly #sessions = new Set<Session>();
  readonly #crashes: Failure[] = [];
  readonly #users: ServerUser[];

  constructor(spec: ServerSpec, user: ServerUser, private readonly options: JobOptions) {
    this.hasFixedPort = spec.transport !== "stdio" && !spec.url.includes(FREE_PORT);
    this.#users = [user];
    this.#cache = options.openSessions({
      keepsCrashes: true,
      onLog: (...line) => this.user.onLog?.(...line),
      trace: user.trace && ((...frame) => this.user.trace?.(...frame)),
    });
  }

  get user(): ServerUser {
    return this.#users.at(-1)!;
  }

  get isAlive(): boolean {
    return this.#sessions.size > 0 && [...this.#sessions].every((session) => session.alive);
  }

  handTo(user: ServerUser): void {
    this.#users.push(user);
  }

  async get(spec: ServerSpec, capabilities: Capabilities, signal?: AbortSignal, http?: HttpOptions): Promise<Session> {
    try {
      const session = await this.#cache.get(spec, capabilities, signal, http);
      this.#sessions.add(session);
      return session;
    } catch (error) {
      // The cache remembers the failure, and the next file must have a try of its own.
      if (!http?.expectsRefusal) this.isUnfit = true;
      throw error;
    }
  }

  async end(spec: ServerSpec, capabilities: Capabilities): Promise<void> {
    await this.#cache.end(spec, capabilities);
    this.#sessions.clear();
  }

  async forget(session: Session): Promise<void> {
    if (this.#sessions.has(session)) await this.#cache.forget(session);
  }

  /** A crash may be the late effect of any file that used the server, so it is a failure if it would be in one of them. */
  takeCrashes(): Failure[] {
    const crashes = [...this.#crashes.splice(0), ...this.#cache.takeCrashes() ?? []];
    if (crashes.length === 0) return crashes;
    if (!this.#users.some(({ job }) => job.plan.version === 2)) {
      for (const crash of crashes) warnOfCrash(crash, this.options.host);
      return [];
    }
    if (this.#users.length === 1) return crashes;
    const text = `${plural(this.#users.length, "file")}, from ${this.#users[0].job.name} to ${this.user.job.name}`;
    return crashes.map((crash) => ({ ...crash, notes: [{ label: "shared by", text }, ...crash.notes ?? []] }));
  }

  /** Says whether the next file can have it. */
  async prepareForReuse(): Promise<boolean> {
    for (const session of this.#sessions) {
      if (this.isUnfit || !session.prepareForReuse() || !await this.#answers(session)) return false;
    }
    return this.isAlive;
  }

  /** Never throws. */
  close(): Promise<void> {
    return this.#cache.close();
  }

  /** The reply also shows that all which the server sent for this file has arrived. */
  async #answers(session: Session): Promise<boolean> {
    const { host } = this.options;
    const method = pingMethod(session.discovery.protocolVersion);
    try {
      await session.request(method, undefined, {
        timeoutMs: PING_MS,
        signal: host.signal,
        http: { expectsRefusal: true },
      });
      await session.settle();
      return true;
    } catch (error) {
      if (!host.signal.aborted) this.#reportSilence(session, failuresOf(error)[0]);
      return false;
    }
  }

  #reportSilence(session: Session, { message, httpReply }: Failure): void {
    const { host } = this.options;
    const exit = session.log.end?.exit;
    if (exit) {
      // The session takes this exit for the failure of our request, which no step shows.
      const ended = { name: session.spec.name, exit, stderr: session.stderrTail(), wasClosing: false };
      reportCrash(ended, { host, onCrash: (crash) => this.#crashes.push(crash) });
    } else if (!httpReply) {
      host.warn(`a server of ${this.user.job.name} is not kept for the next file: ${message}`);
    }
  }
}
