/** A load run's cases: each step, each threshold, and what concerns the run as a whole. */
import { createFailure, EXIT, type Failure } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { CaseResult } from "../../results/result.ts";
import { type Figures, type StepFigures, totalsOf } from "./figures.ts";
import type { Judged } from "./thresholds.ts";
import { timeText } from "./units.ts";

type Ending = Pick<CaseResult, "status"> & Partial<CaseResult>;

function caseOf(name: string, { startedAt }: Figures, ending: Ending): CaseResult {
  return { name, failures: [], startedAt, durationMs: 0, ...ending };
}

/** Errors and dropped iterations pass only where a threshold is about them, and all such hold. */
const allow = (thresholds: readonly Judged[]): boolean =>
  thresholds.length > 0 && thresholds.every(({ holds }) => holds);

function endingOf({ runs, calls, errors, recovered, latency, causes }: StepFigures, allowed: boolean): Ending {
  const ran = plural(runs, calls > 0 ? "call" : "run");
  if (errors === 0) {
    if (recovered === runs) {
      return { status: "skipped", message: runs ? `all ${ran} failed, and were recovered` : "never ran" };
    }
    return { status: "ok", message: latency.total > 0 ? `${ran}, p95 ${timeText(latency.percentile(95))}` : ran };
  }
  const commonest = [...causes].sort(([, a], [, b]) => b.count - a.count);
  const message = `${errors} of ${ran} failed: ${
    commonest.map(([cause, { count }]) => `${count} ${cause}`).join(", ")
  }`;
  const examples = commonest.flatMap(([cause, { example }]) =>
    example ? [{ ...example, cause, exit: EXIT.failed }] : []
  );
  const failures = [createFailure(EXIT.failed, allowed ? `${message}; a threshold allows that` : message), ...examples];
  return allowed ? { status: "skipped", recovered: "warning", failures } : { status: "failed", failures };
}

/** A step's case. It shows the first failure of each cause, as exit 1: a server that dies under load is a finding. */
export function stepCase(figures: Figures, index: number, thresholds: readonly Judged[]): CaseResult {
  const step = figures.steps[index], { name, tool, file, line } = step.label;
  const about = thresholds.filter(({ metric, steps }) =>
    metric === "error_rate" && (!Array.isArray(steps) || steps.includes(index))
  );
  return caseOf(name, figures, { tool, file, line, ...endingOf(step, allow(about)) });
}

/** A threshold's case. One shard makes only a share of the calls, so it leaves their rate to `merge`. */
export function thresholdCase({ text, metric, holds, shown }: Judged, figures: Figures, isShard: boolean): CaseResult {
  if (isShard && metric === "rps") return caseOf(text, figures, { status: "skipped", message: "judged by merge" });
  if (holds) return caseOf(text, figures, { status: "ok", message: shown });
  return caseOf(text, figures, {
    status: "failed",
    failures: [createFailure(EXIT.failed, `measured: ${shown}`)],
  });
}

/** What else keeps a run from being green. */
export function runCases(figures: Figures, thresholds: readonly Judged[], stops: readonly Failure[]): CaseResult[] {
  const red = (name: string, ...failures: Failure[]): CaseResult =>
    caseOf(name, figures, { status: "failed", failures });
  const { dropped, iterations } = figures, cases: CaseResult[] = [];
  if (dropped > 0 && !allow(thresholds.filter(({ metric }) => metric === "dropped"))) {
    const message = `${dropped} of ${plural(dropped + iterations, "iteration")} dropped: no user was free in time`;
    const hint = "lower --rate or raise --vus, or allow some with --threshold 'dropped<1%'";
    cases.push(red("the rate is kept", createFailure(EXIT.failed, message, { hint })));
  }
  if (stops.length > 0) return [...cases, red("the run ends as planned", ...stops)];
  const { calls, errors } = totalsOf(figures);
  if (calls > 0 && figures.iteration.total > 0) {
    const succeeded = figures.steps.some((step) => step.calls > step.errors + step.recovered);
    const isRed = figures.steps.some((_, index) => stepCase(figures, index, thresholds).status === "failed");
    if (succeeded || isRed) return cases;
    const hint =
      "failures that are ignored, rescued or allowed still need some call that works; play shows their cause";
    return [
      ...cases,
      red("a call succeeds", createFailure(EXIT.failed, `none of ${plural(calls, "call")} succeeded`, { hint })),
    ];
  }
  const [message, hint] = figures.iteration.total > 0
    ? ["no call was made", errors > 0 ? undefined : "every call was skipped"]
    : ["no iteration came to its end", "if the rondo is that slow, raise --duration or --grace"];
  return [...cases, red("there is a load", createFailure(EXIT.failed, message, { hint }))];
}
