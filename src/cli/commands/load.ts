/** `ocarina load`. */
import { OcarinaError, usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { RunResult } from "../../results/result.ts";
import { realConnections } from "../../features/load/connections.ts";
import { resultOf } from "../../features/load/result.ts";
import { firstCounted, rowRemarks } from "../../features/load/rows_used.ts";
import { type Load, runLoad } from "../../features/load/run.ts";
import { labelledSteps } from "../../features/load/steps.ts";
import { parseThreshold } from "../../features/load/thresholds.ts";
import { uncheckedBaselines } from "../../language/analyze/baselines.ts";
import { preflight, unmadeTmpDir } from "../../language/analyze/preflight.ts";
import { loadPlan } from "../../language/load.ts";
import { statusLine } from "../../report/status_line.ts";
import { TextReporter } from "../../report/text.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { PROFILE_FLAGS, profileOf } from "../flags/load.ts";
import { REPORT_FLAGS, withReports } from "../flags/report.ts";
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
import { traceOf } from "../flags/server.ts";
import { identifyShard, SHARD_FLAG } from "../flags/shard.ts";

const SHARED_BY_SHARDS = [...PROFILE_FLAGS.map(({ name }) => name), "threshold", "protocol", "safe"];
const LOG_EVERY_MS = 30_000;

/** The live line. A log gets it now and then, so that a long run is not taken for one that hangs. */
function progressOn(host: Host): Load["progress"] {
  if (host.stderr.isTerminal) return statusLine(host).progress;
  let last = host.clock.now();
  return (_done, _total, text) => {
    if (host.clock.now() - last < LOG_EVERY_MS) return;
    last = host.clock.now();
    host.stderr.print(text);
  };
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function load(args: Args, host: Host): Promise<RunResult> {
  const [path, other] = args.positionals;
  if (path === undefined || other !== undefined) {
    throw usageError(path === undefined ? "load needs a rondo" : `load takes one rondo, and "${other}" is a second`);
  }
  const profile = profileOf(args, host.clock.now());
  liftRequestLimit((profile.users ?? 1) / profile.shard.count, host);
  if (profile.iterations && args.has("duration")) host.warn("--duration is ignored, since --iterations is given");
  const inputs = rondoInputs(args, host);
  const plan = await loadPlan(path, inputs.load);
  const steps = labelledSteps(plan);
  if (![...steps.keys()].some(({ action }) => action.kind === "call")) throw usageError(`${path} makes no call`);
  const thresholds = args.all("threshold").map((text) => parseThreshold(text, [...steps.values()]));
  const idle = profile.rate ? undefined : thresholds.find(({ metric }) => metric === "dropped");
  if (idle) {
    throw usageError(`--threshold "${idle.text}": without --rate no iteration can be dropped`, {
      hint: "add a rate, like --rate 100/s, or leave the threshold out",
    });
  }
  const rows = await dataRows(args, [plan], host);
  warnOfInputs([plan], inputs, host);
  const policy = { safe: args.has("safe"), allowExpired: true, protocol: inputs.protocol };
  const variables = (iteration: number): ReadonlyMap<string, string> =>
    rowVariables(rows?.at(iteration % rows.length), inputs);
  const problems = preflight(plan, { variables: variables(0), tmpDir: unmadeTmpDir }, policy, host).failures;
  if (problems.length > 0) throw new OcarinaError(problems);

  const [connections, progress] = [realConnections(host, traceOf(args, host)), progressOn(host)];
  const measured = await runLoad({ host, plan, policy, variables, profile, connections, cpuMs, progress });
  measured.remarks.push(...uncheckedBaselines([plan]));
  const [isShard, first] = [profile.shard.count > 1, firstCounted(profile)];
  // One shard takes only its share of the rows, so `merge` counts them.
  const leftOver = rows && !isShard
    ? rowRemarks(rows.length, [{ first, iterations: measured.figures.iterations }])
    : [];
  const run = resultOf(path, { ...measured, remarks: [...measured.remarks, ...leftOver] }, thresholds, isShard);
  if (!args.has("shard")) return run;
  const { shardFigures } = await import("../../features/load/shard_figures.ts");
  const { inputMarks } = await import("../../features/load/input_marks.ts");
  const marks = inputMarks(inputs.load.servers ?? [], inputs.variables, host.redactor);
  const given = { rows: rows?.length ?? 0, first, marks };
  const shard = await identifyShard(profile.shard, [plan], rows, args, SHARED_BY_SHARDS);
  return { ...run, shard, json: { ...run.json, measured: shardFigures(measured, thresholds, given) } };
}

/** The command. */
export const command: Command = {
  usage: "RONDO",
  description: "Plays a rondo again and again, checks included, and measures how the server takes it.",
  examples: [
    "ocarina load smoke.yaml --vus 20 --duration 30s --threshold 'p95<500ms'",
    "ocarina load smoke.yaml --rate 200/s --warmup 5s --threshold 'error_rate<1%' --report html=load.html",
  ],
  flags: [
    ...PROFILE_FLAGS,
    { name: "threshold", value: "RULE", repeat: true, help: "[STEP:]p95<500ms, error_rate<1%, dropped<1% or rps>100" },
    ...RONDO_FLAGS,
    DATA_FLAG,
    SAFE_FLAG,
    SHARD_FLAG,
    ...REPORT_FLAGS,
    { name: "quiet", short: "q", help: "Show failures only" },
  ],
  run: (args, host) =>
    withReports(args, host, "load", async (reports) => {
      const run = await load(args, host).finally(() => statusLine(host).clear());
      if (reports.text) new TextReporter(host, { quiet: args.has("quiet") }).wholeRun(run);
      return run;
    }),
};
