/** When iterations begin: one after another for each user, or on a schedule. */
import type { Clock } from "../../base/clock.ts";
import type { Figures } from "./figures.ts";
import { dealt, type Profile, scheduleOf, shareOf } from "./profile.ts";
import type { User } from "./user.ts";

/** An iteration that has not begun this long after the last one was due is dropped. */
const CATCH_UP_MS = 1000;

/** A timer wakes up to a millisecond late. Iterations begin this much early, or that would count as latency. */
const EARLY_MS = 1.5;

/** A run that is about to begin. */
export interface Pace {
  profile: Profile;
  users: readonly User[];
  figures: Figures;
  clock: Clock;
  /** When the ramp and the warm-up begin. */
  origin: number;
  /** Aborts where the run is stopped. */
  signal: AbortSignal;
}

/** A run that has begun. */
export interface Running {
  /** No more iterations will begin. */
  over: Promise<unknown>;
  /** All have ended. */
  done: Promise<unknown>;
}

/** Each user begins an iteration as soon as its last one has ended. */
export function backToBack({ profile, users, clock, origin, signal }: Pace): Running {
  const { shard, iterations, warmupMs, durationMs, rampMs } = profile;
  const [warm, end] = [origin + warmupMs, iterations ? Infinity : origin + warmupMs + durationMs];
  const share = iterations ? shareOf(iterations, shard) : Infinity;
  const dealtOut = new AbortController(), waiting = AbortSignal.any([signal, dealtOut.signal]);
  let [warming, counted] = [0, 0];
  const done = Promise.all(users.map(async (user, nth) => {
    const delay = rampMs * dealt(nth, shard) / (profile.users ?? shard.count);
    if (delay > 0) await clock.sleep(delay, waiting);
    for (let now = clock.now(); now < end && counted < share && !signal.aborted; now = clock.now()) {
      await user.iterate(dealt(now < warm ? warming++ : counted++, shard), now >= warm);
    }
    dealtOut.abort();
  }));
  // A number of iterations has no deadline: each call has its own timeout.
  return { over: iterations ? done : clock.sleep(end - clock.now(), waiting), done };
}

/** Iterations are due at a rate. One that finds no user free waits for one, and its wait counts as latency. */
export function onSchedule({ profile, users, figures, clock, origin, signal }: Pace, rate: number): Running {
  const { shard } = profile, { first, end, dueAt } = scheduleOf(rate, profile);
  const [warming, share] = [shareOf(first, shard), shareOf(end, shard)];
  const endsAt = origin + Math.max(dueAt(end - 1), profile.iterations ? 0 : profile.warmupMs + profile.durationMs);
  const [free, running, dealtOut] = [[...users], new Set<Promise<void>>(), new AbortController()];
  let [next, tooLate, busyUntil, wake] = [0, false, 0, (): void => {}];
  clock.sleep(endsAt + CATCH_UP_MS - clock.now(), AbortSignal.any([signal, dealtOut.signal])).then(() => {
    tooLate = true;
    wake();
  });
  async function deal(): Promise<void> {
    for (; next < share; next++) {
      const iteration = dealt(next, shard), due = origin + dueAt(iteration), counts = iteration >= first;
      while (due - clock.now() > EARLY_MS && !signal.aborted) await clock.sleep(due - clock.now() - 1, signal);
      if (free.length === 0 && !tooLate) {
        await new Promise<void>((resolve) => wake = resolve);
        busyUntil = clock.now();
      }
      if (tooLate || signal.aborted) break;
      if (counts && busyUntil > due) figures.queued++;
      const user = free.shift()!;
      const ended: Promise<void> = user.iterate(counts ? iteration - first : iteration, counts, due).then(() => {
        running.delete(ended);
        free.push(user);
        wake();
      });
      running.add(ended);
    }
    if (!signal.aborted) figures.dropped = share - Math.max(next, warming);
    dealtOut.abort();
    // The rate is one over the whole duration, which is longer than from the first iteration to the last.
    if (endsAt > clock.now()) await clock.sleep(endsAt - clock.now(), signal);
  }
  const over = deal();
  return { over, done: over.then(() => Promise.all(running)) };
}
