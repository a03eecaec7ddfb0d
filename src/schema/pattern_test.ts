import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../tests/support/fuzz.ts";
import { loadRegex } from "../base/regex.ts";
import { linearMatcher, mayBacktrack, unicodePattern } from "./pattern.ts";
import { findViolations } from "./validate.ts";
import { violationText } from "./violation.ts";

const violations = async (schema, value) => (await findViolations(schema, value)).map(violationText);

Deno.test("a pattern that backtracks without end gives its verdict", async () => {
  const text = "a".repeat(200);
  for (const pattern of ["^(\\w+\\s?)*$", "^(?:a|aa)+$", `^${"a*".repeat(12)}$`]) {
    assert.deepEqual(await violations({ properties: { a: { pattern } } }, { a: `${text}!` }), [
      "a: string does not match pattern",
    ]);
    assert.deepEqual(await violations({ pattern }, text), []);
  }
});

Deno.test("what RE2 cannot express is still matched, and a plain pattern needs no library", async () => {
  const schema = { pattern: "^(?=.*\\d)(\\w)\\1.*$" };
  assert.deepEqual([await violations(schema, "aa1"), (await violations(schema, "ab1")).length], [[], 1]);
  assert.deepEqual(["^[a-z*+]+$", "^\\d{4}-\\d{2}$", "^(?:a|b)$", "x"].filter(mayBacktrack), []);
  assert.ok(["\\s+$", "^(ab){2}$", "^a+b+$", "^a|b+$"].every(mayBacktrack));
});

Deno.test("RE2's verdict is JavaScript's", async () => {
  const some = (words: string) => fc.constantFrom(...words.split(" "));
  const member = some(
    "a a-z \\s \\S \\w \\W \\d \\b [ [:alpha:] . ^ - \\] \\\\ \\u00e9 \\u{1F600} \\p{L} \\x41 \\0 😀",
  );
  const group = fc.tuple(some("[ [^"), fc.array(member, { maxLength: 3 })).map(([open, all]) =>
    `${open}${all.join("")}]`
  );
  const atom = some(
    "a b . ^ $ | ( (?: (?<n> ) * + ? *? {2} {0,2} \\s \\S \\w \\b \\B \\. \\/ \\n \\v \\u00e9 \\u{1F600} \\P{Lu} 😀",
  );
  const pattern = fc.array(fc.oneof(atom, atom, group), { maxLength: 6 }).map((parts) => parts.join(""));
  const text = fc.string({
    unit: fc.constantFrom(..."abA1 _-[]:.\\/\n\r\v\b\0\x85\xa0é\u2028\u200b\ufeff😀"),
    maxLength: 4,
  });
  const compile = await loadRegex();
  await fc.assert(
    fc.property(pattern, fc.array(text, { minLength: 20, maxLength: 20 }), (written, texts) => {
      const source = unicodePattern(written);
      const linear = source && linearMatcher(source, compile);
      if (!linear) return;
      // V8 itself splits a surrogate pair for \B, and for a search that it starts from the end.
      for (const each of texts.filter((each) => !(/\\B|\$/.test(written) && each.includes("😀")))) {
        assert.equal(linear.test(each), new RegExp(source, "u").test(each), `${source} ${JSON.stringify(each)}`);
      }
    }),
    fuzz(500),
  );
});
