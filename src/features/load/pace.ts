/** Decides when iterations begin: back to back for each user, or on a schedule. */
import type { Clock } from "../../base/clock.ts";
import type { Figures } from "./figures.ts";
import { globalIndex, type Profile, scheduleOf, shareOf } from "./profile.ts";
import type { User } from "./user.ts";

/** An iteration that has not begun this long after the last one was due is dropped. */
const CATCH_UP_MS = 1000;

/** A timer fires up to a millisecond late. Iterations may begin this much early, or that would count as latency. */
const EARLY_START_MS = 1.5;

/** `origin` is when the ramp and the warm-up begin. */
type Pace = { profile: Profile; users: User[]; figures: Figures; clock: Clock; origin: number; signal: AbortSignal };

/** The iterations of a run. After `allBegun` resolves, no more will begin. */
type Running = { allBegun: Promise<unknown>; allEnded: Promise<unknown> };

/** Each user begins an iteration as soon as its last one has ended. */
export function backToBack({ profile, users, clock, origin, signal }: Pace): Running {
  const { shard, iterations, rampMs } = profile;
  const warmupEnd = origin + profile.warmupMs;
  const end = iterations ? Infinity : warmupEnd + profile.durationMs;
  const maxIterations = iterations ? shareOf(iterations, shard) : Infinity;
  const finished = new AbortController();
  const stopWaiting = AbortSignal.any([signal, finished.signal]);
  const begun = { warmup: 0, measured: 0 };
  const allEnded = Promise.all(users.map(async (user, index) => {
    const delayMs = rampMs * globalIndex(index, shard) / (profile.users ?? shard.count);
    if (delayMs > 0) await clock.sleep(delayMs, stopWaiting);
    for (let now = clock.now(); now < end && begun.measured < maxIterations && !signal.aborted; now = clock.now()) {
      const isMeasured = now >= warmupEnd;
      const iteration = isMeasured ? begun.measured++ : begun.warmup++;
      await user.iterate(globalIndex(iteration, shard), isMeasured);
    }
    finished.abort();
  }));
  // A run with a number of iterations needs no deadline, because each call has its own timeout.
  return { allBegun: iterations ? allEnded : clock.sleep(end - clock.now(), stopWaiting), allEnded };
}

/** Iterations are due at a fixed rate. One that finds no user free waits, and its wait counts as latency. */
export function onSchedule({ profile, users, figures, clock, origin, signal }: Pace, rate: number): Running {
  const { shard } = profile;
  const { first, end, dueAt } = scheduleOf(rate, profile);
  const endsAt = origin + Math.max(dueAt(end - 1), profile.iterations ? 0 : profile.warmupMs + profile.durationMs);
  const freeUsers = [...users];
  const running = new Set<Promise<void>>();
  const finished = new AbortController();
  let tooLate = false;
  let wake = (): void => {};
  clock.sleep(endsAt + CATCH_UP_MS - clock.now(), AbortSignal.any([signal, finished.signal])).then(() => {
    tooLate = true;
    wake();
  });
  async function beginIterations(): Promise<void> {
    const count = shareOf(end, shard);
    let lastWaitEndedAt = 0;
    let next = 0;
    for (; next < count; next++) {
      const iteration = globalIndex(next, shard);
      const due = origin + dueAt(iteration);
      const isMeasured = iteration >= first;
      while (due - clock.now() > EARLY_START_MS && !signal.aborted) await clock.sleep(due - clock.now() - 1, signal);
      if (freeUsers.length === 0 && !tooLate) {
        const { promise, resolve } = Promise.withResolvers<void>();
        wake = resolve;
        await promise;
        lastWaitEndedAt = clock.now();
      }
      if (tooLate || signal.aborted) break;
      if (isMeasured && lastWaitEndedAt > due) figures.queued++;
      const user = freeUsers.shift()!;
      const number = isMeasured ? iteration - first : iteration;
      const ended: Promise<void> = user.iterate(number, isMeasured, due).then(() => {
        running.delete(ended);
        freeUsers.push(user);
        wake();
      });
      running.add(ended);
    }
    if (!signal.aborted) figures.dropped = count - Math.max(next, shareOf(first, shard));
    finished.abort();
    // The rate is measured over the whole duration, which ends a little after the last iteration is due.
    if (endsAt > clock.now()) await clock.sleep(endsAt - clock.now(), signal);
  }
  const allBegun = beginIterations();
  return { allBegun, allEnded: allBegun.then(() => Promise.all(running)) };
}
