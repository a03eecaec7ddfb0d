/** The shape of a load: how many users, how fast, how long, and one machine's share of it. */
import type { Shard } from "../../results/result.ts";

/** A load, for all shards together. */
export interface Profile {
  /** Without it there is one user on each shard, whose iterations overlap under `rate`. */
  users?: number;
  /** Iterations a second. Without it, each user begins an iteration as soon as its last one ends. */
  rate?: number;
  /** How many iterations count. It goes over `durationMs`. */
  iterations?: number;
  /** How long iterations that count are begun. The warm-up comes before it. */
  durationMs: number;
  warmupMs: number;
  /** From the very start, the time in which the users or the rate rise evenly from nothing. */
  rampMs: number;
  /** How long running iterations may go on after the end. */
  graceMs?: number;
  /** Milliseconds since the epoch. */
  startAt?: number;
  shard: Shard;
}

/** How many of the numbers from 0 up to `total` are a shard's. They are dealt out in turn. */
export function shareOf(total: number, { index, count }: Shard): number {
  return Math.max(0, Math.ceil((total - index + 1) / count));
}

/** The number, among all shards', of a shard's own `nth`. Both count from 0. */
export function dealt(nth: number, { index, count }: Shard): number {
  return nth * count + index - 1;
}

/** When the iterations of all shards are due, in milliseconds from the start. */
export interface Schedule {
  /** The number of the first iteration after the warm-up, and of the first that is not made. */
  first: number;
  end: number;
  dueAt(iteration: number): number;
}

/** The schedule for a rate. */
export function scheduleOf(rate: number, { rampMs, warmupMs, durationMs, iterations }: Profile): Schedule {
  const dueBy = (ms: number): number => rate * (ms < rampMs ? ms * ms / (2 * rampMs) : ms - rampMs / 2) / 1000;
  // The tolerance keeps 0.1 a second for 30 seconds at 3, where floating point gives a little more.
  const dueBefore = (ms: number): number => Math.max(0, Math.ceil(dueBy(ms) - 1e-7));
  const first = dueBefore(warmupMs);
  return {
    first,
    end: iterations ? first + iterations : dueBefore(warmupMs + durationMs),
    dueAt(iteration: number): number {
      const unramped = 1000 * iteration / rate;
      return unramped < rampMs / 2 ? Math.sqrt(2 * unramped * rampMs) : unramped + rampMs / 2;
    },
  };
}
