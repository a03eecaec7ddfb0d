/** `--strict`: what is only a remark without it. */
import { createFailure, EXIT } from "../../base/errors.ts";
import { failedSuite, type RunResult, type SuiteResult, verdictOf } from "../../results/result.ts";

/** A failure for each warning of a run, and where it `mustCheck`, one where no step passed or failed. */
export function strictSuites({ suites, warnings = [], startedAt }: RunResult, mustCheck: boolean): SuiteResult[] {
  const { passed, failed } = verdictOf(suites);
  const messages = [...warnings, ...mustCheck && passed + failed === 0 ? ["nothing was checked"] : []];
  const failures = messages.map((message) => createFailure(EXIT.failed, message, { code: "strict" }));
  return failures.length > 0 ? [failedSuite("--strict", failures, startedAt)] : [];
}
