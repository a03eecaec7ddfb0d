/** Parses a `--threshold` and evaluates it against the figures. */
import { parseDuration } from "../../base/duration.ts";
import { failuresOf, usageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { type Figures, percentText, rateText, type StepLabel, timeText, totalsOf } from "./figures.ts";

/** As a threshold's STEP, this means whole iterations, unless a step has that name. */
export const ITERATION = "iteration";

const METRIC_NAMES = ["p50", "p90", "p95", "p99", "max", "error_rate", "dropped", "rps"];
const FORMATTERS = { latency: timeText, error_rate: percentText, dropped: percentText, rps: rateText };
const SYNTAX = /^(?:([^]+):)?\s*([\w.]+)\s*([<>])(=?)\s*([^<>:]+)$/;
const HINT = "quote it for the shell, like 'p95<500ms', 'error_rate<1%', 'dropped<1%', 'rps>100' or 'STEP:p99<1s'";

type Metric = keyof typeof FORMATTERS;

export interface Threshold {
  text: string;
  metric: Metric;
  percentile: number;
  /** In milliseconds, percent or calls per second. */
  limit: number;
  orEqual: boolean;
  /** The indexes of the steps that must each meet it. If absent, it applies to all calls together. */
  steps?: number[] | typeof ITERATION;
}

function parseLimit(metric: Metric, text: string): number {
  if (metric === "latency") return parseDuration(text);
  if (metric === "rps") {
    if (!/^\d+(\.\d+)?$/.test(text)) throw usageError("rps takes a number of calls a second, like 100");
  } else if (!/^(0|(\d?\d(\.\d+)?|100) ?%)$/.test(text)) {
    throw usageError(`${metric} takes a percentage up to 100, like 1%`);
  }
  return parseFloat(text);
}

function findSteps(name: string, metric: Metric, labels: readonly StepLabel[]): Threshold["steps"] {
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

function parse(text: string, labels: readonly StepLabel[]): Threshold {
  const [, step, writtenName, sign, equal, value] = SYNTAX.exec(text) ?? [];
  if (!writtenName) throw usageError("it is not a metric, < or >, and a limit", { hint: HINT });
  const name = writtenName.toLowerCase();
  const percentile = name === "max" ? 100 : Number(/^p([1-9]\d?(?:\.\d+)?)$/.exec(name)?.[1]);
  if (!percentile && !METRIC_NAMES.includes(name)) {
    throw usageError(`there is no metric "${writtenName}"`, { hint: didYouMean(name, METRIC_NAMES, "metrics") });
  }
  const metric = percentile ? "latency" : name as Metric;
  const wanted = metric === "rps" ? ">" : "<";
  if (sign !== wanted) throw usageError(`${name} takes ${wanted} or ${wanted}=, which says what passes`);
  const limit = parseLimit(metric, value.trim());
  if (limit === 0 && sign === "<" && !equal) {
    throw usageError("nothing is below 0", { hint: metric === "latency" ? undefined : `write ${name}<=0%` });
  }
  const steps = step === undefined ? undefined : findSteps(step.trim(), metric, labels);
  return { text, metric, percentile, limit, orEqual: equal !== "", steps };
}

export function parseThreshold(text: string, labels: readonly StepLabel[]): Threshold {
  try {
    return parse(text.trim(), labels);
  } catch (error) {
    const [{ message, hint }] = failuresOf(error);
    throw usageError(`--threshold "${text}": ${message}`, { hint });
  }
}

/** One value for each step that the threshold applies to. A value is `undefined` if there are no samples. */
function measuredValues({ metric, percentile, steps }: Threshold, figures: Figures): (number | undefined)[] {
  if (steps === ITERATION) return [figures.iteration.percentile(percentile)];
  const due = figures.iterations + figures.dropped;
  if (metric === "dropped") return [due > 0 ? 100 * figures.dropped / due : undefined];
  const totals = steps ? steps.map((index) => totalsOf(figures, [figures.steps[index]])) : [totalsOf(figures)];
  if (metric === "rps") return totals.map(({ calls, rps }) => calls > 0 ? rps : undefined);
  return totals.map((each) => metric === "latency" ? each.latency.percentile(percentile) : each.errorPercent);
}

/** `value` is the worst among the threshold's steps. Without samples it is absent, and the threshold fails. */
export type ThresholdResult = Threshold & { passed: boolean; value?: number; valueText: string };

export function evaluateThreshold(threshold: Threshold, figures: Figures): ThresholdResult {
  const { metric, limit, orEqual } = threshold;
  const values = measuredValues(threshold, figures);
  if (!values.every((each) => each !== undefined)) return { ...threshold, passed: false, valueText: "no samples" };
  const value = metric === "rps" ? Math.min(...values) : Math.max(...values);
  const isBetter = metric === "rps" ? value > limit : value < limit;
  const passed = isBetter || (orEqual && value === limit);
  return { ...threshold, passed, value, valueText: FORMATTERS[metric](value) };
}
