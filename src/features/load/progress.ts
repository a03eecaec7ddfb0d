/** What the live line says. */
import { plural } from "../../base/text.ts";
import type { Figures } from "./figures.ts";
import { Histogram } from "./histogram.ts";
import { type Profile, shareOf } from "./profile.ts";
import { rateText, timeText } from "./units.ts";

const RECENT_MS = 2000;

/** For a moment of the run: how much of it is done, and its figures. The rate and the latency are recent ones. */
export function progressOf(profile: Profile, figures: Figures, now: number): [number, number, string] {
  const elapsed = now - figures.startedAt, { slices, widthMs } = figures.timeline;
  if (elapsed < 0) return [elapsed + profile.warmupMs, profile.warmupMs, "warming up"];
  const sum = (of: typeof slices, key: "calls" | "errors"): number => of.reduce((all, each) => all + each[key], 0);
  const from = Math.floor(Math.max(0, elapsed - RECENT_MS) / widthMs), recent = slices.slice(from);
  const latency = recent.reduce((all, slice) => all.add(slice.latency.toJSON()), new Histogram());
  const text = [
    `${Math.floor(elapsed / 1000)}s`,
    plural(sum(slices, "calls"), "call"),
    rateText(1000 * sum(recent, "calls") / Math.max(1, elapsed - from * widthMs)),
    `p95 ${timeText(latency.percentile(95))}`,
    plural(sum(slices, "errors"), "error"),
  ].join("  ");
  return profile.iterations
    ? [figures.iterations, shareOf(profile.iterations, profile.shard), text]
    : [elapsed, profile.durationMs, text];
}
