import assert from "node:assert/strict";
import { AWKWARD, caseOf, memoryHost, runOf, runWithText } from "../../tests/support/results.ts";
import { createFailure } from "../base/errors.ts";
import type { RunResult } from "../results/result.ts";
import { type TextOptions, TextReporter } from "./text.ts";

function show(run: RunResult, options: TextOptions = {}, env = {}) {
  const { host, written } = memoryHost({ env });
  host.redactor.add("hunter2-hunter2", "a password");
  new TextReporter(host, options).wholeRun(run);
  return written.stdout;
}

const RUN = runOf([
  caseOf("first", { output: "one\ntwo" }),
  caseOf("second", { failures: [createFailure(1, "not equal", { expected: "a", actual: "b" })] }),
  caseOf("third", { failures: [createFailure(1, "timed out")], recovered: "rescued" }),
  caseOf("fourth", { status: "skipped", message: "when is false" }),
], { remarks: ["1 call had no check"] });

Deno.test("a line per case, failures in full, and the counts last", () => {
  assert.equal(
    show(RUN),
    `clock.yaml
PASS  first  12ms  one two
FAIL  second  12ms
      not equal
   |  expected  a
   |  actual    b

WARN  third  12ms  (failed, and was rescued)
      timed out

SKIP  fourth  (when is false)

1 call had no check
1 passed, 1 failed, 2 skipped in 1.5s
`,
  );
});

Deno.test("the view of an output fits the terminal", () => {
  assert.match(show(runOf([caseOf("a", { output: "x".repeat(500) })])), /^PASS {2}a {2}12ms {2}x{63}…$/m);
  assert.match(show(runOf([caseOf("a", { output: "東".repeat(50) })])), /^PASS {2}a {2}12ms {2}東{31}…$/m);
});

Deno.test("quiet shows failures only, and verbose whole outputs", () => {
  assert.deepEqual(show(RUN, { quiet: true }).match(/^(clock|PASS|FAIL|WARN|SKIP)/gm), ["clock", "FAIL"]);
  assert.equal(show(runOf([caseOf("fine")]), { quiet: true }), "1 passed, 0 failed, 0 skipped in 1.5s\n");
  assert.match(show(RUN, { verbose: true }), /first {2}12ms\n +> one\n +> two\n/);
});

Deno.test("a run that skipped everything says so", () => {
  assert.match(
    show(runOf([caseOf("a", { status: "skipped" })])),
    /nothing was checked.*\n0 passed, 0 failed, 1 skipped/,
  );
});

Deno.test("a long run names its failures again at the end", () => {
  const cases = Array.from({ length: 30 }, (_, index) => caseOf(`step ${index}`));
  const failed = caseOf("red", { failures: [createFailure(1, "no")], file: "a.yaml", line: 3 });
  assert.match(show(runOf([failed, ...cases])), /\nFailed\n {2}red {2}a.yaml:3\n\n30 passed, 1 failed/);
});

Deno.test("sections are tables and bars", () => {
  const text = show(runOf([caseOf("a")], {
    sections: [
      { kind: "table", title: "Steps", columns: ["step", "p50"], rows: [["long name", "1.5ms"], ["b", "120ms"]] },
      {
        kind: "bars",
        title: "Latency",
        xLabel: "ms",
        yLabel: "n",
        series: [{ name: "all", points: [[1, 40], [2, 2]] }],
      },
      { kind: "lines", title: "Rate", xLabel: "s", yLabel: "rps", series: [{ name: "ok", points: [[0, 0], [1, 9]] }] },
    ],
  }));
  assert.match(text, /Steps\n {2}step {9}p50\n {2}long name {2}1.5ms\n {2}b {10}120ms\n/);
  assert.match(text, /1 +40 {2}█{40}\n +2 +2 {2}██\n/);
  assert.match(text, /ok +▁█ +0 to 9\n/);
});

Deno.test("a server's text holds no control character, no CI command and no secret", () => {
  const text = show(runWithText(`::set-output ${AWKWARD}`), { verbose: true }, { GITHUB_ACTIONS: "true" });
  assert.doesNotMatch(text, /[\0\x1b]|^\s*::|##\[/m);
  for (let lead = 0; lead < 420; lead += 7) {
    assert.doesNotMatch(show(runWithText(`${"x".repeat(lead)}hunter2-hunter2`)), /hunt/);
  }
});
