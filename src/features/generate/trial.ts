/** Tries steps on a server through the engine, so that one that passes here passes in `play`. */
import { type Failure, failuresOf, OcarinaError } from "../../base/errors.ts";
import { type Json, type JsonObject, objectOrEmpty } from "../../base/json.ts";
import { callDirectly, namedTarget } from "../../engine/direct_call.ts";
import type { Target } from "../../language/calls/table.ts";
import { constantTemplate } from "../../language/expr/template.ts";
import type { SessionCache } from "../../mcp/client/session_cache.ts";
import { looksLikeError } from "../../mcp/protocol/error_body.ts";
import { pingMethod } from "../../mcp/protocol/messages.ts";
import type { ServerSpec, Session } from "../../mcp/protocol/types.ts";
import { abortFailure, type Host } from "../../process/host.ts";

/** A short `timeoutMs` is meant to keep slow steps out, and not to declare a busy server dead. */
const MIN_PROBE_MS = 5000;

/** A step for the first rondo. Each trial adds an output, or else a `problem`, which makes the step a comment. */
export interface Candidate {
  step: JsonObject;
  outputs: string[];
  outputSchema?: Json;
  problem?: string;
  /** Its only problem is that it may change something, so it becomes a skipped test that its author can turn on. */
  isUnsafe?: boolean;
  /** Its output read as an error, though the server did not mark it as one. */
  hasErrorBody?: boolean;
}

export interface TrialOptions {
  host: Host;
  spec: ServerSpec;
  timeoutMs: number;
  /** Is called once for each connection. */
  openSessions(): SessionCache;
  onProgress(done: number, total: number): void;
}

/** Such as `the tool "search"`. */
export function subjectOf({ step }: Candidate): string {
  const [kind, name] = Object.entries(step)[0];
  return `the ${kind} "${name}"`;
}

function targetOf({ tool, prompt, resource, args }: JsonObject): Target {
  if (typeof resource === "string") return { kind: "resource", name: constantTemplate(resource) };
  const entries = Object.entries(objectOrEmpty(args)) as [string, Json][];
  return typeof tool === "string" ? namedTarget("tool", tool, entries) : namedTarget("prompt", String(prompt), entries);
}

/**
 * The trials on one server. A step that blocks or ends the server must not count against the steps after it, so those
 * get a new connection. Whoever makes a `Trial` closes it.
 */
export class Trial {
  /** Why the trials ended early: the server could not be reached again. */
  lostServer?: Failure;
  #sessions: SessionCache;
  /** Some servers ignore a ping. Their silence after a step means nothing. */
  #answersProbes?: boolean;
  /** The step after which we last needed a new connection. */
  #culprit?: Candidate;
  /** The last step on this connection. */
  #previous?: Candidate;

  constructor(private readonly options: TrialOptions) {
    this.#sessions = options.openSessions();
  }

  session(): Promise<Session> {
    return this.#sessions.get(this.options.spec, {}, this.options.host.signal);
  }

  close(): Promise<void> {
    return this.#sessions.close();
  }

  /** Plays each step that has no problem so far, under `--safe`. */
  async tryEach(candidates: readonly Candidate[]): Promise<void> {
    const remaining = candidates.filter(({ problem }) => problem === undefined);
    for (const [index, candidate] of remaining.entries()) {
      this.#answersProbes ??= await this.#learnProbes();
      const session = await this.#sessionUnlessLost();
      if (session) await this.#try(candidate, session);
      else if (candidate.outputs.length === 0) candidate.problem = "Not called: the server was gone by then.";
      const { signal } = this.options.host;
      if (signal.aborted) throw new OcarinaError([abortFailure(signal)]);
      this.options.onProgress(index + 1, remaining.length);
    }
  }

  async #sessionUnlessLost(): Promise<Session | undefined> {
    if (this.lostServer) return undefined;
    try {
      return await this.session();
    } catch (error) {
      const [cause] = failuresOf(error);
      const since = this.#culprit ? ` since ${subjectOf(this.#culprit)}` : "";
      this.lostServer = { ...cause, message: `the server is gone${since}: ${cause.message}` };
    }
  }

  async #try(candidate: Candidate, session: Session): Promise<void> {
    const { host, spec, timeoutMs } = this.options;
    const options = { host, spec, timeoutMs, sessions: this.#sessions, safe: true, version: 2 as const };
    const { failures: [failure], output = "" } = await callDirectly(targetOf(candidate.step), options);
    const previous = this.#previous;
    if (failure?.code === "server_exited" && previous) return await this.#tryAlone(candidate, previous);
    this.#previous = candidate;
    candidate.outputs.push(output);
    if (failure) {
      const reason = failure.code === "tool_error" && output ? output : failure.message;
      candidate.problem = `Did not pass as written: ${reason}`;
    } else if (looksLikeError(output)) {
      candidate.problem = `Its output looks like an error: ${output}`;
      candidate.hasErrorBody = true;
    }

    // A call that timed out may hold a lock that later calls need, even while the server answers a ping.
    const isSound = failure?.code !== "timeout" && (this.#answersProbes ? await this.#probe(session) : session.alive);
    if (isSound) return;
    candidate.problem ??= "The server stopped answering after it.";
    this.#culprit = candidate;
    await this.#disconnect();
  }

  /** A server may die a moment after its reply. If this step passes on a new connection, the one before it is to blame. */
  async #tryAlone(candidate: Candidate, previous: Candidate): Promise<void> {
    this.#culprit = candidate;
    await this.#disconnect();
    const session = await this.#sessionUnlessLost();
    if (session) await this.#try(candidate, session);
    else candidate.problem = "The server stopped answering at it.";
    if (!candidate.problem) previous.problem ??= "The server exited soon after it.";
  }

  async #learnProbes(): Promise<boolean> {
    if (await this.#probe(await this.session())) return true;
    // The probe itself may have blocked or ended the server.
    await this.#disconnect();
    return false;
  }

  /** Whether the server answers at all. An error is an answer too. */
  #probe(session: Session): Promise<boolean> {
    const { host: { signal }, timeoutMs } = this.options;
    const method = pingMethod(session.discovery.protocolVersion);
    const reply = session.request(method, undefined, { signal, timeoutMs: Math.max(timeoutMs, MIN_PROBE_MS) });
    return reply.then(() => true, () => false);
  }

  async #disconnect(): Promise<void> {
    await this.close();
    this.#previous = undefined;
    this.#sessions = this.options.openSessions();
  }
}
