/** The JSON report. */
import type { JsonObject } from "../base/json.ts";
import { truncate } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import { type CaseResult, type RunResult, verdictOf } from "../results/result.ts";
import { failuresText } from "./failure_text.ts";
import { jsonPieces } from "./json_pieces.ts";
import { messageOfCase, remarksOf } from "./outcome.ts";
import { FORMAT_VERSION, shardJson } from "./shard_format.ts";

const MAX_TEXT_LENGTH = 4000;

/** `##[` is a command to a CI runner that reads our stdout, and a terminal obeys the controls that JSON allows. */
const COMMAND_CHARACTERS = /(?<=#)#(?=(?:vso)?\[)|[\x7f-\x9f]/g;
const escape = (char: string): string => `\\u00${char.charCodeAt(0).toString(16)}`;
const cut = (text?: string): string | undefined => text && truncate(text, MAX_TEXT_LENGTH);

function stepJson(result: CaseResult, suite: string): JsonObject {
  return {
    name: cut(result.name),
    path: result.path?.map((name) => cut(name)!),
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
    protocol: cut(result.protocol),
  };
}

function failureText({ name, failures, message = "failed" }: CaseResult): string {
  return `step "${name}": ${failuresText(failures) || message}`;
}

/** The counts, the steps and the failures in full; a command's own fields; and for a shard, the run for `merge`. */
export function* render(run: RunResult): Generator<string> {
  const verdict = verdictOf(run.suites);
  const { exit, ...counts } = verdict;
  const header = { ok: exit === 0, exit, format_version: FORMAT_VERSION, ocarina: VERSION, command: run.command };
  const cases = run.suites.values().flatMap((suite) => suite.cases);
  const report = {
    ...header,
    ...counts,
    started_at: new Date(run.startedAt).toISOString(),
    duration_ms: Math.round(run.durationMs),
    steps: run.suites.values().flatMap(({ name, cases }) => cases.values().map((each) => stepJson(each, name))),
    failures: cases.filter((each) => each.status === "failed").map(failureText),
    remarks: remarksOf(run, verdict),
    warnings: run.warnings?.map(cut) ?? [],
    ...run.json,
    // A command's own fields cannot replace these.
    ...header,
    ...run.shard && { run: shardJson(run) },
  };
  for (const piece of jsonPieces(report)) yield piece.replace(COMMAND_CHARACTERS, escape);
  yield "\n";
}
