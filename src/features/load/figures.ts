/** All that a load run measures. Its size does not depend on how long the run is. */
import type { Failure } from "../../base/errors.ts";
import { Histogram } from "./histogram.ts";
import { Timeline } from "./timeline.ts";

/** A server may make up a new error code for each call. */
const MOST_CAUSES = 20;

/** A step of the rondo or of a motif. Its name keeps its templates, so all rows and loop items count as one step. */
export type StepLabel = {
  name: string;
  tool?: string;
  file: string;
  line: number;
  /** Whether it is a call or an `assert`. */
  checks: boolean;
};

/** What became of one step's runs. */
export interface StepFigures {
  label: StepLabel;
  /** Runs that were not skipped, and those of them that were calls. */
  runs: number;
  calls: number;
  errors: number;
  /** Failures that were rescued or ignored. They are no errors. */
  recovered: number;
  latency: Histogram;
  causes: Map<string, { count: number; example?: Failure }>;
}

/** The counts of a run, which add up over its shards. */
export const COUNTS = ["users", "iterations", "dropped", "queued", "warmupErrors"] as const;

/**
 * A run's figures. Of its `iterations`, `queued` ones were due while no user was free; `dropped` ones never started.
 */
export interface Figures extends Record<typeof COUNTS[number], number> {
  /** The time that counts, which begins after connecting and warming up. */
  startedAt: number;
  durationMs: number;
  /** The share of one core that we used. */
  cpu: number;
  /** By how much our own timers were late, as a median. Replies wait as long to be read. */
  lagMs: number;
  steps: StepFigures[];
  iteration: Histogram;
  connecting: Histogram;
  timeline: Timeline;
}

/** Figures with nothing counted. */
export function noFigures(labels: readonly StepLabel[]): Figures {
  return {
    ...{
      startedAt: 0,
      durationMs: 0,
      cpu: 0,
      lagMs: 0,
      users: 0,
      iterations: 0,
      dropped: 0,
      queued: 0,
      warmupErrors: 0,
    },
    steps: labels.map((label) => (
      { label, runs: 0, calls: 0, errors: 0, recovered: 0, latency: new Histogram(), causes: new Map() }
    )),
    ...{ iteration: new Histogram(), connecting: new Histogram(), timeline: new Timeline() },
  };
}

/** Counts errors of a step. The first example of each cause is kept. */
export function countErrors(step: StepFigures, cause: string, count: number, example?: Failure): void {
  const key = step.causes.has(cause) || step.causes.size < MOST_CAUSES ? cause : "other";
  const known = step.causes.get(key) ?? step.causes.set(key, { count: 0 }).get(key)!;
  known.count += count;
  known.example ??= example;
  step.errors += count;
}

/** Some steps taken together. */
export interface Totals {
  calls: number;
  errors: number;
  /** Errors for each hundred calls, or runs where the steps are no calls. Undefined where nothing ran. */
  errorPercent?: number;
  rps: number;
  latency: Histogram;
  causes: Map<string, number>;
}

/** Adds steps up, by default all of them. */
export function totalsOf({ steps: all, durationMs }: Figures, steps: readonly StepFigures[] = all): Totals {
  const sum = (key: "runs" | "calls" | "errors"): number => steps.reduce((total, step) => total + step[key], 0);
  const [calls, errors, base] = [sum("calls"), sum("errors"), sum("calls") || sum("runs")];
  const [latency, causes] = [new Histogram(), new Map<string, number>()];
  for (const step of steps) {
    latency.add(step.latency.toJSON());
    for (const [cause, { count }] of step.causes) causes.set(cause, (causes.get(cause) ?? 0) + count);
  }
  const errorPercent = base > 0 ? Math.min(100, 100 * errors / base) : undefined;
  return { calls, errors, errorPercent, rps: durationMs > 0 ? 1000 * calls / durationMs : 0, latency, causes };
}
