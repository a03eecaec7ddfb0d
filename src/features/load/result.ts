/** From figures and thresholds to the result that every report reads. `load` and `merge` both end here. */
import type { JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import type { CaseResult, RunResult, SuiteResult } from "../../results/result.ts";
import { type Figures, type Totals, totalsOf } from "./figures.ts";
import type { Histogram } from "./histogram.ts";
import type { Measured } from "./run.ts";
import { PERCENTILES, sectionsOf } from "./sections.ts";
import { judge, type Threshold } from "./thresholds.ts";
import { percentText, timeText } from "./units.ts";
import { runCases, stepCase, thresholdCase } from "./verdict.ts";

/** One thread makes all calls, so near one whole core it has no time to spare. */
const BUSY_SHARE = 0.85;
/** In a shorter run the runtime's compiler accounts for much of the CPU time. */
const SETTLED_MS = 1000;
/** Timers are this late on an idle machine too. */
const USUAL_LAG_MS = 2;

function bottleneck(figures: Figures): string | false {
  const { cpu, lagMs, durationMs } = figures;
  if (durationMs < SETTLED_MS) return false;
  if (cpu >= BUSY_SHARE) {
    return `Ocarina was the bottleneck, on ${percentText(100 * cpu)} of a core: the server may take more; see --shard`;
  }
  return lagMs > USUAL_LAG_MS + (totalsOf(figures).latency.percentile(50) ?? Infinity) / 10 &&
    `this machine was the bottleneck: Ocarina's own timers ran ${timeText(lagMs)} late, which inflates latency`;
}

function remarksOf(figures: Figures): string[] {
  const { queued, iterations, warmupErrors, steps } = figures;
  const recovered = steps.reduce((sum, step) => sum + step.recovered, 0);
  return [
    bottleneck(figures),
    queued > iterations / 100 &&
    `${queued} of ${plural(iterations, "iteration")} waited for a free user, which counts as latency; see --vus`,
    recovered > 0 && `${plural(recovered, "failure")} rescued or ignored, and not counted as errors`,
    warmupErrors > 0 && `${plural(warmupErrors, "step")} failed in the warm-up, which does not count`,
  ].filter((remark) => remark !== false);
}

function percentilesOf(latency: Histogram): JsonObject {
  return Object.fromEntries(
    Object.entries(PERCENTILES).map(([name, each]) => [name, latency.percentile(each) ?? null]),
  );
}

function totalsJson({ calls, errors, rps, causes, latency }: Totals): JsonObject {
  return {
    ...{ calls, errors, errors_by_cause: Object.fromEntries(causes), rps: Math.round(rps * 100) / 100 },
    ...{ latency_ms: percentilesOf(latency), histogram: latency.toJSON() },
  };
}

/** The result of the rondo at `path`. Its first suite has the steps. */
export function resultOf(
  path: string,
  { figures, stops, remarks }: Measured,
  thresholds: readonly Threshold[],
  isShard = false,
): RunResult {
  const { startedAt, durationMs, users, iterations, dropped } = figures;
  const judged = thresholds.map((threshold) => judge(threshold, figures));
  // A step that checks nothing is worth a line only where it failed.
  const steps = figures.steps.map((step, index) => ({ step, result: stepCase(figures, index, judged) }))
    .filter(({ step }) => step.label.checks || step.errors > 0);
  const limits = judged.map((each) => thresholdCase(each, figures, isShard));
  const suite = (name: string, cases: CaseResult[]): SuiteResult => ({ name, cases, startedAt, durationMs });
  const cases = [...steps.map(({ result }) => result), ...runCases(figures, judged, stops)];
  return {
    ...{ command: "load", startedAt, durationMs, remarks: [...remarks, ...remarksOf(figures)] },
    suites: [suite(path, cases), ...limits.length > 0 ? [suite("thresholds", limits)] : []],
    sections: sectionsOf(figures, steps.map(({ step }) => step)),
    json: {
      ...{ vus: users, iterations, dropped, cpu_percent: Math.round(100 * figures.cpu) },
      ...totalsJson(totalsOf(figures)),
      iteration_ms: percentilesOf(figures.iteration),
      connect_ms: percentilesOf(figures.connecting),
      thresholds: judged.map(({ text, value = null }, index) => {
        const { status } = limits[index];
        return { threshold: text, ok: status !== "failed", status, value };
      }),
      steps: steps.map(({ step, result: { name, tool, file, line, status } }) => (
        { name, tool, file, line, status, recovered_failures: step.recovered, ...totalsJson(totalsOf(figures, [step])) }
      )),
    },
  };
}
