/** `ocarina play`. */
import { failuresOf, OcarinaError, usageError } from "../../base/errors.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { plural } from "../../base/text.ts";
import { parentOf } from "../../base/traceparent.ts";
import { failedSuite, type RunResult, type SuiteResult } from "../../results/result.ts";
import type { Revision } from "../../mcp/protocol/types.ts";
import { loadRondos } from "../../language/find_rondos.ts";
import type { RootPlan } from "../../language/plan.ts";
import { writeErrors } from "../../report/failure_text.ts";
import { TextReporter } from "../../report/text.ts";
import type { DataRows } from "../../language/data/rows.ts";
import type { Baselines } from "../../features/play/snapshot/baselines.ts";
import { jobsOf, playJobs, type SuiteOptions } from "../../features/play/play_suites.ts";
import { selectPlans } from "../../features/play/selection.ts";
import { strictSuites } from "../../features/play/strict.ts";
import { preflight, unmadeTmpDir } from "../../language/analyze/preflight.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { PlayView } from "../play_view.ts";
import { REPORT_FLAGS, type Reports, withReports } from "../flags/report.ts";
import { liftRequestLimit } from "../request_limit.ts";
import {
  DATA_FLAG,
  dataRows,
  RONDO_FLAGS,
  rondoInputs,
  rowVariables,
  SAFE_FLAG,
  warnOfInputs,
} from "../flags/rondo.ts";
import { openSessions, traceOf } from "../flags/server.ts";
import { identifyShard, SHARD_FLAG, shardOf } from "../flags/shard.ts";

const CONFLICTS = [["quiet", "verbose"], ["update", "dry-run"], ["update", "watch"]];
const SHARED_BY_SHARDS = ["tags", "skip-tags", "protocol", "snapshot", "update", "dry-run", "safe"];

function policyOf(args: Args): SuiteOptions["policy"] {
  const clash = CONFLICTS.find((pair) => pair.every((flag) => args.has(flag)));
  if (clash) throw usageError(`--${clash[0]} and --${clash[1]} do not go together`);
  const [tags, skipTags] = ["tags", "skip-tags"].map((flag) =>
    args.all(flag).flatMap((list) => list.split(",")).map((tag) => tag.trim()).filter(Boolean)
  );
  if (args.has("tags") && tags.length === 0) throw usageError("--tags names no tag");
  return { tags, skipTags, safe: args.has("safe"), dryRun: args.has("dry-run"), bail: args.has("bail") };
}

function tracingOf({ env }: Host, policy: SuiteOptions["policy"]): SuiteOptions["tracing"] {
  if (policy.dryRun || !(env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT)) return undefined;
  return parentOf(env.TRACEPARENT);
}

async function openBaselines(
  args: Args,
  host: Host,
  plans: RootPlan[],
  rows?: DataRows,
): Promise<Map<RootPlan, Baselines> | undefined> {
  if (!args.has("snapshot") && !args.has("update")) return undefined;
  const { Baselines } = await import("../../features/play/snapshot/baselines.ts");
  return new Map(
    plans.map((plan) => [plan, new Baselines(plan, { update: args.has("update"), rows, redactor: host.redactor })]),
  );
}

/** Writes the new baselines. A file that cannot be written fails the run. */
function saveBaselines(all: Iterable<Baselines>, run: RunResult, host: Host): void {
  let count = 0;
  for (const baselines of all) {
    try {
      count += baselines.save();
    } catch (error) {
      writeErrors(failuresOf(error), host);
      run.suites.push(failedSuite(`update ${baselines.plan.source.path}`, failuresOf(error), host.clock.now()));
    }
  }
  run.remarks!.push(`${plural(count, "baseline")} updated`);
}

/** Counts the baselines that no call asked for in a remark, and gives a failure for those that should have been. */
function leftOverBaselines(all: Iterable<Baselines>, run: RunResult): SuiteResult[] {
  const found = [...all].map((baselines) => ({ path: baselines.plan.source.path, ...baselines.leftOver() }));
  const unused = found.reduce((sum, { count }) => sum + count, 0);
  if (unused > 0) run.remarks!.push(`${plural(unused, "baseline")} in snap files unchecked: no call was made for them`);
  return found.filter(({ failures }) => failures.length > 0)
    .map(({ path, failures }) => failedSuite(`${path}.snap`, failures, run.startedAt));
}

async function play(args: Args, host: Host, reports: Reports, onMotif?: (path: string) => void): Promise<RunResult> {
  const startedAt = host.clock.now();
  const [policy, shard, parallel, inputs] = [
    policyOf(args),
    shardOf(args),
    args.integer("jobs") ?? 1,
    rondoInputs(args, host),
  ];
  const loaded = await loadRondos(args.positionals, { ...inputs.load, onMotif });
  const plans = selectPlans(loaded, policy, host.warn);
  const rows = await dataRows(args, plans, host);
  warnOfInputs(loaded, inputs, host);
  const problems = plans.flatMap((plan) =>
    preflight(plan, { variables: rowVariables(rows?.at(0), inputs), tmpDir: unmadeTmpDir }, policy, host).failures
  );
  if (problems.length > 0) throw new OcarinaError(problems);

  const baselines = await openBaselines(args, host, plans, rows);
  const jobs = jobsOf(plans, [...new Set(args.all("protocol"))] as Revision[], rows?.length ?? 1, shard);
  const text = reports.text
    ? new TextReporter(host, { quiet: args.has("quiet"), verbose: args.has("verbose") })
    : undefined;
  const view = new PlayView(host, jobs, parallel > 1, text);
  const tracing = tracingOf(host, policy);
  const suites = await playJobs(jobs, {
    ...{ host, rows, policy, parallel, tracing, details: reports.details },
    variables: (row) => rowVariables(row, inputs),
    openSessions: (job) => openSessions(args, host, view.trace(job, traceOf(args, host))),
    baselines: baselines && ((job, row, tmpDir) => baselines.get(job.plan)!.row(row, tmpDir)),
    listen: (job) => view.listen(job),
  });

  const run: RunResult = {
    command: "play",
    suites,
    startedAt,
    durationMs: host.clock.now() - startedAt,
    remarks: view.remarks(baselines !== undefined),
  };
  if (shard) run.shard = await identifyShard(shard, plans, rows, args, SHARED_BY_SHARDS);
  if (args.has("update")) saveBaselines(baselines!.values(), run, host);
  const closing = [
    ...baselines && !args.has("update") ? leftOverBaselines(baselines.values(), run) : [],
    // One shard may have nothing to check. `merge` sees whether any had.
    ...args.has("strict")
      ? strictSuites({ ...run, warnings: [...reports.warnings] }, !policy.dryRun && (shard?.count ?? 1) === 1)
      : [],
  ];
  for (const { cases } of closing) text?.case(cases[0]);
  run.suites.push(...closing);
  if (tracing) await (await import("../../report/otlp.ts")).exportTraces(run, host);
  text?.summary(run);
  return run;
}

async function run(args: Args, host: Host): Promise<number> {
  liftRequestLimit(Number(args.get("jobs")) || 1, host);
  const once = (reads?: (path: string) => void): Promise<number> =>
    withReports(args, host, "play", (reports) => play(args, host, reports, reads));
  if (!args.has("watch") || args.positionals.length === 0) return await once();
  policyOf(args);
  await (await import("../../features/play/watch.ts")).watch(args.positionals, host, (reads) => {
    args.all("data").forEach((path) => reads(path));
    return once(reads);
  });
  return abortFailure(host.signal).exit;
}

/** The command. */
export const command: Command = {
  usage: "RONDO...",
  description: "Plays rondos against their servers. A folder stands for the *.yaml and *.yml files in it.",
  examples: [
    "ocarina play smoke.yaml -e zone=Asia/Tokyo",
    "ocarina play tests --snapshot --jobs 4 --report junit=out/junit.xml",
  ],
  flags: [
    ...RONDO_FLAGS.map((flag) => flag.name === "protocol" ? { ...flag, repeat: true } : flag),
    DATA_FLAG,
    { name: "tags", value: "TAG,...", repeat: true, help: "Run only the steps with one of these tags" },
    { name: "skip-tags", value: "TAG,...", repeat: true, help: "Leave out the steps with one of these tags" },
    { name: "dry-run", help: "Show the steps, and start nothing" },
    SAFE_FLAG,
    { name: "snapshot", help: "Compare each call's output with its baseline" },
    { name: "update", help: "Write the baselines that are new or changed" },
    ...REPORT_FLAGS,
    { name: "jobs", short: "j", value: "N", help: "Rondos at once (1)" },
    SHARD_FLAG,
    { name: "strict", help: "Fail a run that had a warning, or checked nothing" },
    { name: "bail", help: "Stop at the first failure" },
    { name: "quiet", short: "q", help: "Show failures only" },
    { name: "verbose", help: "Show whole outputs" },
    { name: "watch", help: "Play again when a rondo, a motif or the data changes" },
  ],
  run,
};
