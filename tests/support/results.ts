/** Results and a host for the tests of reports. */
import { createFailure } from "../../src/base/errors.ts";
import { createHost, type Env } from "../../src/process/host.ts";
import { FORMATS, renderReport } from "../../src/report/formats.ts";
import { maskRun } from "../../src/report/masking.ts";
import { Redactor } from "../../src/secrets/redactor.ts";
import type { CaseResult, RunResult } from "../../src/results/result.ts";

export const START = Date.UTC(2026, 0, 2, 3, 4, 5);

/** Text that would be markup, a command or a forbidden character in some format. */
export const AWKWARD =
  "<img src=x onerror=alert(1)> </script> ]]> ``` | **b** [l](http://a.test) &amp; \"'\0\x1b[2J\ud800" +
  "\n::error::x\n# h ##[error]y %0A\uffff";

/** A report as the command would write it. */
export async function reportOf(format: string, run: RunResult, secrets: string[] = []) {
  return [...await renderReport(FORMATS.get(format)!, maskedRun(run, secrets))].join("");
}

export function maskedRun(run: RunResult, secrets: string[] = []) {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret, "a secret");
  return maskRun(run, redactor);
}

/** A host that keeps what is written. `screen` has both streams, in order. */
export function memoryHost({ terminal = false, env = {} as Env } = {}) {
  const written = { stdout: "", stderr: "", screen: "" };
  const output = (name: "stdout" | "stderr") => ({
    isTerminal: terminal,
    color: false,
    columns: 80,
    write(text: string) {
      written[name] += text;
      written.screen += text;
    },
  });
  const clock = { now: () => START, sleep: () => Promise.resolve() };
  const host = createHost(output("stdout"), output("stderr"), { env, clock, signal: new AbortController().signal });
  return { host, written };
}

export function caseOf(name: string, more: Partial<CaseResult> = {}): CaseResult {
  const status = more.failures && !more.recovered ? "failed" : more.recovered ? "skipped" : "ok";
  return { name, status, failures: [], startedAt: START, durationMs: 12, ...more };
}

export function runOf(cases: CaseResult[], more: Partial<RunResult> = {}): RunResult {
  const times = { startedAt: START, durationMs: 1500 };
  return { command: "play", suites: [{ name: "clock.yaml", cases, ...times }], ...times, ...more };
}

/** A run with this text in every place that takes text. */
export function runWithText(text: string): RunResult {
  const at = { file: text, line: 1, column: 1, length: 2, sourceLine: text };
  const notes = [{ label: text, text }];
  const failures = [createFailure(1, text, { at, expected: `${text}!`, actual: text, notes, hint: text, cause: text })];
  const texts = { server: text, tool: text, resource: text, method: text, protocol: text, file: text, message: text };
  const more = { ...texts, output: text, details: notes };
  const run = runOf([
    caseOf(text, more),
    caseOf(text, { ...more, failures }),
    caseOf(text, { ...more, failures, recovered: "rescued" }),
    caseOf(text, { ...more, status: "skipped" }),
  ], {
    remarks: [text],
    warnings: [text],
    json: { own: { [text]: [text] } },
    shard: { index: 1, count: 1, run: "one" },
    sections: [
      { kind: "table", title: text, columns: [text], rows: [[text]] },
      { kind: "lines", title: text, xLabel: text, yLabel: text, series: [{ name: text, points: [[0, 1], [1, 3]] }] },
      { kind: "bars", title: text, xLabel: text, yLabel: text, series: [{ name: text, points: [[1, 2]] }] },
    ],
  });
  run.suites[0].name = text;
  return run;
}
