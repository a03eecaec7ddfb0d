/** The results of `validate`, `diff` and `lock`, and writing them. */

import { EXIT, type Failure, failuresOf } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { plural } from "../base/text.ts";
import type { Findings } from "../features/contract/findings.ts";
import type { Host } from "../process/host.ts";
import { type Color, paint, paintLines } from "../report/color.ts";
import { failureLines, writeErrors } from "../report/failure_text.ts";
import { inertInLog } from "../report/lines.ts";
import { terminalMasker } from "../report/masking.ts";
import type { CaseResult, RunResult, UntimedCase } from "../results/result.ts";
import type { Args } from "./flags/args.ts";
import { withReports } from "./flags/report.ts";

export interface ContractResult {
  /** For stdout. It may have colours, so its parts are masked already. */
  text: string;
  /** The command's own fields in the JSON report. */
  json: JsonObject;
  /** What the reports list, and what decides the exit status. */
  cases: UntimedCase[];
  /** What prevented a check: invalid files, and servers that could not be reached. They go to stderr. */
  errors: Failure[];
  /** For the reports. `text` has them already. */
  remarks?: string[];
}

function failureJson({ message, at, hint, expected, actual }: Failure): JsonObject {
  return { message, file: at?.file, line: at?.line, column: at?.column, expected, actual, hint };
}

/** A case for each error and warning, and one that passed where there is no error. */
export function casesOf(errors: readonly Failure[], warnings: readonly Failure[], summary: string): UntimedCase[] {
  const caseOf = (failure: Failure, status: CaseResult["status"]): UntimedCase => {
    return { name: failure.message, status, failures: [failure], file: failure.at?.file, line: failure.at?.line };
  };
  const cases = errors.map((error) => caseOf(error, "failed"));
  for (const warning of warnings) cases.push({ ...caseOf(warning, "skipped"), recovered: "warning" });
  return errors.length > 0 ? cases : [...cases, { name: summary, status: "ok", failures: [] }];
}

export function errorResult(error: unknown): ContractResult {
  const errors = failuresOf(error);
  return { text: "", json: {}, cases: casesOf(errors, [], ""), errors };
}

/** Invalid files and unreachable servers go to stderr, the rest to stdout above `summary`. */
export function findingsResult(findings: Findings, summary: string, json: JsonObject, host: Host): ContractResult {
  const { errors, warnings } = findings;
  const show = (failures: readonly Failure[], color: Color, label: string): string[] =>
    failures.map((each) => {
      const lines = failureLines(terminalMasker(host.redactor).failure(each));
      return `${paint(host.stdout, color, label)} ${paintLines(host.stdout, lines)}`;
    });
  const found = errors.filter(({ exit }) => exit === EXIT.failed);
  return {
    text: [...show(warnings, "yellow", "warning:"), ...show(found, "alarm", "error:"), `${summary}\n`].join("\n"),
    json: { errors: errors.map(failureJson), warnings: warnings.map(failureJson), ...json },
    cases: casesOf(errors, warnings, summary.split("\n")[0]),
    errors: errors.filter(({ exit }) => exit !== EXIT.failed),
  };
}

/** Such as `1 error, 2 warnings`. */
export function findingCounts({ errors, warnings }: Findings): string {
  return `${plural(errors.length, "error")}, ${plural(warnings.length, "warning")}`;
}

/** A result with a suite for each server, in place of one list of cases. */
export type ServersResult = Omit<ContractResult, "cases"> & Pick<RunResult, "changeLog"> & {
  suites: { name: string; cases: UntimedCase[] }[];
};

/** Runs `body` and writes its result. */
export function withResult(
  args: Args,
  host: Host,
  command: string,
  body: () => Promise<ContractResult | ServersResult>,
): Promise<number> {
  return withReports(args, host, command, async (reports) => {
    const startedAt = host.clock.now();
    const result = await body().catch(errorResult);
    const { text, errors, remarks } = result;
    if (errors.length > 0) writeErrors(errors, host);
    if (reports.text) host.stdout.verbatim.write(inertInLog(text, host.env));
    const time = { startedAt, durationMs: host.clock.now() - startedAt };
    const { suites, changeLog }: Pick<ServersResult, "suites" | "changeLog"> = "suites" in result
      ? result
      : { suites: [{ name: `ocarina ${command}`, cases: result.cases }] };
    const timed = suites.map(({ name, cases }) => {
      return { name, ...time, cases: cases.map((each) => ({ ...each, startedAt, durationMs: 0 })) };
    });
    const json = { version: 1, errors: errors.map(failureJson), ...result.json };
    return { command, ...time, suites: timed, remarks, changeLog, json };
  });
}
