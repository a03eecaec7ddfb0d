/** `--strict`: what is only a remark without it. */
import { EXIT, failure } from "../base/errors.ts";
import { failedSuite, type RunResult, type SuiteResult, verdictOf } from "../engine/result.ts";

/** A failure for each warning of a run, and where it `mustCheck`, one where no step passed or failed. */
export function strictSuites({ suites, warnings = [], startedAt }: RunResult, mustCheck: boolean): SuiteResult[] {
  const { passed, failed } = verdictOf(suites);
  const messages = [...warnings, ...mustCheck && passed + failed === 0 ? ["nothing was checked"] : []];
  const failures = messages.map((message) => failure(EXIT.failed, message, { cause: "strict" }));
  return failures.length > 0 ? [failedSuite("--strict", failures, startedAt)] : [];
}
