/** The shards of a load run as one run: counts and histograms are added, and every threshold is judged anew. */
import { formatDuration } from "../../base/duration.ts";
import { EXIT } from "../../base/errors.ts";
import { causeOf } from "../../base/failure_codes.ts";
import type { RunResult } from "../../results/result.ts";
import { countErrors, COUNTS, type Figures, noFigures } from "./figures.ts";
import { inputRemarks } from "./input_marks.ts";
import { resultOf } from "./result.ts";
import { rowRemarks } from "./rows_used.ts";
import { readShardFigures, type ShardFigures } from "./shard_figures.ts";
import { parseThreshold } from "./thresholds.ts";

/** Shards whose starts are further apart than this share of the run did not make their load together. */
const APART_SHARE = 0.1;
const LEAST_APART_MS = 100;

function add(all: Figures, own: ShardFigures, run: RunResult): void {
  for (const name of COUNTS) all[name] += own[name];
  all.cpu = Math.max(all.cpu, own.cpu);
  all.lagMs = Math.max(all.lagMs, own.lagMs);
  all.iteration.add(own.iteration);
  all.connecting.add(own.connecting);
  all.timeline.add(own.timeline, run.startedAt - all.startedAt);
  const cases = run.suites.flatMap((suite) => suite.cases);
  own.steps.forEach(({ label, latency, causes, ...counts }, index) => {
    const step = all.steps[index];
    for (const name of ["runs", "calls", "recovered"] as const) step[name] += counts[name];
    step.latency.add(latency);
    if (causes.length === 0) return;
    const failures = cases.filter(({ name, file, line }) =>
      name === label.name && file === label.file && line === label.line
    ).flatMap((each) => each.failures);
    for (const { cause, count } of causes) {
      countErrors(
        step,
        cause,
        count,
        failures.find((each) => causeOf(each) === cause),
      );
    }
  });
}

/** Joins shards that were checked to be all of one run. Its time is from the first start to the last end. */
export function joinLoad(shards: readonly RunResult[]): RunResult {
  const first = readShardFigures(shards[0]);
  const labels = first.steps.map(({ label }) => label), figures = noFigures(labels);
  const starts = shards.map(({ startedAt }) => startedAt);
  figures.startedAt = Math.min(...starts);
  figures.durationMs = Math.max(...shards.map((run) => run.startedAt - figures.startedAt + run.durationMs));
  const all = shards.map((run, index) => index === 0 ? first : readShardFigures(run, labels.length));
  const remarks = all.flatMap((own, index) => {
    add(figures, own, shards[index]);
    return own.remarks.map((remark) => `shard ${index + 1}/${shards.length}: ${remark}`);
  });
  remarks.push(...inputRemarks(all.map(({ marks }) => marks)), ...rowRemarks(first.rows, all));
  const apart = Math.max(...starts) - figures.startedAt;
  if (apart > Math.max(LEAST_APART_MS, APART_SHARE * figures.durationMs)) {
    remarks.push(`the shards began up to ${formatDuration(apart)} apart, so the load was lower; see --start-at`);
  }
  const failures = shards.flatMap((run) => run.suites.flatMap(({ cases }) => cases.flatMap((each) => each.failures)));
  const stops = new Map(failures.filter(({ exit }) => exit !== EXIT.failed).map((each) => [each.message, each]));
  const thresholds = first.thresholds.map((text) => parseThreshold(text, labels));
  return resultOf(shards[0].suites[0]?.name ?? "load", { figures, remarks, stops: [...stops.values()] }, thresholds);
}
