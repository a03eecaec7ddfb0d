/** Plays rondos: each at each revision and once per row, some at a time, and this machine's share only. */
import { abortFailure, type Host } from "../../process/host.ts";
import { randomId } from "../../base/random_id.ts";
import { dryRunPlan } from "../../engine/dry_run.ts";
import { failedSuite, type Shard, type SuiteResult } from "../../results/result.ts";
import type { Policy, StepResult } from "../../engine/run.ts";
import { runPlan } from "../../engine/run_plan.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import type { Revision, Sessions } from "../../mcp/protocol/types.ts";
import type { RootPlan } from "../../language/plan.ts";
import type { DataRows } from "../../language/data/rows.ts";
import { caseOf, rowSuffix } from "./cases.ts";
import { type RowBaselines } from "./snapshot/baselines.ts";

/** Past this many steps of a rondo, only failures keep their request and reply. */
const DETAILED_CASES = 10_000;

/** One rondo at one revision. */
export interface Job {
  name: string;
  plan: RootPlan;
  protocol?: Revision;
  /** The rows that are this machine's. Without data there is one, row 0. */
  rows: number[];
}

/** Who hears of a job as it goes. */
export interface JobListener {
  step(result: StepResult): void;
  rowDone(): void;
  done(): void;
}

/** How to play. */
export interface SuiteOptions {
  host: Host;
  rows?: DataRows;
  policy: Policy & { dryRun?: boolean };
  /** How many jobs run at once. */
  parallel: number;
  /** Whether reports will show requests and replies. */
  details: boolean;
  /** Whether requests carry a trace, and the trace to join where one is handed in. */
  tracing?: { traceId?: string };
  variables(row: ReadonlyMap<string, string> | undefined): ReadonlyMap<string, string>;
  openSessions(job: Job): Sessions & { close(): Promise<void> };
  baselines?(job: Job, row: number, tmpDir: () => string | undefined): RowBaselines;
  listen(job: Job): JobListener;
}

/** Deals each rondo, revision and row out in turn, so the shares differ by one at most and add up to the whole. */
export function jobsOf(
  plans: readonly RootPlan[],
  protocols: readonly Revision[],
  rowCount: number,
  shard?: Shard,
): Job[] {
  let dealt = 0;
  const isOurs = (): boolean => !shard || dealt++ % shard.count === shard.index - 1;
  return plans.flatMap((plan) =>
    (protocols.length > 0 ? protocols : [undefined]).map((protocol) => ({
      name: protocols.length > 1 ? `${plan.source.path} (${protocol})` : plan.source.path,
      plan,
      protocol,
      rows: Array.from({ length: rowCount }, (_, index) => index).filter(isOurs),
    }))
  ).filter(({ rows }) => rows.length > 0);
}

/** Whether `--bail` has met its failure, in any job. */
interface Stop {
  bailed: boolean;
}

async function playJob(job: Job, options: SuiteOptions, stop: Stop): Promise<SuiteResult> {
  const { host, rows, details, tracing } = options;
  const traceId = tracing && (tracing.traceId ?? randomId(16));
  const suite: SuiteResult = { name: job.name, cases: [], startedAt: host.clock.now(), durationMs: 0, traceId };
  const [listener, sessions, tmp] = [options.listen(job), options.openSessions(job), new TmpDir(host.env)];
  let suffix = "";
  let rowNumber: number | undefined;
  let complete = true;
  const onStepEnd = (result: StepResult): void => {
    result.name += suffix;
    result.row = rowNumber;
    complete &&= result.status === "ok" || result.skipReason === "no_items";
    listener.step(result);
    suite.cases.push(
      caseOf(
        result,
        details && (result.failures.length > 0 || suite.cases.length < DETAILED_CASES),
        host.redactor,
      ),
    );
  };
  const runListener = { onStepEnd, onWarning: (message: string): void => host.warn(message) };
  const play = options.policy.dryRun ? dryRunPlan : runPlan;
  try {
    for (const index of job.rows) {
      if (stop.bailed || host.signal.aborted) break;
      const row = rows?.at(index);
      suffix = row ? rowSuffix(row, index, rows!.length) : "";
      rowNumber = row && index + 1;
      complete = !options.policy.tags?.length && !options.policy.skipTags?.length;
      const baselines = options.baselines?.(job, index, () => tmp.made);
      const policy = { ...options.policy, protocol: job.protocol, traceId, compareSnapshot: baselines?.judge };
      const inputs = { variables: options.variables(row), tmpDir: tmp.path };
      const { ok } = await play(job.plan, {
        host,
        sessions,
        inputs,
        policy,
        signal: host.signal,
        listener: runListener,
      });
      baselines?.end(complete);
      stop.bailed ||= !ok && options.policy.bail === true;
      listener.rowDone();
    }
  } finally {
    await sessions.close();
    tmp.remove();
    listener.done();
  }
  suite.durationMs = host.clock.now() - suite.startedAt;
  return suite;
}

/** Plays the jobs, and gives their results in the same order. An interrupted run always has a case that says so. */
export async function playJobs(jobs: readonly Job[], options: SuiteOptions): Promise<SuiteResult[]> {
  const { signal, clock } = options.host;
  const stop: Stop = { bailed: false };
  const suites: SuiteResult[] = [];
  let next = 0;
  await Promise.all(Array.from({ length: Math.min(options.parallel, jobs.length) }, async () => {
    while (next < jobs.length && !stop.bailed && !signal.aborted) {
      const index = next++;
      suites[index] = await playJob(jobs[index], options, stop);
    }
  }));
  if (!signal.aborted) return suites;
  const interruption = abortFailure(signal);
  const told = suites.some(({ cases }) =>
    cases.some(({ failures }) => failures.some(({ exit }) => exit === interruption.exit))
  );
  return told ? suites : [...suites, failedSuite(interruption.message, [interruption], clock.now())];
}
