/** What `validate`, `diff` and `lock` found, for people and for the reports. */
import { EXIT, type Failure, failuresOf } from "../base/errors.ts";
import type { Host } from "../process/host.ts";
import type { JsonObject } from "../base/json.ts";
import { plural } from "../base/text.ts";
import type { Findings } from "../features/contract/findings.ts";
import type { CaseResult } from "../results/result.ts";
import { type Color, paint, paintLines } from "../report/color.ts";
import { failureLines } from "../report/failure_text.ts";
import { terminalMasker } from "../report/masking.ts";

export interface Result {
  /** For stdout. It may have colours, so its parts are masked already. */
  text: string;
  /** The command's own fields in the JSON report. */
  json: JsonObject;
  /** What the reports list, and what decides the exit status. */
  cases: Omit<CaseResult, "startedAt" | "durationMs">[];
  /** What kept it from looking: wrong files, and servers that could not be reached. They go to stderr. */
  errors: Failure[];
}

export function failureJson({ message, at, hint, expected, actual }: Failure): JsonObject {
  return { message, file: at?.file, line: at?.line, column: at?.column, expected, actual, hint };
}

/** A case for each error and warning, and one that passed where there is no error. */
export function casesOf(errors: readonly Failure[], warnings: readonly Failure[], summary: string): Result["cases"] {
  const caseOf = (failure: Failure, status: CaseResult["status"]): Result["cases"][number] => {
    return { name: failure.message, status, failures: [failure], file: failure.at?.file, line: failure.at?.line };
  };
  return [
    ...errors.map((error) => caseOf(error, "failed")),
    ...warnings.map((warning) => ({ ...caseOf(warning, "skipped"), recovered: "warning" as const })),
    ...errors.length === 0 ? [{ name: summary, status: "ok" as const, failures: [] }] : [],
  ];
}

export function errorResult(error: unknown): Result {
  const errors = failuresOf(error);
  return { text: "", json: {}, cases: casesOf(errors, [], ""), errors };
}

/** Wrong files and missing servers go to stderr, the rest to stdout above `summary`. */
export function findingsResult({ errors, warnings }: Findings, summary: string, json: JsonObject, host: Host): Result {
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
