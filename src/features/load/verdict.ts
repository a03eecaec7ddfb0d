/** A load run's cases: one for each step, one for each threshold, and those about the run as a whole. */
import { createFailure, EXIT } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { CaseResult } from "../../results/result.ts";
import { type Figures, type Measurement, type StepFigures, timeText, totalsOf } from "./figures.ts";
import type { ThresholdResult } from "./thresholds.ts";

export const CRASH_CASE = "the server stays up";
export const STOP_CASE = "the run ends as planned";

function baseCase(name: string, { startedAt }: Figures): CaseResult {
  return { name, status: "ok", failures: [], startedAt, durationMs: 0 };
}

/** Errors and dropped iterations are tolerated only if some threshold covers them, and all that do pass. */
function tolerates(thresholds: readonly ThresholdResult[]): boolean {
  return thresholds.length > 0 && thresholds.every(({ passed }) => passed);
}

/** The result of a case with errors: their count by cause after `heading`, and an example of each cause. */
function errorResult(heading: string, causes: StepFigures["causes"], isTolerated: boolean): Partial<CaseResult> {
  const byCount = [...causes].sort(([, a], [, b]) => b.count - a.count);
  const message = `${heading}: ` + byCount.map(([cause, { count }]) => `${count} ${cause}`).join(", ");
  // A server that dies under load is a finding, so every example gets exit 1.
  const examples = byCount.flatMap(([cause, { example }]) => example ? [{ ...example, cause, exit: EXIT.failed }] : []);
  const summary = createFailure(EXIT.failed, isTolerated ? `${message}; a threshold allows that` : message);
  const failures = [summary, ...examples];
  return isTolerated ? { status: "skipped", recovered: "warning", failures } : { status: "failed", failures };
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
  const errorRates = thresholds.filter(({ metric }) => metric === "error_rate");
  const isTolerated = tolerates(errorRates.filter(({ steps }) => !Array.isArray(steps) || steps.includes(index)));
  return { ...base, ...errorResult(`${errors} of ${ran} failed`, causes, isTolerated) };
}

/** Crashes between calls belong to no step, so only a threshold on all calls can allow them. */
function crashCases(figures: Figures, thresholds: readonly ThresholdResult[]): CaseResult[] {
  const { errors, causes } = figures.crashes;
  if (errors === 0) return [];
  const isTolerated = tolerates(thresholds.filter(({ metric, steps }) => metric === "error_rate" && !steps));
  const result = errorResult(`${plural(errors, "error")} outside the steps`, causes, isTolerated);
  return [{ ...baseCase(CRASH_CASE, figures), ...result }];
}

/** One shard makes only some of the calls, so it leaves their rate to `merge`. */
export function thresholdCase(threshold: ThresholdResult, figures: Figures, isShard: boolean): CaseResult {
  const base = baseCase(threshold.text, figures);
  if (isShard && threshold.metric === "rps") return { ...base, status: "skipped", message: "judged by merge" };
  if (threshold.passed) return { ...base, message: threshold.valueText };
  return { ...base, status: "failed", failures: [createFailure(EXIT.failed, `measured: ${threshold.valueText}`)] };
}

/** The cases that belong to no step and no threshold. Each is there only if something went wrong. */
export function runCases({ figures, stopReasons, silences }: Measurement, thresholds: ThresholdResult[]): CaseResult[] {
  const { dropped, iterations, steps } = figures;
  const { calls, errors } = totalsOf(figures);
  const cases = crashCases(figures, thresholds);
  if (silences.length > 0) {
    cases.push({ ...baseCase("the server keeps answering", figures), status: "failed", failures: silences });
  }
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
  if (stopReasons.length > 0) {
    cases.push({ ...baseCase(STOP_CASE, figures), status: "failed", failures: stopReasons });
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
