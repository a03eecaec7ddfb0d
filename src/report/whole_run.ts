/** A run that has ended, as text. */
import type { Host } from "../process/host.ts";
import type { RunResult } from "../results/result.ts";
import { TextReporter } from "./text.ts";

/** Writes every case and the summary to stdout; under `quiet`, only the failures and the counts. */
export function showRun(run: RunResult, host: Host, quiet: boolean): void {
  const reporter = new TextReporter(host, { quiet });
  for (const suite of run.suites) {
    reporter.suite(suite.name);
    for (const result of suite.cases) reporter.case(result);
  }
  reporter.summary(run);
}
