/** A shard's raw figures, as its JSON report holds them under `measured`. */
import { usageError } from "../../base/errors.ts";
import { firstViolation, list, number, object, type Schema, text } from "../../schema/report_schema.ts";
import type { RunResult } from "../../results/result.ts";
import { COUNTS, type StepLabel } from "./figures.ts";
import type { HistogramJson } from "./histogram.ts";
import type { InputMark } from "./input_marks.ts";
import type { Measured } from "./run.ts";
import type { Threshold } from "./thresholds.ts";
import type { TimelineJson } from "./timeline.ts";

/** What a shard was given: how many `rows`, the number of its `first` iteration that counts, and its flags' `marks`. */
export type ShardInputs = { rows: number; first: number; marks: InputMark[] };

/** What `merge` needs of a shard, beside the failures in its cases. */
export type ShardFigures = Record<typeof COUNTS[number], number> & ShardInputs & {
  cpu: number;
  lagMs: number;
  remarks: string[];
  thresholds: string[];
  iteration: HistogramJson;
  connecting: HistogramJson;
  timeline: TimelineJson;
  steps: {
    label: StepLabel;
    runs: number;
    calls: number;
    recovered: number;
    latency: HistogramJson;
    causes: { cause: string; count: number }[];
  }[];
};

/** For the report. */
export function shardFigures(
  { figures, remarks }: Measured,
  thresholds: readonly Threshold[],
  inputs: ShardInputs,
): ShardFigures {
  const { startedAt: _start, durationMs: _duration, steps, iteration, connecting, timeline, ...counts } = figures;
  return {
    ...{ ...counts, ...inputs, remarks, thresholds: thresholds.map(({ text }) => text) },
    ...{ iteration: iteration.toJSON(), connecting: connecting.toJSON(), timeline: timeline.toJSON() },
    steps: steps.map(({ label, runs, calls, recovered, latency, causes }) => ({
      ...{ label, runs, calls, recovered, latency: latency.toJSON() },
      causes: [...causes].map(([cause, { count }]) => ({ cause, count })),
    })),
  };
}

const count: Schema = { type: "integer", minimum: 0, maximum: 1e13 };
const histogram = object({ max_us: count, us: list(count), counts: list(count) });
const label = object({ name: text, file: text, line: count, checks: { type: "boolean" } });

const SCHEMA = object({
  ...Object.fromEntries(COUNTS.map((name) => [name, count])),
  ...{ cpu: number, lagMs: number, remarks: list(text), thresholds: list(text) },
  ...{ rows: { ...count, maximum: 1e9 }, first: count, marks: list(object({ flag: text, mark: count })) },
  ...{ iteration: histogram, connecting: histogram },
  timeline: object({ width_ms: count, slices: list(object({ calls: count, errors: count, latency: histogram })) }),
  steps: list(object({
    ...{ label: { ...label, additionalProperties: text }, runs: count, calls: count, recovered: count },
    ...{ latency: histogram, causes: list(object({ cause: text, count })) },
  })),
});

function isSound({ max_us, us, counts }: HistogramJson): boolean {
  return us.length === counts.length && us.every((bucket) => bucket <= max_us * 1.06 + 5);
}

function problemOf({ json }: RunResult, steps?: number): string | undefined {
  const problem = firstViolation(SCHEMA, json?.measured, "measured");
  if (problem) return problem;
  const own = json!.measured as ShardFigures;
  const timed = [...own.steps, ...own.timeline.slices].map(({ latency }) => latency);
  if (![own.iteration, own.connecting, ...timed].every(isSound)) return "a histogram is not whole";
  if (own.steps.length !== (steps ?? own.steps.length)) return "it has other steps than the first shard";
  const sum = (counts: number[]): number => counts.reduce((a, b) => a + b, 0);
  const errors = sum(own.steps.flatMap(({ causes }) => causes.map(({ count }) => count)));
  const agree = sum(own.steps.map(({ calls }) => calls)) === json!.calls && errors === json!.errors;
  return agree ? undefined : "its steps and its totals disagree";
}

/** Reads them back. `steps` is how many steps another shard has. */
export function readShardFigures(run: RunResult, steps?: number): ShardFigures {
  const problem = problemOf(run, steps);
  if (problem) throw usageError(`the report of shard ${run.shard?.index}/${run.shard?.count} is damaged: ${problem}`);
  return run.json!.measured as ShardFigures;
}
