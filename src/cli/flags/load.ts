/** The flags that shape a load. */
import { formatDuration, LONGEST_MS, parseDuration } from "../../base/duration.ts";
import { usageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { type Profile, scheduleOf } from "../../features/load/profile.ts";
import type { Args } from "./args.ts";
import type { Flag } from "../command.ts";
import { shardOf } from "./shard.ts";

/** The flags. All shards of a run must be given the same. */
export const PROFILE_FLAGS: Flag[] = [
  { name: "vus", value: "N", help: "Virtual users, each with its own connections (1)" },
  { name: "duration", value: "DURATION", help: "How long to measure (10s)" },
  { name: "iterations", value: "N", help: "Play the rondo this often in all, in place of --duration" },
  { name: "rate", value: "N/s", help: "Begin iterations on a schedule, and time them from when they were due" },
  { name: "ramp", value: "DURATION", help: "Raise the users or the rate evenly over this time" },
  { name: "warmup", value: "DURATION", help: "Run for this time before measuring" },
  { name: "grace", value: "DURATION", help: "How long iterations may run past the end (3s, or twice the slowest)" },
  { name: "start-at", value: "TIME", help: "Connect, then wait until this RFC 3339 time or Unix second" },
];

const DEFAULT_DURATION_MS = 10_000;
const MOST_USERS = 30_000;
const MOST_RATE = 1e7;
const LONGEST_WAIT_MS = 24 * 3_600_000;

function rateOf(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, count, amount, unit = "s"] = /^(\d+(?:\.\d+)?)(?:\/(\d*)(ms|s|m|h))?$/.exec(text.trim()) ?? [];
  const rate = 1000 * Number(count) / parseDuration(`${amount || 1}${unit}`);
  if (rate > 0 && rate <= MOST_RATE) return rate;
  throw usageError(`--rate takes a number of iterations above 0, up to ${MOST_RATE}/s, not "${text}"`, {
    hint: "like 100/s, 30/m or 1/5s",
  });
}

function startOf(text: string | undefined, now: number): number | undefined {
  if (text === undefined) return undefined;
  const zoned = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/i.test(text);
  const time = /^\d{10}(\.\d+)?$/.test(text) ? Number(text) * 1000 : zoned ? Date.parse(text) : NaN;
  if (Number.isNaN(time)) {
    throw usageError(`--start-at takes a date and time with its zone, or Unix seconds, not "${text}"`, {
      hint: `like ${new Date(now + 60_000).toISOString().slice(0, 19)}Z, or $(($(date +%s) + 60))`,
    });
  }
  if (time - now > LONGEST_WAIT_MS) throw usageError(`--start-at ${text} is more than a day away`);
  return time;
}

function assertSound(profile: Profile): void {
  const { users, rate, iterations, rampMs, warmupMs, durationMs, shard: { count } } = profile;
  if (users && users / count > MOST_USERS) {
    throw usageError(`--vus ${users} is more than the ${MOST_USERS} that one process takes`, { hint: "use --shard" });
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
  if ((schedule?.dueAt(schedule.end - 1) ?? warmupMs + durationMs) > LONGEST_MS - 60_000) {
    throw usageError("a run cannot be longer than 24 days");
  }
}

/** The load that a command line asks for. */
export function profileOf(args: Args, now: number): Profile {
  const profile = {
    users: args.integer("vus"),
    rate: rateOf(args.get("rate")),
    // To Go Ocarina, 0 iterations means that none were named.
    iterations: args.integer("iterations", 0) || undefined,
    durationMs: args.duration("duration") ?? DEFAULT_DURATION_MS,
    warmupMs: args.duration("warmup") ?? 0,
    rampMs: args.duration("ramp") ?? 0,
    graceMs: args.duration("grace"),
    startAt: startOf(args.get("start-at"), now),
    shard: shardOf(args) ?? { index: 1, count: 1 },
  };
  assertSound(profile);
  return profile;
}
