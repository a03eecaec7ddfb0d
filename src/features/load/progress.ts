import { sum } from "../../base/sum.ts";
import { plural } from "../../base/text.ts";
import type { Figures } from "./figures.ts";
import { Histogram } from "./histogram.ts";
import { type Profile, shareOf } from "./profile.ts";
import { rateText, timeText } from "./units.ts";

/** The live line shows the rate and the latency over this much of the recent past. */
const WINDOW_MS = 2000;

export type Progress = [done: number, total: number, text: string];

export function progressOf(profile: Profile, figures: Figures, now: number): Progress {
  const elapsedMs = now - figures.startedAt;
  if (elapsedMs < 0) return [elapsedMs + profile.warmupMs, profile.warmupMs, "warming up"];
  const { slices, widthMs } = figures.timeline;
  const firstRecent = Math.floor(Math.max(0, elapsedMs - WINDOW_MS) / widthMs);
  const recent = slices.slice(firstRecent);
  const latency = recent.reduce((total, slice) => total.add(slice.latency.toJSON()), new Histogram());
  const text = [
    `${Math.floor(elapsedMs / 1000)}s`,
    plural(sum(slices, ({ calls }) => calls), "call"),
    rateText(1000 * sum(recent, ({ calls }) => calls) / Math.max(1, elapsedMs - firstRecent * widthMs)),
    `p95 ${timeText(latency.percentile(95))}`,
    plural(sum(slices, ({ errors }) => errors), "error"),
  ].join("  ");
  if (profile.iterations) return [figures.iterations, shareOf(profile.iterations, profile.shard), text];
  return [elapsedMs, profile.durationMs, text];
}
