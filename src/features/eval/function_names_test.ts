import assert from "node:assert/strict";
import * as fc from "fast-check";
import { functionNames } from "./function_names.ts";

const ACCEPTED = /^[A-Za-z_][\w-]{0,63}$/;

Deno.test("function names are accepted and distinct, and an accepted tool name is kept", async () => {
  const alike = fc.constantFrom("a.b", "a_b", "a b", "a_b_2", "1", "_1", "x".repeat(64), "x".repeat(65));
  await fc.assert(
    fc.property(fc.array(fc.oneof(alike, fc.string({ unit: "binary" }))), (names) => {
      const mapped = functionNames(names);
      assert.equal(new Set(mapped).size, names.length);
      names.forEach((name, index) => {
        assert.match(mapped[index], ACCEPTED);
        if (ACCEPTED.test(name) && names.indexOf(name) === index) assert.equal(mapped[index], name);
      });
    }),
    { seed: 1, numRuns: 300 },
  );
});
