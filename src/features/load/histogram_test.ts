import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Histogram } from "./histogram.ts";

const samples = fc.array(fc.integer({ min: 0, max: 2 ** 31 - 1 }).chain((most) => fc.nat(most >> most % 31)), {
  minLength: 1,
  maxLength: 300,
});

function of(all: number[]) {
  const histogram = new Histogram();
  for (const us of all) histogram.record(us / 1000);
  return histogram;
}

Deno.test("a percentile is never below the true one, and at most 1% above", async () => {
  await fc.assert(
    fc.property(samples, fc.integer({ min: 1, max: 1000 }), (all, permille) => {
      const truth = all.toSorted((a, b) => a - b)[Math.ceil(all.length * permille / 1000) - 1] / 1000;
      const found = of(all).percentile(permille / 10);
      assert.ok(found >= truth && found <= truth * 1.01, `${found} for ${truth}`);
    }),
    { seed: 1, numRuns: 300 },
  );
  assert.equal(new Histogram().percentile(50), undefined);
});

Deno.test("histograms that are added equal the one of all their samples", async () => {
  await fc.assert(
    fc.property(
      samples,
      samples,
      (a, b) => assert.deepEqual(of(a).add(of(b).toJSON()).toJSON(), of([...a, ...b]).toJSON()),
    ),
    { seed: 1 },
  );
});
