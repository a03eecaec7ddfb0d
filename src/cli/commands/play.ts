import { EXIT, usageError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { play, type PlayOptions } from "../../features/play/play.ts";
import { parsePlace, type Place } from "../../features/play/selection.ts";
import type { Watching } from "../../features/play/watch.ts";
import type { Revision } from "../../mcp/protocol/types.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import type { Tracing } from "../../report/otlp/tracing.ts";
import { TextReporter } from "../../report/text.ts";
import type { RunResult } from "../../results/result.ts";
import type { Command } from "../command.ts";
import type { Args } from "../flags/args.ts";
import { REPORT_FLAGS, type Reports, withReports } from "../flags/report.ts";
import { DATA_FLAG, RONDO_FLAGS, rondoInputs, SAFE_FLAG } from "../flags/rondo.ts";
import { openSessions, traceOf } from "../flags/server.ts";
import { SHARD_FLAG, shardOf, shardSettings } from "../flags/shard.ts";
import { PlayView } from "../play_view.ts";
import { liftRequestLimit, liftRequestLimitForBranches } from "../request_limit.ts";

const NOT_WITH_LIST = ["watch", "update", "report", "output", "shard"].map((flag) => ["list", flag]);
const CONFLICTS = [["quiet", "verbose"], ["update", "dry-run"], ["update", "watch"], ...NOT_WITH_LIST];
const SHARED_BY_SHARDS = ["tags", "skip-tags", "protocol", "snapshot", "update", "dry-run", "safe"];

function policyOf(args: Args): PlayOptions["policy"] {
  const conflict = CONFLICTS.find((pair) => pair.every((flag) => args.has(flag)));
  if (conflict) throw usageError(`--${conflict[0]} and --${conflict[1]} do not go together`);
  const tagsOf = (flag: string): string[] => args.all(flag).join().split(",").map((tag) => tag.trim()).filter(Boolean);
  const filter = { tags: tagsOf("tags"), skipTags: tagsOf("skip-tags") };
  if (args.has("tags") && filter.tags.length === 0) throw usageError("--tags names no tag");
  if (args.all("match").includes("")) throw usageError("-k names no text");
  if (args.has("watch-path") && !args.has("watch")) throw usageError("--watch-path needs --watch");
  return {
    ...filter,
    nameParts: args.all("match"),
    safe: args.has("safe"),
    dryRun: args.has("dry-run"),
    bail: args.has("bail"),
    observesAll: args.has("server-log"),
  };
}

/** A run is traced only if the environment names a collector, or asks for the OTLP exporter. */
async function tracingOf(host: Host): Promise<Tracing | undefined> {
  const { env } = host;
  const hasCollector = env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim() || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT?.trim();
  if (!hasCollector && !env.OTEL_TRACES_EXPORTER?.toLowerCase().includes("otlp")) return undefined;
  const { Tracing } = await import("../../report/otlp/tracing.ts");
  return new Tracing(host);
}

/** Shards are of one run only if they select the same tests. */
function settingsOfShards(args: Args, places: readonly Place[]): Json {
  const settings = shardSettings(args, SHARED_BY_SHARDS);
  const selection = [...args.all("match"), ...places.flatMap(({ line }) => line ?? [])];
  return selection.length > 0 ? [settings, selection] : settings;
}

async function playOnce(args: Args, host: Host, reports: Reports, watching?: Watching): Promise<RunResult> {
  const { onRead, lastFailures } = watching ?? {};
  const places = args.positionals.map(parsePlace);
  for (const path of args.all("data")) onRead?.(path);
  const policy = policyOf(args);
  const concurrency = args.integer("jobs") ?? 1;
  const inputs = rondoInputs(args, host);
  const tracing = policy.dryRun ? undefined : await tracingOf(host);
  const textOptions = { quiet: args.has("quiet"), verbose: args.has("verbose") };
  const text = reports.text ? new TextReporter(host, textOptions) : undefined;
  const view = new PlayView(host, {
    text,
    concurrency,
    verbose: args.has("verbose"),
    dryRun: args.has("dry-run"),
    serverLog: args.has("server-log"),
  });
  const onPlan = policy.dryRun ? undefined : liftRequestLimitForBranches(concurrency, args, host);
  const options: PlayOptions = {
    host,
    policy,
    concurrency,
    places,
    lastFailures,
    inputs: { ...inputs, load: { ...inputs.load, onMotif: onRead, onPlan } },
    protocols: [...new Set(args.all("protocol"))] as Revision[],
    snapshots: args.has("snapshot") ? "compare" : undefined,
    shard: shardOf(args),
    shardSettings: settingsOfShards(args, places),
    strict: args.has("strict") ? { warnings: reports.warnings } : undefined,
    details: reports.details,
    items: reports.items,
    tracing,
    shareServers: args.has("share-servers"),
    traceOf: (job) => view.traceOf(job, traceOf(args, host)),
    openSessions: (wanted) => openSessions(args, host, wanted),
  };
  if (args.has("update")) options.snapshots = "update";
  const result = await play(options, view);
  text?.summary(result);
  await tracing?.export(result);
  return result;
}

async function list(args: Args, host: Host): Promise<number> {
  const { listTests } = await import("../../features/play/list.ts");
  const places = args.positionals.map(parsePlace);
  const tests = await listTests({ host, places, policy: policyOf(args), inputs: rondoInputs(args, host) });
  const short = (text: string): string => host.redactor.shorten(text, { maxLength: 2000, oneLine: true });
  for (const { file, line, name, skip, knownBug } of tests) {
    let text = name === undefined ? file : `${file}:${line}  ${short(name)}`;
    if (skip !== undefined) text += `  (skip: ${short(skip)})`;
    else if (knownBug !== undefined) text += `  (known bug: ${short(knownBug)})`;
    host.stdout.print(text);
  }
  return EXIT.ok;
}

async function run(args: Args, host: Host): Promise<number> {
  if (args.has("list")) return await list(args, host);
  liftRequestLimit(Number(args.get("jobs")) || 1, host);
  const playAndReport = (watching?: Watching): Promise<number> =>
    withReports(args, host, "play", (reports) => playOnce(args, host, reports, watching));
  if (!args.has("watch") || args.positionals.length === 0) return await playAndReport();
  // No change to a file can correct these flags, so their errors end the command.
  policyOf(args);
  const { watch } = await import("../../features/play/watch.ts");
  const rondos = args.positionals.map((word) => parsePlace(word).path);
  const outputs = args.all("report").map((report) => report.slice(report.indexOf("=") + 1));
  await watch({ rondos, sources: args.all("watch-path"), outputs }, host, playAndReport);
  return abortFailure(host.signal).exit;
}

export const command: Command = {
  usage: "RONDO...",
  description: "Plays rondos against their servers. A folder stands for the *.yaml and *.yml files in it,\n" +
    "and FILE:LINE for the test at that line.",
  examples: [
    "ocarina play smoke.yaml -e zone=Asia/Tokyo",
    "ocarina play tests -k login --watch --watch-path src",
    "ocarina play tests --snapshot --jobs 4 --report junit=out/junit.xml",
  ],
  flags: [
    ...RONDO_FLAGS.map((flag) => flag.name === "protocol" ? { ...flag, repeat: true } : flag),
    DATA_FLAG,
    { name: "match", short: "k", value: "TEXT", repeat: true, help: "Run only the tests with this text in their name" },
    { name: "list", help: "Print the tests, and start nothing" },
    { name: "tags", value: "TAG,...", repeat: true, help: "Run only the steps with one of these tags" },
    { name: "skip-tags", value: "TAG,...", repeat: true, help: "Leave out the steps with one of these tags" },
    { name: "dry-run", help: "Show the steps, and start nothing" },
    SAFE_FLAG,
    { name: "snapshot", help: "Compare each call's output with its baseline" },
    { name: "update", help: "Write the baselines that are new or changed" },
    ...REPORT_FLAGS,
    { name: "jobs", short: "j", value: "N", help: "Rondos at once (1)" },
    { name: "share-servers", help: "Keep a server running for the next rondo with the same server block" },
    SHARD_FLAG,
    { name: "strict", help: "Fail a run that had a warning, or checked nothing" },
    { name: "bail", help: "Stop at the first failure" },
    { name: "quiet", short: "q", help: "Show failures only" },
    { name: "verbose", help: "Show whole outputs" },
    { name: "server-log", help: "Show the servers' stderr and log messages between the steps" },
    { name: "watch", help: "Play again when a rondo, a motif or the data changes" },
    { name: "watch-path", value: "PATH", repeat: true, help: "With --watch: also when this file or folder changes" },
  ],
  run,
};
