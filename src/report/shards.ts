/** Reads the JSON reports of a run's shards, and joins them. */
import { createFailure, type Failure, failuresOf, messageOf, OcarinaError, usageError } from "../base/errors.ts";
import { MIB, readSource } from "../base/files.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { firstViolation } from "../schema/report_schema.ts";
import { type CaseResult, type RunResult, type SuiteResult, verdictOf } from "../results/result.ts";
import { FORMAT_VERSION } from "./json.ts";
import { SHARD_SCHEMA } from "./shard_schema.ts";

/** The result of one shard. */
export type ShardRun = RunResult & Required<Pick<RunResult, "shard">>;

const REPORT_LIMIT = 500 * MIB;
const NAMED_MISSING = 10;
const HOW = "write each with --shard I/N --report json=PATH";

function parseReport(path: string): JsonObject {
  const { text } = readSource(path, REPORT_LIMIT);
  let report: unknown;
  try {
    report = JSON.parse(text);
  } catch (error) {
    throw usageError(`${path} is not JSON, or is cut short: ${text.trim() ? messageOf(error) : "it is empty"}`, {
      hint: HOW,
    });
  }
  if (!isObject(report) || typeof report.format_version !== "number") {
    throw usageError(`${path} is not one of Ocarina's JSON reports: it has no format_version`, { hint: HOW });
  }
  if (report.format_version === FORMAT_VERSION) return report;
  throw usageError(`${path} has format version ${report.format_version}, and this Ocarina reads ${FORMAT_VERSION}`, {
    hint: "run the shards and merge with the same version",
  });
}

function readShard(path: string, details: boolean): ShardRun {
  const report = parseReport(path);
  if (report.run === undefined) {
    const [text] = Array.isArray(report.failures) ? report.failures : [];
    const notes = typeof text === "string" ? [{ label: "its run failed", text }] : [];
    throw usageError(`${path} is not the report of a shard`, { notes, hint: HOW });
  }
  const problem = firstViolation(SHARD_SCHEMA, report.run, "run");
  if (problem) throw usageError(`${path} is damaged at ${problem}`);
  const run = report.run as unknown as ShardRun;
  if (run.shard.index > run.shard.count) throw usageError(`${path} is damaged: there is no shard ${shardName(run)}`);
  const [wrong] = Object.entries(verdictOf(run.suites)).find(([field, value]) => report[field] !== value) ?? [];
  if (wrong) throw usageError(`${path} is damaged: its ${wrong} and its steps disagree`);
  for (const result of run.suites.flatMap((suite) => suite.cases)) {
    if (!details) result.details = undefined;
    // A report gives a failure's cause, and not the facts that it was made from.
    for (const failure of result.failures) failure.code = "failed";
  }
  return run;
}

const shardName = ({ shard }: ShardRun): string => `${shard.index}/${shard.count}`;

function mismatches(shards: readonly { path: string; run: ShardRun }[]): Failure[] {
  const [first] = shards, { count } = first.run.shard;
  const found: Failure[] = [], paths = new Map<number, string>();
  for (const { path, run } of shards) {
    const earlier = paths.get(run.shard.index);
    if (run.command !== first.run.command) {
      found.push(createFailure(2, `${path} is from ${run.command}, and ${first.path} is from ${first.run.command}`));
    } else if (run.shard.count !== count) {
      found.push(
        createFailure(2, `${path} is shard ${shardName(run)}, and ${first.path} is shard ${shardName(first.run)}`),
      );
    } else if (run.shard.run !== first.run.shard.run) {
      const hint = "give every shard the same files and flags, apart from --shard and the reports";
      found.push(createFailure(2, `${path} and ${first.path} are shards of different runs`, { hint }));
    } else if (earlier) found.push(createFailure(2, `shard ${shardName(run)} is given twice: ${earlier} and ${path}`));
    paths.set(run.shard.index, path);
  }
  if (paths.size >= count || shards.some(({ run }) => run.shard.count !== count)) return found;
  const missing: string[] = [];
  for (let index = 1; index <= count && missing.length < NAMED_MISSING; index++) {
    if (!paths.has(index)) missing.push(`${index}/${count}`);
  }
  const more = count - paths.size - missing.length;
  const names = missing.join(", ") + (more > 0 ? ` and ${more} more` : "");
  return [
    ...found,
    createFailure(2, missing.length === 1 ? `shard ${names} is missing` : `shards ${names} are missing`),
  ];
}

/**
 * Reads every shard of one run, in order, with or without their cases' `details`. A missing, repeated, foreign or
 * damaged one is a mistake.
 */
export function readShards(paths: readonly string[], details: boolean): ShardRun[] {
  const unread: Failure[] = [];
  const shards = paths.flatMap((path) => {
    try {
      return [{ path, run: readShard(path, details) }];
    } catch (error) {
      unread.push(...failuresOf(error));
      return [];
    }
  });
  const mistakes = unread.length > 0 ? unread : mismatches(shards);
  if (mistakes.length > 0) throw new OcarinaError(mistakes);
  return shards.map(({ run }) => run).sort((a, b) => a.shard.index - b.shard.index);
}

/** Shards run side by side: their time starts with the first and is as long as the longest. */
function together(parts: readonly (RunResult | SuiteResult)[]): { startedAt: number; durationMs: number } {
  return {
    startedAt: Math.min(...parts.map((part) => part.startedAt)),
    durationMs: Math.max(...parts.map((part) => part.durationMs)),
  };
}

/** Rows are dealt out in turn. Each one's number is in the names of its cases. */
function inRowOrder(cases: CaseResult[]): CaseResult[] {
  return cases.map((result) => ({ result, row: Number(/ \(row (\d+)\/\d+ /.exec(result.name)?.[1] ?? 2 ** 53) }))
    .sort((a, b) => a.row - b.row).map(({ result }) => result);
}

/** One run with the cases of all shards. Suites of one name, whose data rows were shared out, become one. */
export function joinCases(shards: readonly ShardRun[]): RunResult {
  const byName = Map.groupBy(shards.flatMap((run) => run.suites), (suite) => suite.name);
  return {
    command: shards[0].command,
    ...together(shards),
    suites: [...byName.keys()].sort().map((name) => {
      const parts = byName.get(name)!;
      return { name, ...together(parts), cases: inRowOrder(parts.flatMap((part) => part.cases)) };
    }),
    remarks: shards.flatMap((run) => run.remarks?.map((remark) => `shard ${shardName(run)}: ${remark}`) ?? []),
  };
}
