/** Merges the shards of a load run: counts and histograms are added, and every threshold is evaluated again. */
import { formatDuration } from "../../base/duration.ts";
import { EXIT, type Failure } from "../../base/errors.ts";
import { causeOf, type FailureCode } from "../../base/failure_codes.ts";
import { type CaseResult, failedSuite, type RunResult } from "../../results/result.ts";
import { countErrors, COUNTS, Figures } from "./figures.ts";
import { inputRemarks } from "./input_marks.ts";
import { rowRemarks } from "./profile.ts";
import { resultOf } from "./result.ts";
import { readShardFigures, type ShardFigures } from "./shard_figures.ts";
import { parseThreshold } from "./thresholds.ts";
import { CRASH_CASE, STOP_CASE } from "./verdict.ts";

/** Shards did not run together if their starts differ by more than this time and this fraction of the run. */
const MAX_START_GAP_MS = 100;
const MAX_START_GAP_FRACTION = 0.1;

const casesOf = (run: RunResult): CaseResult[] => run.suites.flatMap(({ cases }) => cases);

function exampleOf(cause: string, failures: readonly Failure[]): Failure | undefined {
  return failures.find((failure) => causeOf(failure) === cause);
}

function addShard(total: Figures, shard: ShardFigures, run: RunResult): void {
  for (const name of COUNTS) total[name] += shard[name];
  total.cpu = Math.max(total.cpu, shard.cpu);
  total.lagMs = Math.max(total.lagMs, shard.lagMs);
  total.iteration.add(shard.iteration);
  total.connecting.add(shard.connecting);
  total.timeline.add(shard.timeline, run.startedAt - total.startedAt);
  const cases = casesOf(run).filter(({ failures }) => failures.length > 0);
  for (const [index, { label, latency, causes, ...counts }] of shard.steps.entries()) {
    const step = total.steps[index];
    for (const name of ["runs", "calls", "recovered"] as const) step[name] += counts[name];
    step.latency.add(latency);
    const failuresOfStep = cases.filter(({ name, file }) => name === label.name && file === label.file)
      .flatMap(({ line, failures }) => line === label.line ? failures : []);
    for (const { cause, count } of causes) countErrors(step, cause, count, exampleOf(cause, failuresOfStep));
  }
  const crashExamples = cases.find(({ name, file }) => name === CRASH_CASE && file === undefined)?.failures ?? [];
  for (const { cause, count } of shard.crashes ?? []) {
    countErrors(total.crashes, cause, count, exampleOf(cause, crashExamples));
  }
}

/** The failures of one kind in all shards, each with its shard's name. */
function failuresOfShards(runs: readonly RunResult[], code: FailureCode): Failure[] {
  const cause = causeOf({ code });
  return runs.flatMap((run, index) => {
    const failures = casesOf(run).flatMap(({ failures }) => failures).filter((each) => causeOf(each) === cause);
    return failures.map((each) => ({ ...each, message: `shard ${index + 1}/${runs.length}: ${each.message}` }));
  });
}

/** One shard that ended early spoils the whole run. One that ran no test does not, if another ran some. */
function stopReasonsOf(runs: readonly RunResult[]): Failure[] {
  const reasons = runs.flatMap(casesOf).flatMap(({ name, file, failures }) =>
    name === STOP_CASE && file === undefined ? failures : failures.filter(({ exit }) => exit !== EXIT.failed)
  );
  const isNothingRan = (failure: Failure): boolean => causeOf(failure) === causeOf({ code: "nothing_ran" });
  const someTestRan = reasons.filter(isNothingRan).length < runs.length;
  const kept = reasons.filter((each) => !(someTestRan && isNothingRan(each)));
  return [...new Map(kept.map((each) => [each.message, each])).values()];
}

/** `runs` must be all the shards of one run. The merged run lasts from the first start to the last end. */
export function joinLoad(runs: readonly RunResult[]): RunResult {
  const first = readShardFigures(runs[0]);
  const shards = [first, ...runs.slice(1).map((run) => readShardFigures(run, first.steps.length))];
  const labels = first.steps.map(({ label }) => label);
  const starts = runs.map(({ startedAt }) => startedAt);
  const figures = new Figures(labels);
  figures.startedAt = Math.min(...starts);
  figures.durationMs = Math.max(...runs.map((run) => run.startedAt - figures.startedAt + run.durationMs));
  shards.forEach((shard, index) => addShard(figures, shard, runs[index]));
  const remarks = shards.flatMap((shard, i) => shard.remarks.map((text) => `shard ${i + 1}/${runs.length}: ${text}`));
  remarks.push(...inputRemarks(shards.map(({ marks }) => marks)), ...rowRemarks(first.rows, shards));
  const gapMs = Math.max(...starts) - figures.startedAt;
  if (gapMs > Math.max(MAX_START_GAP_MS, MAX_START_GAP_FRACTION * figures.durationMs)) {
    remarks.push(`the shards began up to ${formatDuration(gapMs)} apart, so the load was lower; see --start-at`);
  }
  const stopReasons = stopReasonsOf(runs);
  const thresholds = first.thresholds.map((text) => parseThreshold(text, labels));
  // Totals cannot make up for these two kinds, so one shard's failure is the whole run's.
  const silences = failuresOfShards(runs, "stopped_answering");
  const strictFailures = failuresOfShards(runs, "strict");
  const path = runs[0].suites[0]?.name ?? "load";
  const merged = resultOf({ figures, remarks, stopReasons, silences }, { path, thresholds });
  if (strictFailures.length > 0) merged.suites.push(failedSuite("--strict", strictFailures, merged.startedAt));
  return merged;
}
