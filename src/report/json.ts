/** The JSON report. */
import type { Note } from "../base/errors.ts";
import { visibleJson } from "../base/invisible.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { truncate } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import { type CaseResult, type RunResult, verdictOf } from "../results/result.ts";
import { failuresText } from "./failure_text.ts";
import { truncateDetail } from "./lines.ts";
import { messageOfCase, remarksOf } from "./outcome.ts";
import { drawableSeries } from "./section_text.ts";

/** Goes up when a field of the JSON report changes its meaning or goes away. */
export const FORMAT_VERSION = 1;

const MAX_TEXT_LENGTH = 4000;

/** `##[` is a command to a CI runner that reads our stdout. */
const RUNNER_COMMAND = /(?<=#)#(?=(?:vso)?\[)/g;
const cut = (text?: string): string | undefined => text && truncate(text, MAX_TEXT_LENGTH);

const isIterator = (value: unknown): value is Iterable<unknown> => value instanceof Iterator;

function* bracketed([open, close]: "[]" | "{}", items: Iterable<[string, unknown]>, margin: string): Generator<string> {
  let separator = open;
  for (const [label, value] of items) {
    yield `${separator}\n${margin}  ${label}`;
    yield* jsonPieces(value, `${margin}  `);
    separator = ",";
  }
  yield separator === open ? open + close : `\n${margin}${close}`;
}

/** Indented JSON in pieces, to save memory. An iterator becomes a list, if it is a field of a top or listed object. */
function* jsonPieces(value: unknown, margin = ""): Generator<string> {
  if (isIterator(value)) yield* bracketed("[]", Iterator.from(value).map((item) => ["", item]), margin);
  else if (isObject(value) && (margin === "" || Object.values(value).some(isIterator))) {
    const fields = Object.entries(value).filter(([, item]) => item !== undefined);
    yield* bracketed("{}", fields.map(([key, item]) => [`${JSON.stringify(key)}: `, item]), margin);
  } else yield JSON.stringify(value, undefined, 2).replaceAll("\n", `\n${margin}`);
}

function truncateNotes(notes: Note[] | undefined): Note[] | undefined {
  return notes?.map(({ label, text }) => ({ label, text: truncateDetail(text) }));
}

function caseJson(result: CaseResult): CaseResult {
  const failures = result.failures.map((failure) => ({ ...failure, notes: truncateNotes(failure.notes) }));
  const output = result.output && truncateDetail(result.output);
  return { ...result, failures, output, details: truncateNotes(result.details), steps: result.steps?.map(caseJson) };
}

/** What a shard keeps of its run, so that `merge` can write any format from it. Its lists are for `jsonPieces`. */
function shardJson(run: RunResult): Record<string, unknown> {
  return {
    ...run,
    hasRowField: true,
    suites: run.suites.values().map((suite) => ({ ...suite, cases: suite.cases.values().map(caseJson) })),
    warnings: run.warnings?.map(truncateDetail),
    sections: run.sections?.map((each) => "series" in each ? { ...each, series: drawableSeries(each.series) } : each),
  };
}

function stepJson(result: CaseResult, suite: string, test?: string): JsonObject {
  return {
    name: cut(result.name),
    path: result.path?.map((name) => cut(name)!),
    items: result.items?.map((item) => cut(item)!),
    server: cut(result.server),
    tool: cut(result.tool),
    resource: cut(result.resource),
    status: result.status,
    recovered: result.recovered,
    message: cut(messageOfCase(result)),
    duration_ms: Math.round(result.durationMs),
    file: cut(result.file),
    line: result.line,
    suite,
    test: cut(test),
    protocol: cut(result.protocol),
  };
}

/** A case is a step, or has steps. */
function stepsJson(result: CaseResult, suite: string): JsonObject[] {
  const test = result.kind === "test" ? result.name : undefined;
  return result.steps?.map((step) => stepJson(step, suite, test)) ?? [stepJson(result, suite)];
}

function testJson(result: CaseResult, suite: string): JsonObject {
  const { name, file, line, status, duration_ms, recovered } = stepJson(result, suite);
  const message = cut(result.recovered ? result.message : messageOfCase(result));
  return { name, file, line, status, duration_ms, recovered, message, suite };
}

function failureText({ kind, name, failures, message = "failed" }: CaseResult): string {
  return `${kind === "test" ? "test" : "step"} "${name}": ${failuresText(failures) || message}`;
}

/** The counts, the steps and the failures in full; a command's own fields; and for a shard, the run for `merge`. */
export function* render(run: RunResult): Generator<string> {
  const verdict = verdictOf(run.suites);
  const { exit, ...counts } = verdict;
  const header = { ok: exit === 0, exit, format_version: FORMAT_VERSION, ocarina: VERSION, command: run.command };
  const failed = run.suites.values().flatMap((suite) => suite.cases).filter((each) => each.status === "failed");
  const isTest = ({ kind }: CaseResult): boolean => kind === "test";
  const tests = run.suites.flatMap(({ name, cases }) => cases.filter(isTest).map((each) => testJson(each, name)));
  const report = {
    ...header,
    ...counts,
    started_at: new Date(run.startedAt).toISOString(),
    duration_ms: Math.round(run.durationMs),
    steps: run.suites.values().flatMap(({ name, cases }) => cases.values().flatMap((each) => stepsJson(each, name))),
    tests: tests.length > 0 ? tests.values() : undefined,
    failures: failed.map(failureText),
    remarks: remarksOf(run, verdict),
    warnings: run.warnings?.map(cut) ?? [],
    ...run.json,
    // A command's own fields cannot replace these.
    ...header,
    ...run.shard && { run: shardJson(run) },
  };
  for (const piece of jsonPieces(report)) yield visibleJson(piece).replace(RUNNER_COMMAND, "\\u0023");
  yield "\n";
}
