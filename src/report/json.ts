/** The JSON report. */
import type { JsonObject } from "../base/json.ts";
import { truncate } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import { type CaseResult, type RunResult, verdictOf } from "../results/result.ts";
import { failuresText } from "./failure_text.ts";
import { jsonPieces } from "./json_pieces.ts";
import type { Mask } from "./lines.ts";
import { maskedObject, maskedRun } from "./masked_run.ts";
import { messageOfCase, remarksOf } from "./outcome.ts";

/** Goes up when a field changes its meaning or goes away. */
export const FORMAT_VERSION = 1;

const MESSAGE_LENGTH = 4000;

/** `##[` is a command to a CI runner that reads our stdout, and a terminal obeys the controls that JSON allows. */
const ACTIVE = /(?<=#)#(?=(?:vso)?\[)|[\x7f-\x9f]/g;
const escaped = (char: string): string => `\\u00${char.charCodeAt(0).toString(16)}`;

function step(result: CaseResult, suite: string, mask: Mask): JsonObject {
  const masked = (text?: string): string | undefined => text && truncate(mask(text), MESSAGE_LENGTH);
  return {
    name: masked(result.name),
    path: result.path?.map((name) => masked(name)!),
    server: masked(result.server),
    tool: masked(result.tool),
    resource: masked(result.resource),
    status: result.status,
    recovered: result.recovered,
    message: masked(messageOfCase(result)),
    duration_ms: Math.round(result.durationMs),
    file: masked(result.file),
    line: result.line,
    suite,
    protocol: masked(result.protocol),
  };
}

function failureText({ name, failures, message = "failed" }: CaseResult, mask: Mask): string {
  return `step "${mask(name)}": ${failuresText(failures, mask) || mask(message)}`;
}

/** The counts, the steps and the failures in full; a command's own fields; and for a shard, the run for `merge`. */
export function* render(run: RunResult, mask: Mask): Generator<string> {
  const verdict = verdictOf(run.suites), { exit, ...counts } = verdict;
  const fixed = { ok: exit === 0, exit, format_version: FORMAT_VERSION, ocarina: VERSION, command: run.command };
  const report = {
    ...fixed,
    ...counts,
    started_at: new Date(run.startedAt).toISOString(),
    duration_ms: Math.round(run.durationMs),
    steps: run.suites.values().flatMap(({ name, cases }) => {
      const suite = mask(name);
      return cases.values().map((each) => step(each, suite, mask));
    }),
    failures: run.suites.values().flatMap(({ cases }) =>
      cases.values().filter((each) => each.status === "failed").map((each) => failureText(each, mask))
    ),
    remarks: remarksOf(run, verdict).map((remark) => mask(remark)),
    warnings: run.warnings?.map((warning) => truncate(mask(warning), MESSAGE_LENGTH)) ?? [],
    ...maskedObject(run.json ?? {}, mask),
    ...fixed,
    ...run.shard && { run: maskedRun(run, mask) },
  };
  for (const piece of jsonPieces(report)) yield piece.replace(ACTIVE, escaped);
  yield "\n";
}
