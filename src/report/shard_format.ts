/** What a shard's JSON report keeps of its run, so that `merge` can write any other format from it. */
import type { Note } from "../base/errors.ts";
import type { CaseResult, RunResult } from "../results/result.ts";
import { truncateDetail } from "./lines.ts";
import { drawableSeries } from "./section_text.ts";

/** Goes up when a field of the JSON report changes its meaning or goes away. */
export const FORMAT_VERSION = 1;

function truncateNotes(notes: Note[] | undefined): Note[] | undefined {
  return notes?.map(({ label, text }) => ({ label, text: truncateDetail(text) }));
}

function caseJson(result: CaseResult): CaseResult {
  return {
    ...result,
    failures: result.failures.map((failure) => ({ ...failure, notes: truncateNotes(failure.notes) })),
    output: result.output && truncateDetail(result.output),
    details: truncateNotes(result.details),
  };
}

/** The report's `run`. Its lists are iterators, for `jsonPieces`. */
export function shardJson(run: RunResult): Record<string, unknown> {
  return {
    ...run,
    hasRowField: true,
    suites: run.suites.values().map((suite) => ({ ...suite, cases: suite.cases.values().map(caseJson) })),
    warnings: run.warnings?.map(truncateDetail),
    sections: run.sections?.map((each) => "series" in each ? { ...each, series: drawableSeries(each.series) } : each),
  };
}

/** The shards of release 0.1.0 have no `row`. They give it only in a case's name, as in `get (row 2/5 city=Rome)`. */
export function addRowsToReleasedShard(run: RunResult): void {
  for (const result of run.suites.flatMap((suite) => suite.cases)) {
    const row = / \(row (\d+)\/\d+ /.exec(result.name)?.[1];
    if (row) result.row = Number(row);
  }
}
