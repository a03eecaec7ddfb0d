import { parseDuration } from "../../base/duration.ts";
import { usageError } from "../../base/errors.ts";
import { type Profile, validateProfile } from "../../features/load/profile.ts";
import type { Args, Flag } from "./args.ts";
import { shardOf } from "./shard.ts";

/** All shards of a run must be given the same values for these. */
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
const MAX_RATE = 1e7;
const MAX_START_DELAY_MS = 24 * 3_600_000;

function parseRate(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, count, amount, unit = "s"] = /^(\d+(?:\.\d+)?)(?:\/(\d*)(ms|s|m|h))?$/.exec(text.trim()) ?? [];
  const rate = 1000 * Number(count) / parseDuration(`${amount || 1}${unit}`);
  if (rate > 0 && rate <= MAX_RATE) return rate;
  const hint = "like 100/s, 30/m or 1/5s";
  throw usageError(`--rate takes a number of iterations above 0, up to ${MAX_RATE}/s, not "${text}"`, { hint });
}

function parseStartTime(text: string | undefined, now: number): number | undefined {
  if (text === undefined) return undefined;
  const isUnixTime = /^\d{10}(\.\d+)?$/.test(text);
  const hasZone = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/i.test(text);
  const time = isUnixTime ? Number(text) * 1000 : Date.parse(text);
  if (!(isUnixTime || hasZone) || Number.isNaN(time)) {
    const hint = `like ${new Date(now + 60_000).toISOString().slice(0, 19)}Z, or $(($(date +%s) + 60))`;
    throw usageError(`--start-at takes a date and time with its zone, or Unix seconds, not "${text}"`, { hint });
  }
  if (time - now > MAX_START_DELAY_MS) throw usageError(`--start-at ${text} is more than a day away`);
  return time;
}

export function profileOf(args: Args, now: number): Profile {
  const profile = {
    users: args.integer("vus"),
    rate: parseRate(args.get("rate")),
    // As in Go Ocarina, 0 means the same as no --iterations.
    iterations: args.integer("iterations", 0) || undefined,
    durationMs: args.duration("duration") ?? DEFAULT_DURATION_MS,
    warmupMs: args.duration("warmup") ?? 0,
    rampMs: args.duration("ramp") ?? 0,
    graceMs: args.duration("grace"),
    startAt: parseStartTime(args.get("start-at"), now),
    shard: shardOf(args) ?? { index: 1, count: 1 },
  };
  validateProfile(profile);
  return profile;
}
