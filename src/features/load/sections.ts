/** A load run's tables and charts. */
import { plural } from "../../base/text.ts";
import type { Section, Series } from "../../results/result.ts";
import { type Figures, type StepFigures, totalsOf } from "./figures.ts";
import type { Histogram } from "./histogram.ts";
import { ITERATION } from "./thresholds.ts";
import { type Slice, Timeline } from "./timeline.ts";
import { percentText, rateText, timeText } from "./units.ts";

/** The percentiles that reports show. */
export const PERCENTILES = { p50: 50, p90: 90, p95: 95, p99: 99, max: 100 };

/** With fewer calls in a slice of time, its figures are noise. */
const CALLS_PER_SLICE = 20;
const FEWEST_SLICES = 20;
const MOST_BARS = 16;
/** The upper bounds of the bars within each power of ten, from fine to coarse. */
const BOUNDS = [[1, 1.1, 1.2, 1.35, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9], [1, 1.5, 2, 3, 5, 7], [1, 2, 5]];

const times = (latency: Histogram): string[] =>
  Object.values(PERCENTILES).map((percent) => timeText(latency.percentile(percent)));

function nameOf({ label }: StepFigures, steps: readonly StepFigures[]): string {
  const twins = steps.filter((other) => other.label.name === label.name).length > 1;
  return twins ? `${label.name} (${label.file}:${label.line})` : label.name;
}

function latencyTable(figures: Figures, steps: readonly StepFigures[]): Section {
  const row = (name: string, some?: StepFigures[]): string[] => {
    const { calls, rps, errors, latency } = totalsOf(figures, some);
    return [name, `${calls}`, rateText(rps), `${errors}`, ...times(latency)];
  };
  const { iteration, connecting, durationMs, users, cpu } = figures;
  const iterationRate = rateText(durationMs > 0 ? 1000 * iteration.total / durationMs : 0);
  return {
    kind: "table",
    title: `${plural(users, "user")} for ${timeText(durationMs)}, on ${percentText(100 * cpu)} of a core`,
    columns: ["", "count", "rate", "errors", ...Object.keys(PERCENTILES)],
    rows: [
      ...steps.filter(({ calls }) => calls > 0).map((step) => row(nameOf(step, steps), [step])),
      row("all calls"),
      [ITERATION, `${iteration.total}`, iterationRate, "-", ...times(iteration)],
      ["connecting", `${connecting.total}`, "-", "-", ...times(connecting)],
    ],
  };
}

function errorTable(steps: readonly StepFigures[]): Section[] {
  const rows = steps.flatMap((step) =>
    [...step.causes].map((
      [cause, { count }],
    ) => [nameOf(step, steps), cause, `${count}`, percentText(100 * count / step.runs)])
  ).sort((a, b) => Number(b[2]) - Number(a[2]));
  const columns = ["step", "cause", "errors", "of its runs"];
  return rows.length > 0 ? [{ kind: "table", title: "Errors by cause", columns, rows }] : [];
}

function overTime({ timeline: fine, durationMs }: Figures, calls: number, errors: number): Section[] {
  const timeline = new Timeline().add(fine.toJSON());
  timeline.at(durationMs);
  const count = (): number => timeline.slices.length;
  while (count() > FEWEST_SLICES && calls / count() < CALLS_PER_SLICE) timeline.widen();
  const { slices, widthMs } = timeline;
  const series = (name: string, value: (slice: Slice, ms: number) => number | undefined): Series => ({
    name,
    points: slices.flatMap((slice, index): Series["points"] => {
      const ms = Math.min(widthMs, durationMs - index * widthMs), y = value(slice, ms);
      return y === undefined ? [] : [[(index * widthMs + Math.max(0, ms)) / 1000, y]];
    }),
  });
  // The last slice may be too short to have a rate.
  const rate = (key: "calls" | "errors"): Series =>
    series(key, (slice, ms) => ms < widthMs / 2 ? undefined : 1000 * slice[key] / ms);
  const latency = [50, 95, 99].map((percent) => series(`p${percent}`, (slice) => slice.latency.percentile(percent)));
  const rates = [rate("calls"), ...errors > 0 ? [rate("errors")] : []];
  return durationMs < 2 * widthMs ? [] : [
    { kind: "lines", title: "Latency over time", xLabel: "second", yLabel: "ms", series: latency },
    { kind: "lines", title: "Throughput over time", xLabel: "second", yLabel: "per second", series: rates },
  ];
}

function distribution(latency: Histogram): Section[] {
  const { us, counts } = latency.toJSON();
  if (us.length === 0) return [];
  const choices = BOUNDS.map((factors) => {
    const all = Array.from({ length: 14 }, (_, power) => factors.map((each) => Math.round(each * 10 ** power))).flat();
    const [least, most] = [us[0], us.at(-1)!].map((value) => all.find((bound) => bound >= value)!);
    return [...new Set(all)].filter((bound) => bound >= least && bound <= most);
  });
  const bounds = choices.find(({ length }) => length <= MOST_BARS) ?? choices.at(-1)!;
  const points = bounds.map((bound, at): [number, number] => [
    bound / 1000,
    us.reduce((sum, value, index) => sum + (value <= bound && value > (bounds[at - 1] ?? -1) ? counts[index] : 0), 0),
  ]);
  const series = [{ name: "all calls", points }];
  return [{ kind: "bars", title: "Latency distribution", xLabel: "up to ms", yLabel: "calls", series }];
}

/** The charts, then the errors and the table of `steps`, which a terminal so keeps in view. */
export function sectionsOf(figures: Figures, steps: readonly StepFigures[]): Section[] {
  const { calls, errors, latency } = totalsOf(figures);
  return [
    ...overTime(figures, calls, errors),
    ...distribution(latency),
    ...errorTable(steps),
    latencyTable(figures, steps),
  ];
}
