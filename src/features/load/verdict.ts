/** A load run's cases: one for each step, one for each threshold, and those about the run as a whole. */
import { createFailure, EXIT, type Failure } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { CaseResult } from "../../results/result.ts";
import { type Figures, timeText, totalsOf } from "./figures.ts";
import type { ThresholdResult } from "./thresholds.ts";

function baseCase(name: string, { startedAt }: Figures): CaseResult {
  return { name, status: "ok", failures: [], startedAt, durationMs: 0 };
}

/** Errors and dropped iterations are tolerated only if some threshold covers them, and all that do pass. */
function tolerates(thresholds: readonly ThresholdResult[]): boolean {
  return thresholds.length > 0 && thresholds.every(({ passed }) => passed);
}

export function stepCase(figures: Figures, index: number, thresholds: readonly ThresholdResult[]): CaseResult {
  const { label: { name, tool, file, line }, runs, calls, errors, recovered, latency, causes } = figures.steps[index];
  const base = { ...baseCase(name, figures), tool, file, line };
  const ran = plural(runs, calls > 0 ? "call" : "run");
  if (errors === 0) {
    if (runs === 0) return { ...base, status: "skipped", message: "never ran" };
    if (recovered === runs) return { ...base, status: "skipped", message: `all ${ran} failed, and were recovered` };
    return { ...base, message: latency.total > 0 ? `${ran}, p95 ${timeText(latency.percentile(95))}` : ran };
  }
  const byCount = [...causes].sort(([, a], [, b]) => b.count - a.count);
  const message = `${errors} of ${ran} failed: ` + byCount.map(([cause, { count }]) => `${count} ${cause}`).join(", ");
  // A server that dies under load is a finding, so every example gets exit 1.
  const examples = byCount.flatMap(([cause, { example }]) => example ? [{ ...example, cause, exit: EXIT.failed }] : []);
  const errorRates = thresholds.filter(({ metric }) => metric === "error_rate");
  const isTolerated = tolerates(errorRates.filter(({ steps }) => !Array.isArray(steps) || steps.includes(index)));
  const summary = createFailure(EXIT.failed, isTolerated ? `${message}; a threshold allows that` : message);
  const failures = [summary, ...examples];
  if (isTolerated) return { ...base, status: "skipped", recovered: "warning", failures };
  return { ...base, status: "failed", failures };
}

/** One shard makes only some of the calls, so it leaves their rate to `merge`. */
export function thresholdCase(threshold: ThresholdResult, figures: Figures, isShard: boolean): CaseResult {
  const base = baseCase(threshold.text, figures);
  if (isShard && threshold.metric === "rps") return { ...base, status: "skipped", message: "judged by merge" };
  if (threshold.passed) return { ...base, message: threshold.valueText };
  return { ...base, status: "failed", failures: [createFailure(EXIT.failed, `measured: ${threshold.valueText}`)] };
}

/** The failed cases that belong to no step and no threshold. */
export function runCases(figures: Figures, thresholds: ThresholdResult[], stops: readonly Failure[]): CaseResult[] {
  const { dropped, iterations, steps } = figures;
  const { calls, errors } = totalsOf(figures);
  const cases: CaseResult[] = [];
  function fail(name: string, message: string, hint?: string): void {
    const failures = [createFailure(EXIT.failed, message, { hint })];
    cases.push({ ...baseCase(name, figures), status: "failed", failures });
  }
  if (dropped > 0 && !tolerates(thresholds.filter(({ metric }) => metric === "dropped"))) {
    const message = `${dropped} of ${plural(dropped + iterations, "iteration")} dropped: no user was free in time`;
    fail("the rate is kept", message, "lower --rate or raise --vus, or allow some with --threshold 'dropped<1%'");
  }
  const someCallSucceeded = steps.some((step) => step.calls > step.errors + step.recovered);
  const someStepFailed = steps.some((_, index) => stepCase(figures, index, thresholds).status === "failed");
  if (stops.length > 0) {
    cases.push({ ...baseCase("the run ends as planned", figures), status: "failed", failures: stops });
  } else if (figures.iteration.total === 0) {
    fail("there is a load", "no iteration came to its end", "if the rondo is that slow, raise --duration or --grace");
  } else if (calls === 0) {
    fail("there is a load", "no call was made", errors > 0 ? undefined : "every call was skipped");
  } else if (!someCallSucceeded && !someStepFailed) {
    const hint = "even if failures are ignored, rescued or allowed, some call must succeed; play shows their cause";
    fail("a call succeeds", `none of ${plural(calls, "call")} succeeded`, hint);
  }
  return cases;
}
