import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../tests/support/fuzz.ts";
import { parseJson, sortedJson } from "./json.ts";
import { asInteger, differences, pathText, sameJson, sameNumber } from "./json_compare.ts";

Deno.test("numbers compare by value, at any size", async () => {
  const property = fc.property(fc.bigInt(), fc.integer({ min: 1, max: 30 }), (integer, zeros) => {
    const spellings = [
      `${integer}.${"0".repeat(zeros)}`,
      `${integer * 10n ** BigInt(zeros)}e-${zeros}`,
      `${integer}E+0`,
    ];
    for (const spelling of spellings) {
      assert.equal(sameNumber(spelling, String(integer)), true);
      assert.equal(sameNumber(spelling, String(integer + 1n)), false);
      assert.equal(String(asInteger(spelling)), String(integer));
    }
    assert.equal(asInteger(`${integer}.${"0".repeat(zeros)}1`), undefined);
  });
  await fc.assert(property, { seed: 1 });
  assert.equal(sameNumber("-0", "0.0"), true);
});

Deno.test("two values are the same exactly where their sorted texts are", async () => {
  const small = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(0, 1, "1", "", null, false),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom("0", "a", "constructor"), tie("value")),
    ),
  })).value.map((value) => parseJson(JSON.stringify(value)));
  const property = fc.property(small, small, (a, b) => {
    assert.equal(sameJson(a, b), sortedJson(a) === sortedJson(b));
    assert.equal(sameJson(a, parseJson(sortedJson(a))), true);
  });
  await fc.assert(property, fuzz(1000));
});

Deno.test("differences name their places, and a subset allows more keys but not more items", () => {
  const [expected, actual] = [parseJson('{"a.b":[1],"n":null}'), parseJson('{"a.b":[1.0,2],"more":1}')];
  const places = (subset: boolean) => [...differences(expected, actual, subset)].map(({ path }) => pathText(path));
  assert.deepEqual(places(false), ["a\\.b.1", "n", "more"]);
  assert.deepEqual(places(true), ["a\\.b.1", "n"]);
});
