import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { failuresOf } from "../../base/errors.ts";
import { parseBaseline } from "../../results/baseline.ts";
import { appliesTo, baselineSyntax, excuses } from "./baseline.ts";

const parse = (text: string) => parseBaseline({ path: "known.txt", text }, baselineSyntax(["ping", "http-origin"]));

Deno.test("a baseline is lines, a YAML list or a JSON list", () => {
  for (
    const text of [
      "ping\nhttp-origin@2025-11-25\n",
      "# why\r\n\r\n  ping  # it isn't there\r\nhttp-origin@2025-11-25\r\nping",
      "# why\rping\rhttp-origin@2025-11-25\r",
      "---\n- ping\n- 'http-origin@2025-11-25'\n",
      '// why\n["ping", "http-origin@2025-11-25"]',
    ]
  ) assert.deepEqual(parse(text).map((known) => known.text), ["ping", "http-origin@2025-11-25"], text);
  for (const text of ["", "[]", "# none\n"]) assert.deepEqual(parse(text), []);
});

Deno.test("an entry covers its revision, or all of them", () => {
  const [all, one] = parse("ping ping@2025-06-18");
  assert.deepEqual([appliesTo(all, "ping", "2025-11-25"), appliesTo(all, "http-origin", "2025-11-25")], [true, false]);
  assert.deepEqual([appliesTo(one, "ping", "2025-06-18"), appliesTo(one, "ping", "2025-11-25")], [true, false]);
});

Deno.test("a word covers the findings that have it whole", () => {
  const [entry] = parse("- ping@2025-06-18:search");
  const findings = [
    'the tool "search" is slow',
    'the tool "search": died',
    'the tool "search_all" is slow',
    "research",
  ];
  assert.deepEqual(findings.map((text) => excuses(entry, text)), [true, true, false, false]);
  assert.equal(entry.scope, "2025-06-18");
  assert.throws(() => parse("ping: search"), /a word must follow/);
});

Deno.test("in double quotes, a word may have spaces and punctuation", () => {
  const words = parse('["ping", "ping:my tool", "ping:a#b,c"] # "ping:no"').map(({ word }) => word);
  assert.deepEqual(words, [undefined, "my tool", "a#b,c"]);
});

Deno.test("an unknown id or revision is an error with its line", () => {
  assert.throws(() => parse("ping\nhttp-orign\nping@2025\n"), (error) => {
    const [id, revision] = failuresOf(error);
    assert.deepEqual([id.exit, id.at!.line, id.hint], [2, 2, 'did you mean "http-origin"?']);
    assert.deepEqual([revision.at!.line, revision.message], [3, '"2025" is not a revision']);
    return true;
  });
});

Deno.test("any text gives entries that are written in it, or errors with a location", async () => {
  const piece = fc.oneof(
    fc.constantFrom("ping", "http-origin", "2025-11-25", "//", "---", ..."@:#,[]'\"-\n\r "),
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const text = pieces.join("");
      try {
        for (const { id, text: written } of parse(text)) {
          assert.ok(text.includes(written) && /^(ping|http-origin)$/.test(id));
        }
      } catch (error) {
        for (const { exit, at, message } of failuresOf(error)) assert.ok(exit === 2 && at, message);
      }
    }),
    fuzz(500),
  );
});
