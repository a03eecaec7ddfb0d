import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { OcarinaError } from "../../src/base/errors.ts";
import { verdictOf } from "../../src/results/result.ts";
import { joinLoad } from "../../src/features/load/join.ts";
import { FORMATS } from "../../src/report/formats.ts";
import { joinCases, readShards } from "../../src/report/shards.ts";
import { TextReporter } from "../../src/report/text.ts";
import { simulate } from "../load/simulation.ts";
import { fuzz } from "../support/fuzz.ts";
import { folder } from "../support/ocarina.ts";
import { memoryHost, reportOf, runWithText } from "../support/results.ts";

const VALUES = [undefined, null, true, "", "x", "ok", [], {}, [[]], 0, 1, -1, 0.5, 1e-320, 2 ** 31, 1e9, 1e13, 1e308];

/** Each place in a value, as its holder and its key. */
function placesIn(value) {
  return typeof value === "object" && value
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];
}

const { asShard } = await simulate("--iterations 6 --threshold p95<1s", {
  serve: ({ nth }) => ({ delay: 40, isError: nth === 1 }),
  rows: ["a", "b"],
});

for (const [run, joined] of [[runWithText("text"), joinCases], [asShard, joinLoad]]) {
  Deno.test(`a damaged shard of ${run.command} is an error, or is still a failure and can be shown`, async () => {
    using dir = folder();
    const sample = await reportOf("json", { ...run, shard: { index: 1, count: 1, run: "one" } });
    const edits = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.constantFrom(...VALUES)), { minLength: 1, maxLength: 2 });
    await fc.assert(
      fc.asyncProperty(edits, async (changes) => {
        const report = JSON.parse(sample);
        const places = placesIn(report.run);
        for (const [at, value] of changes) {
          const [holder, key] = places[at % places.length];
          holder[key] = structuredClone(value);
        }
        dir.write("s.json", JSON.stringify(report));
        let merged;
        try {
          merged = joined(readShards([join(dir.path, "s.json")], { keepDetails: true }));
        } catch (error) {
          assert.ok(error instanceof OcarinaError && error.failures.every(({ exit }) => exit === 2), `${error}`);
          return assert.doesNotMatch(error.message, /internal error/);
        }
        assert.notEqual(verdictOf(merged.suites).exit, 0);
        new TextReporter(memoryHost().host).wholeRun(merged);
        for (const format of FORMATS.keys()) assert.notEqual(await reportOf(format, merged), "");
      }),
      fuzz(100),
    );
  });
}
