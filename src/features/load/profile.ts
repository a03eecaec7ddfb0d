/** The shape of a load: how many users, how fast, for how long, and one machine's share of it. */
import { formatDuration, MAX_TIMER_MS } from "../../base/duration.ts";
import { usageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { Shard } from "../../results/result.ts";

const MAX_USERS = 30_000;

/** The numbers are for all shards together. */
export interface Profile {
  /** By default each shard has one user, whose iterations overlap under `rate`. */
  users?: number;
  /** Iterations per second. By default, each user begins an iteration as soon as its last one ends. */
  rate?: number;
  /** How many iterations are measured. This overrides `durationMs`. */
  iterations?: number;
  /** For how long iterations are begun after the warm-up. */
  durationMs: number;
  warmupMs: number;
  /** The users or the rate rise evenly from zero over this time, counted from the start of the warm-up. */
  rampMs: number;
  /** How long running iterations may continue after the end. */
  graceMs?: number;
  /** Milliseconds since the epoch. */
  startAt?: number;
  shard: Shard;
}

/** How many of `total` items belong to a shard. Items are assigned round-robin. */
export function shareOf(total: number, { index, count }: Shard): number {
  return Math.max(0, Math.ceil((total - index + 1) / count));
}

/** Converts an index among one shard's items to an index among those of all shards. Both count from 0. */
export const globalIndex = (localIndex: number, { index, count }: Shard): number => localIndex * count + index - 1;

/** Of all shards' iterations, those from `first` to `end - 1` are measured. `dueAt` is in ms from the start. */
type Schedule = { first: number; end: number; dueAt(iteration: number): number };

export function scheduleOf(rate: number, { rampMs, warmupMs, durationMs, iterations }: Profile): Schedule {
  function countDueBefore(ms: number): number {
    const msAtFullRate = ms < rampMs ? ms * ms / (2 * rampMs) : ms - rampMs / 2;
    // Without the tolerance, 0.1 per second for 30 seconds would be rounded up to 4.
    return Math.max(0, Math.ceil(rate * msAtFullRate / 1000 - 1e-7));
  }
  function dueAt(iteration: number): number {
    const msAtFullRate = 1000 * iteration / rate;
    return msAtFullRate < rampMs / 2 ? Math.sqrt(2 * msAtFullRate * rampMs) : msAtFullRate + rampMs / 2;
  }
  const first = countDueBefore(warmupMs);
  return { first, end: iterations ? first + iterations : countDueBefore(warmupMs + durationMs), dueAt };
}

/** The index of this shard's first measured iteration, among the measured iterations of all shards. */
export function firstMeasuredIteration(profile: Profile): number {
  const warmupCount = profile.rate ? scheduleOf(profile.rate, profile).first : 0;
  return globalIndex(shareOf(warmupCount, profile.shard), profile.shard) - warmupCount;
}

/** Returns a remark if some rows were never used. `shards` must be all those of the run. */
export function rowRemarks(rows: number, shards: readonly { first: number; iterations: number }[]): string[] {
  const used = new Set<number>();
  for (const { first, iterations } of shards) {
    for (let index = 0; index < Math.min(iterations, rows); index++) used.add((first + index * shards.length) % rows);
  }
  return used.size < rows ? [`${used.size} of ${plural(rows, "row")} used; each iteration takes one`] : [];
}

export function validateProfile(profile: Profile): void {
  const { users, rate, iterations, rampMs, warmupMs, durationMs, shard: { count } } = profile;
  if (users && users / count > MAX_USERS) {
    throw usageError(`--vus ${users} is more than the ${MAX_USERS} that one process takes`, { hint: "use --shard" });
  }
  if (users && users < count) {
    throw usageError(`${plural(users, "user")} cannot be shared by ${count} shards`, { hint: "--vus is their sum" });
  }
  if (!iterations && durationMs === 0) throw usageError("--duration must be above 0");
  if (!iterations && rampMs > warmupMs + durationMs) {
    throw usageError(`--ramp is longer than the run, which takes ${formatDuration(warmupMs + durationMs)}`);
  }
  const schedule = rate ? scheduleOf(rate, profile) : undefined;
  const planned = schedule ? schedule.end - schedule.first : iterations ?? Infinity;
  if (planned === 0) throw usageError("at this --rate no iteration is due within --duration");
  if (planned < count) throw usageError(`${plural(planned, "iteration")} cannot be shared by ${count} shards`);
  const totalMs = schedule ? schedule.dueAt(schedule.end - 1) : warmupMs + durationMs;
  if (totalMs > MAX_TIMER_MS - 60_000) throw usageError("a run cannot be longer than 24 days");
}
