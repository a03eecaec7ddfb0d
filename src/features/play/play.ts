/** `play`: from the paths of rondos to the result of their run. */
import { type Failure, failuresOf, OcarinaError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { sum } from "../../base/sum.ts";
import { plural } from "../../base/text.ts";
import { baselineRemark } from "../../language/analyze/baselines.ts";
import { preflight, unmadeTmpDir } from "../../language/analyze/preflight.ts";
import { fingerprint, rowVariables } from "../../language/inputs.ts";
import type { RootPlan } from "../../language/plan.ts";
import type { Revision } from "../../mcp/protocol/types.ts";
import { failedSuite, type RunResult, type Shard, type SuiteResult, verdictOf } from "../../results/result.ts";
import { maskedRemark } from "../../secrets/masks.ts";
import { emptyRunSuites } from "./empty_run.ts";
import type { Job, JobListener, JobOptions } from "./job_run.ts";
import { jobsOf, playJobs } from "./jobs.ts";
import { loadSelection } from "./load_selection.ts";
import type { Place } from "./selection.ts";
import type { Baselines } from "./snapshot/baselines.ts";
import { strictSuites } from "./strict.ts";

export interface PlayOptions extends JobOptions {
  places: readonly Place[];
  /** Each rondo is played once at each of these revisions. Without any, its servers' own settings apply. */
  protocols: Revision[];
  snapshots?: "compare" | "update";
  shard?: Shard;
  /** What all shards of a run must have in common, besides the rondos and the rows. */
  shardSettings: Json;
  /** Fails a run that has checked nothing, or that ends with something in `warnings`. */
  strict?: { warnings: ReadonlySet<string> };
}

/** `onStart` comes once the rondos have passed preflight, then the events of the jobs, and then `onSaveError`. */
export interface PlayListener extends JobListener {
  onStart(jobs: readonly Job[]): void;
  onSaveError(failures: Failure[]): void;
}

/** Writes the new baselines. A file that cannot be written fails the run. */
async function saveBaselines(all: Iterable<Baselines>, run: RunResult, listener: PlayListener): Promise<void> {
  let count = 0;
  const sources = new Set<string>();
  for (const baselines of all) {
    try {
      const saved = await baselines.save();
      count += saved.count;
      for (const source of saved.sources) sources.add(source);
    } catch (error) {
      const failures = failuresOf(error);
      listener.onSaveError(failures);
      run.suites.push(failedSuite(`update ${baselines.plan.source.path}`, failures, run.startedAt + run.durationMs));
    }
  }
  run.remarks!.push(`${plural(count, "baseline")} updated`);
  if (sources.size > 0) run.remarks!.push(maskedRemark(sources));
}

/** Adds a remark on the baselines that no call used, and returns a failed suite where a call should have. */
function checkUnusedBaselines(all: Iterable<Baselines>, run: RunResult): SuiteResult[] {
  const unused = [...all].map((baselines) => baselines.findUnused());
  const count = sum(unused, (each) => each.count);
  if (count > 0) run.remarks!.push(`${plural(count, "baseline")} in snap files unchecked: no call was made for them`);
  return unused.flatMap(({ path, failure }) => failure ? failedSuite(path, [failure], run.startedAt) : []);
}

function sharingRemark(suitesOnUsedServers: readonly SuiteResult[], jobCount: number): string {
  const remark = `${suitesOnUsedServers.length} of ${plural(jobCount, "file")} reused a server`;
  const failed = suitesOnUsedServers.filter((suite) => verdictOf([suite]).failed > 0).length;
  if (failed === 0) return remark;
  return `${remark}, and ${failed} of those failed; play such a file alone to see whether an earlier one is the cause`;
}

/** Throws what is wrong with the rondos or their inputs before any server starts. Later failures are in the result. */
export async function play(options: PlayOptions, listener: PlayListener): Promise<RunResult> {
  const { host, inputs, snapshots, shard, lastFailures } = options;
  const startedAt = host.clock.now();
  const { plans, rows, filter } = await loadSelection(options);
  const policy = { ...options.policy, ...filter, first: lastFailures?.take(plans) };
  const firstRow = { variables: rowVariables(rows, 0, inputs), tmpDir: unmadeTmpDir };
  const problems = plans.flatMap((plan) => preflight(plan, firstRow, policy, host).failures);
  if (problems.length > 0) throw new OcarinaError(problems);

  const baselines = new Map<RootPlan, Baselines>();
  if (snapshots) {
    const { Baselines } = await import("./snapshot/baselines.ts");
    const baselineOptions = { update: snapshots === "update", rows, inputs, filter: policy, host };
    for (const plan of plans) baselines.set(plan, new Baselines(plan, baselineOptions));
  }
  const hasFailed = ({ plan }: Job): number =>
    Number(plan.suite?.tests.some((test) => policy.first?.has(test)) ?? false);
  const jobs = jobsOf(plans, options.protocols, rows?.length ?? 1, shard).sort((a, b) => hasFailed(b) - hasFailed(a));
  listener.onStart(jobs);
  const counts = { unchecked: 0, withBaseline: 0, halfIsolated: 0 };
  const suitesOnUsedServers: SuiteResult[] = [];
  const state = { listener, rows, baselines, counts, suitesOnUsedServers };
  const suites = await playJobs(jobs, { ...options, policy }, state);

  const remarks: string[] = [];
  const run: RunResult = { command: "play", suites, startedAt, durationMs: host.clock.now() - startedAt, remarks };
  run.mustRun = !policy.dryRun && plans.some(({ version, suite }) => version === 2 || suite);
  if (shard) run.shard = { ...shard, run: await fingerprint(plans, rows, options.shardSettings) };
  if (counts.unchecked > 0) {
    remarks.push(`${plural(counts.unchecked, "call")} had no check; a server may report an error as plain text`);
  }
  if (policy.first?.size) remarks.push(`${plural(policy.first.size, "test")} that failed last time ran first`);
  if (counts.halfIsolated > 0) {
    const tests = plural(counts.halfIsolated, "isolated test");
    remarks.push(`${tests} got only a new session: a server with a url and no start keeps its state`);
  }
  if (options.shareServers && !policy.dryRun) remarks.push(sharingRemark(suitesOnUsedServers, jobs.length));
  if (!snapshots) remarks.push(...baselineRemark(counts.withBaseline, "--snapshot"));
  if (snapshots === "update") await saveBaselines(baselines.values(), run, listener);
  const runFailures = snapshots === "compare" ? checkUnusedBaselines(baselines.values(), run) : [];
  // One shard of several may have nothing to check. `merge` sees whether any had.
  const mayBeEmpty = policy.dryRun || (shard?.count ?? 1) > 1;
  if (!mayBeEmpty) runFailures.push(...emptyRunSuites(run));
  if (options.strict) {
    runFailures.push(...strictSuites({ ...run, warnings: [...options.strict.warnings] }, { mayBeEmpty }));
  }
  for (const { cases } of runFailures) listener.onRunFailure(cases[0]);
  suites.push(...runFailures);
  return run;
}
