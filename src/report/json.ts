/** The JSON report. */
import { type RunResult, verdictOf } from "../engine/result.ts";
import type { Mask } from "./lines.ts";
import { messageOfCase } from "./outcome.ts";

/** The report. */
export function render(run: RunResult, mask: Mask): string {
  const { exit, ...counts } = verdictOf(run.suites);
  const cases = run.suites.flatMap((suite) => suite.cases);
  const steps = cases.map((each) => {
    const { name, server, tool, resource, status, recovered, file, line } = each;
    const [message, duration_ms] = [messageOfCase(each), Math.round(each.durationMs)];
    return { name, server, tool, resource, status, recovered, message, duration_ms, file, line };
  });
  const failures = steps.filter((each) => each.status === "failed").map((each) => `${each.name}: ${each.message}`);
  const report = { ok: false, ...counts, duration_ms: Math.round(run.durationMs), steps, failures, ...run.json };
  return JSON.stringify({ ...report, ok: exit === 0 }, (_, v) => typeof v === "string" ? mask(v) : v, 2) + "\n";
}
