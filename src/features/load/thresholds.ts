/** `--threshold`: reading one, and holding it against the figures. */
import { parseDuration } from "../../base/duration.ts";
import { failuresOf, usageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { type Figures, type StepLabel, totalsOf } from "./figures.ts";
import { percentText, rateText, timeText } from "./units.ts";

/** The STEP that stands for whole iterations, unless a step has that name. */
export const ITERATION = "iteration";

const METRICS = ["p50", "p90", "p95", "p99", "max", "error_rate", "dropped", "rps"];
const FORMS = "like 'p95<500ms', 'error_rate<1%', 'dropped<1%', 'rps>100' or 'STEP:p99<1s'";

/** One threshold. Its `limit` is milliseconds, a percentage or calls a second. */
export interface Threshold {
  text: string;
  metric: "latency" | "error_rate" | "dropped" | "rps";
  percentile: number;
  limit: number;
  orEqual: boolean;
  /** The positions of the steps that it is about, each of which must hold it. Without any, it is about all calls. */
  steps?: number[] | typeof ITERATION;
}

function limitOf(metric: Threshold["metric"], text: string): number {
  if (metric === "latency") return parseDuration(text);
  const [pattern, what] = metric === "rps"
    ? [/^\d+(\.\d+)?$/, "a number of calls a second, like 100"]
    : [/^(0|(\d?\d(\.\d+)?|100) ?%)$/, "a percentage up to 100, like 1%"];
  if (!pattern.test(text)) throw usageError(`${metric} takes ${what}`);
  return parseFloat(text);
}

function stepsOf(name: string, metric: Threshold["metric"], labels: readonly StepLabel[]): Threshold["steps"] {
  if (metric === "dropped") throw usageError("whole iterations are dropped, so it takes no step");
  for (const field of ["name", "tool"] as const) {
    const found = labels.flatMap((label, index) => label.checks && label[field] === name ? [index] : []);
    if (found.length > 0) return found;
  }
  if (name === ITERATION && metric === "latency") return ITERATION;
  if (name === ITERATION) throw usageError(`${ITERATION} takes a percentile or max`);
  const names = new Set(labels.flatMap((label) => label.checks ? [label.name, label.tool ?? label.name] : []));
  throw usageError(`no call, assert or tool is named "${name}"`, { hint: didYouMean(name, names, "names") });
}

function read(text: string, labels: readonly StepLabel[]): Threshold {
  const [, step, spelt, sign, equal, value] = /^(?:([^]+):)?\s*([\w.]+)\s*([<>])(=?)\s*([^<>:]+)$/.exec(text) ?? [];
  if (!spelt) throw usageError("it is not a metric, < or >, and a limit", { hint: `quote it for the shell, ${FORMS}` });
  const name = spelt.toLowerCase();
  const percentile = name === "max" ? 100 : Number(/^p([1-9]\d?(?:\.\d+)?)$/.exec(name)?.[1]);
  if (!percentile && !METRICS.includes(name)) {
    throw usageError(`there is no metric "${spelt}"`, { hint: didYouMean(name, METRICS, "metrics") });
  }
  const metric = percentile ? "latency" : name as Threshold["metric"];
  const wanted = metric === "rps" ? ">" : "<";
  if (sign !== wanted) throw usageError(`${name} takes ${wanted} or ${wanted}=, which says what passes`);
  const limit = limitOf(metric, value.trim());
  if (limit === 0 && sign === "<" && !equal) {
    throw usageError("nothing is below 0", { hint: metric === "latency" ? undefined : `write ${name}<=0%` });
  }
  const steps = step === undefined ? undefined : stepsOf(step.trim(), metric, labels);
  return { text, metric, percentile, limit, orEqual: equal !== "", steps };
}

/** Reads a threshold for a rondo with these steps. */
export function parseThreshold(text: string, labels: readonly StepLabel[]): Threshold {
  try {
    return read(text.trim(), labels);
  } catch (error) {
    const [{ message, hint }] = failuresOf(error);
    throw usageError(`--threshold "${text}": ${message}`, { hint });
  }
}

function valuesOf({ metric, percentile, steps }: Threshold, figures: Figures): (number | undefined)[] {
  if (steps === ITERATION) return [figures.iteration.percentile(percentile)];
  const due = figures.iterations + figures.dropped;
  if (metric === "dropped") return [due > 0 ? 100 * figures.dropped / due : undefined];
  return (steps?.map((index) => totalsOf(figures, [figures.steps[index]])) ?? [totalsOf(figures)]).map((totals) => {
    if (metric === "rps") return totals.calls > 0 ? totals.rps : undefined;
    return metric === "latency" ? totals.latency.percentile(percentile) : totals.errorPercent;
  });
}

/** A threshold, whether it held, and its worst value, which is missing where there were no samples. */
export interface Judged extends Threshold {
  holds: boolean;
  value?: number;
  shown: string;
}

/** Holds a threshold against the figures. With no samples it does not hold. */
export function judge(threshold: Threshold, figures: Figures): Judged {
  const { metric, limit, orEqual } = threshold;
  const values = valuesOf(threshold, figures);
  if (values.includes(undefined)) return { ...threshold, holds: false, shown: "no samples" };
  const value = (metric === "rps" ? Math.min : Math.max)(...values as number[]);
  const holds = value === limit ? orEqual : (metric === "rps" ? value > limit : value < limit);
  const show = metric === "latency" ? timeText : metric === "rps" ? rateText : percentText;
  return { ...threshold, holds, value, shown: show(value) };
}
