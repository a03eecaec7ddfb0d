import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { OcarinaError } from "../../base/errors.ts";
import { Figures } from "./figures.ts";
import { evaluateThreshold, parseThreshold } from "./thresholds.ts";

const LABELS = ["a", "a:b", "x<1"].map((name, line) => ({ name, tool: "t", file: "f", line, checks: true }));

const part = (...usual: string[]) =>
  fc.oneof({ weight: 8, arbitrary: fc.constantFrom(...usual) }, fc.string({ unit: "binary", maxLength: 2 }));

Deno.test("a threshold either gives a usage error that quotes it, or has a limit and fails without samples", async () => {
  const parts = fc.tuple(
    part("", "", "a:", "a:b:", "x<1:", "t:", "iteration:", ":", "constructor:"),
    part("p95", "P99.9", "p0", "p100", "max", "rps", "error_rate", "dropped", "p", "__proto__"),
    part("<", "<=", ">", ">=", " < ", "=", "<<"),
    part("0", "1", "0.5", "100", "101", "-1", "1e3", ".", "9".repeat(400), "NaN", "1,5"),
    part("", "%", " %", "ms", "s", "m1s", "/s", "\n"),
  );
  await fc.assert(
    fc.property(parts.map((each) => each.join("")), (text) => {
      let threshold;
      try {
        threshold = parseThreshold(text, LABELS);
      } catch (error) {
        assert.ok(error instanceof OcarinaError && error.failures[0].exit === 2);
        assert.ok(error.message.startsWith(`--threshold "${text}": `) && !error.message.includes("internal error"));
        return;
      }
      assert.ok(threshold.limit >= 0 && (threshold.metric === "rps" || Number.isFinite(threshold.limit)));
      assert.ok(threshold.metric !== "latency" || (threshold.percentile >= 1 && threshold.percentile <= 100));
      assert.equal(evaluateThreshold(threshold, new Figures(LABELS)).passed, false);
    }),
    fuzz(2000),
  );
});

Deno.test("a threshold names a known metric, and a step that is measured", () => {
  const labels = [...LABELS, { name: "nap", file: "f", line: 4, checks: false }];
  assert.throws(() => parseThreshold("nap:error_rate<1%", labels), /no call, assert or tool is named "nap"/);
  assert.throws(() => parseThreshold("errors<1%", labels), /there is no metric "errors"/);
});
