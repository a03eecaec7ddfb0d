/**
 * Finds the servers that stopped answering for good. No threshold shows one: users that wait for it make no more calls,
 * so the calls from before outweigh their few errors.
 */
import { createFailure, EXIT, type Failure, noteOf } from "../../base/errors.ts";
import type { FailureCode } from "../../base/failure_codes.ts";
import { sum } from "../../base/sum.ts";
import { plural } from "../../base/text.ts";
import type { StepResult } from "../../engine/run.ts";
import type { Step } from "../../language/plan.ts";
import { serverName } from "../../mcp/protocol/messages.ts";
import type { Sessions } from "../../mcp/protocol/types.ts";
import { type Figures, timeText } from "./figures.ts";

/** A shorter silence at the end of a run may only be a pause. */
const MIN_SILENCE_MS = 1000;

/** While a server answers other users or other steps, one call without a reply may only have been lost. */
const MIN_CALLS_BESIDE_REPLIES = 2;

const NO_REPLY_CODES: readonly FailureCode[] = [
  "timeout",
  "unfinished",
  "unreachable",
  "not_started",
  "closed",
  "server_exited",
  "stream_broke",
];

/** With these, a gateway answers for a server that does not. */
const GATEWAY_STATUSES: readonly unknown[] = [502, 503, 504];

function isNoReply({ code, httpStatus }: Failure): boolean {
  return NO_REPLY_CODES.includes(code) || GATEWAY_STATUSES.includes(httpStatus);
}

/** `startedAt` is the end of the warm-up. It is set as the load begins. */
type Run = Pick<Figures, "startedAt">;

/** Calls that got no reply, while no later call got one either. `failure` is that of the last. */
type Silence = { from: number; to: number; calls: number; failure: Failure };

/** Follows the calls of one server, user or step. They are given in the order in which they end. */
class CallWatch {
  #silence?: Silence;
  #lastAnsweredStart = -Infinity;
  /** The longest wait so far, and the longest one after which a reply came. */
  #longestMs = 0;
  #longestRecoveredMs = 0;

  constructor(private readonly run: Run) {}

  answered(start: number, end: number): void {
    this.#lastAnsweredStart = Math.max(this.#lastAnsweredStart, start);
    if (this.#silence && start >= this.#silence.from) {
      this.#addWait(this.#silence.from, this.#silence.to);
      this.#silence = undefined;
    }
    this.#addWait(start, end);
    this.#longestRecoveredMs = this.#longestMs;
  }

  unanswered(start: number, end: number, failure: Failure): void {
    this.#addWait(start, end);
    // A later call was answered, so this one was only lost.
    if (start < this.#lastAnsweredStart) return;
    const { from = start, to = end, calls = 0 } = this.#silence ?? {};
    this.#silence = { from: Math.min(from, start), to: Math.max(to, end), calls: calls + 1, failure };
  }

  /** The silence at the end, if it has this many calls and is well beyond any wait that a reply has followed. */
  lastingSilence(minCalls: number): Silence | undefined {
    const silence = this.#silence;
    if (!silence || silence.calls < minCalls) return undefined;
    return silence.to - silence.from >= Math.max(MIN_SILENCE_MS, 2 * this.#longestRecoveredMs) ? silence : undefined;
  }

  /** The silence at the end, however short, if nothing listens at the server's address any more. */
  refusal(): Silence | undefined {
    return this.#silence?.failure.connectionRefused ? this.#silence : undefined;
  }

  /** A cold start in the warm-up does not excuse a later silence. */
  #addWait(start: number, end: number): void {
    if (start >= this.run.startedAt) this.#longestMs = Math.max(this.#longestMs, end - start);
  }
}

function watchOf<Key>(watches: Map<Key, CallWatch>, key: Key, run: Run): CallWatch {
  if (!watches.has(key)) watches.set(key, new CallWatch(run));
  return watches.get(key)!;
}

function stoppedFailure(subject: string, silences: readonly Silence[], startedAt: number): Failure {
  const { from, to, failure } = silences.reduce((first, each) => each.from < first.from ? each : first);
  const when = from > startedAt ? `${timeText(from - startedAt)} into the run` : "before the measured run";
  const calls = plural(sum(silences, (each) => each.calls), "call");
  const message = `${subject} stopped answering ${when}: ${calls} got no reply in the next ${timeText(to - from)}`;
  const notes = [...noteOf("last error", failure.message), ...failure.notes ?? []];
  return createFailure(EXIT.failed, message, { code: "stopped_answering", notes, at: failure.at });
}

/** The calls to one server: all together, and by the connections of each user. */
type ServerWatches = { all: CallWatch; byUser: Map<Sessions, CallWatch> };

/** Hears every call of a run, the warm-up's and the recovered ones too. */
export class Silences {
  readonly #servers = new Map<string, ServerWatches>();
  /** A step is watched from its first reply on. */
  readonly #steps = new Map<Step, CallWatch>();

  constructor(private readonly run: Run, private readonly stdioServers: ReadonlySet<string>) {}

  addReply(result: StepResult, sessions: Sessions): void {
    const { step, startedAt, durationMs } = result;
    const endedAt = startedAt + durationMs;
    for (const watch of this.#serverWatches(result, sessions)) watch.answered(startedAt, endedAt);
    watchOf(this.#steps, step, this.run).answered(startedAt, endedAt);
  }

  addFailure(result: StepResult, sessions: Sessions): void {
    const { step, startedAt, durationMs, recovered, failures: [failure] } = result;
    if (step.action.kind !== "call" || !isNoReply(failure)) return;
    const ofStep = this.#steps.get(step);
    // A step that never got a reply, and whose failure the rondo handles, may be meant to time out.
    if (!ofStep && recovered) return;
    const watches = [...this.#serverWatches(result, sessions), ofStep];
    for (const watch of watches) watch?.unanswered(startedAt, startedAt + durationMs, failure);
  }

  #serverWatches({ server }: StepResult, sessions: Sessions): CallWatch[] {
    if (!this.#servers.has(server!)) this.#servers.set(server!, { all: new CallWatch(this.run), byUser: new Map() });
    const { all, byUser } = this.#servers.get(server!)!;
    return [all, watchOf(byUser, sessions, this.run)];
  }

  /** A failure for each server that has stopped. If none has, one for each step that alone gets no replies. */
  failures(): Failure[] {
    const { startedAt } = this.run;
    const ofServers = [...this.#servers].flatMap(([name, { all, byUser }]) => {
      const server = serverName({ name });
      const silence = all.lastingSilence(1) ?? all.refusal();
      if (silence) return stoppedFailure(server, [silence], startedAt);
      // Over stdio a user has a process to itself, so the replies to the others say nothing of it.
      const minCalls = this.stdioServers.has(name) ? 1 : MIN_CALLS_BESIDE_REPLIES;
      const silences = [...byUser.values()].flatMap((watch) => watch.lastingSilence(minCalls) ?? []);
      if (silences.length === 0) return [];
      return stoppedFailure(
        `${server}, for ${silences.length} of ${plural(byUser.size, "user")},`,
        silences,
        startedAt,
      );
    });
    if (ofServers.length > 0) return ofServers;
    return [...this.#steps].flatMap(([{ name }, watch]) => {
      const silence = watch.lastingSilence(MIN_CALLS_BESIDE_REPLIES);
      return silence ? stoppedFailure(`the server, for the step "${name.text}",`, [silence], startedAt) : [];
    });
  }
}
