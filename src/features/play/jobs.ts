/** Plays jobs, several at a time. A job is one rondo at one revision, which runs once for each of its rows. */
import type { RootPlan } from "../../language/plan.ts";
import type { Revision } from "../../mcp/protocol/types.ts";
import { abortFailure } from "../../process/host.ts";
import { failedSuite, type Shard, type SuiteResult } from "../../results/result.ts";
import { type Job, type JobOptions, JobRun, type PlayState } from "./job_run.ts";

/** Assigns each rondo, revision and row to the shards in turn, so that their sizes differ by one at most. */
export function jobsOf(plans: RootPlan[], protocols: Revision[], rowCount: number, shard?: Shard): Job[] {
  let assigned = 0;
  const isInShard = (): boolean => !shard || assigned++ % shard.count === shard.index - 1;
  const revisions = protocols.length > 0 ? protocols : [undefined];
  return plans.flatMap((plan) =>
    revisions.map((protocol) => {
      const name = protocols.length > 1 ? `${plan.source.path} (${protocol})` : plan.source.path;
      return { name, plan, protocol, rows: [...Array(rowCount).keys()].filter(isInShard) };
    })
  ).filter(({ rows }) => rows.length > 0);
}

/** Returns the suites in the order of the jobs. An interrupted run always has a case that says so. */
export async function playJobs(jobs: Job[], options: JobOptions, state: PlayState): Promise<SuiteResult[]> {
  const { signal, clock } = options.host;
  const suites: SuiteResult[] = [];
  // The workers share one iterator, so each job is taken once.
  const queue = jobs.entries();
  const serverFailures: SuiteResult[] = [];
  async function work(): Promise<void> {
    const pool = options.shareServers ? new (await import("./server_pool.ts")).ServerPool(options) : undefined;
    try {
      for (const [index, job] of queue) {
        if (!state.hasBailed && !signal.aborted) suites[index] = await new JobRun(job, options, state).play(pool);
      }
    } finally {
      if (pool) serverFailures.push(...await pool.close());
    }
  }
  await Promise.all(jobs.slice(0, options.concurrency).map(work));
  for (const { cases } of serverFailures) state.listener.onRunFailure(cases[0]);
  suites.push(...serverFailures);
  if (!signal.aborted) return suites;
  const interruption = abortFailure(signal);
  const failures = suites.flatMap(({ cases }) => cases).flatMap((each) => each.failures);
  if (failures.some(({ exit }) => exit === interruption.exit)) return suites;
  return [...suites, failedSuite(interruption.message, [interruption], clock.now())];
}
