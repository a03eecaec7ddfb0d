import assert from "node:assert/strict";
import * as fc from "fast-check";
import { createFailure } from "../base/errors.ts";
import { Redactor } from "../secrets/redactor.ts";
import { comparison } from "./comparison.ts";
import { terminalMasker } from "./masking.ts";

const redactor = new Redactor();
redactor.add("hunter2", "a password");
const compare = (expected?: string, actual?: string) =>
  comparison(terminalMasker(redactor).failure(createFailure(1, "differs", { expected, actual })));
const shown = (expected?: string, actual?: string) => compare(expected, actual).map((line) => line.text);
const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}`);
const LEGEND = "- expected  + actual";

Deno.test("short texts stand side by side, with what the eye would miss", () => {
  assert.deepEqual(shown("Asia/Tokyo", "UTC"), ["expected  Asia/Tokyo", "actual    UTC"]);
  assert.deepEqual(shown("", " a\tb "), ["expected  (empty)", "actual    ·a\\tb·"]);
  assert.equal(shown("a b", "a\u00a0b")[1], "actual    a\\u{a0}b");
  assert.equal(shown("ab", "a\u200bb")[1], "actual    a\\u{200b}b");
  assert.equal(shown("pay", "p\u0430y")[2], "character 2 is U+0430, not U+0061");
  assert.equal(shown("caf\u00e9", "cafe\u0301")[2], "character 4 is U+0065, not U+00E9 (another Unicode normal form)");
});

Deno.test("a word beside a long text is no diff", () => {
  assert.deepEqual(shown("word", "one\ntwo\n"), ["expected  word", "actual    one", "          two"]);
  assert.equal(shown(undefined, numbered(100).join("\n")).at(-1), "          … (791 characters in all)");
});

Deno.test("JSON differs by path, whatever its key order, and keeps its digits", () => {
  const pad = `"pad":"${"x".repeat(80)}"`;
  assert.deepEqual(
    shown(
      `{${pad},"id":9007199254740993,"a.b":[1,2],"n":6.0}`,
      `{"n":6,"a.b":[1],"id":9007199254740992,${pad},"z":null}`,
    ),
    [
      LEGEND,
      ...["- id: 9007199254740993", "+ id: 9007199254740992"],
      ...["- a\\.b.1: 2", "+ a\\.b.1: (absent)", "- z: (absent)", "+ z: null"],
    ],
  );
});

Deno.test("a secret that JSON's escapes hid is masked in the diff", () => {
  assert.equal(shown(`{"a":1${" ".repeat(80)}}`, '{"a":"\\u0068unter2"}')[2], '+ a: "***"');
});

Deno.test("a text of many lines inside JSON differs by line", () => {
  const [expected, actual] = ["b", "c"].map((word) => JSON.stringify({ log: `${"a".repeat(80)}\n${word}` }));
  assert.deepEqual(shown(expected, actual), [LEGEND, "@ log", `  ${"a".repeat(80)}`, "- b", "+ c"]);
});

Deno.test("texts differ by line, with context and line numbers", () => {
  const lines = numbered(30);
  assert.deepEqual(shown(lines.join("\n"), lines.with(9, "ten").toSpliced(20, 1).join("\n")), [
    LEGEND,
    ...["@ line 8", "  line 8", "  line 9", "- line 10", "+ ten", "  line 11", "  line 12"],
    ...["@ line 19", "  line 19", "  line 20", "- line 21", "  line 22", "  line 23"],
  ]);
  assert.deepEqual(shown("a\nb", "a\r\nb\n"), [LEGEND, "- a", "+ a\\r", "  b", "+ (empty line)"]);
});

Deno.test("the diff of huge texts is small and shows the place", () => {
  const half = "0123456789".repeat(2_500_000);
  const [, removed, added] = shown(`${half}A${half}`, `${half}B${half}`);
  assert.match(removed, /^- …\d{40}A\d{119}…$/);
  assert.match(added, /^\+ …\d{40}B\d{119}…$/);

  const lines = numbered(100_000);
  const inserted = lines.toSpliced(50_000, 0, "new");
  const hunk = [LEGEND, "@ line 49999", "  line 49999", "  line 50000", "+ new", "  line 50001", "  line 50002"];
  assert.deepEqual(shown(lines.join("\n"), inserted.join("\n")), hunk);
  assert.deepEqual(shown(lines.join("\n"), [...inserted, "end"].join("\n")), [...hunk, "… and more differences"]);
  assert.ok(shown(lines.join("\n"), lines.toReversed().join("\n")).length < 130);
  assert.equal(shown(JSON.stringify(lines), "[]").at(-1), "… and at least 10000 more differences");
  assert.equal(shown(...["1", "2"].map((n) => "[".repeat(1e5) + n + "]".repeat(1e5)) as [string, string]).length, 3);
});

Deno.test("texts that differ never look the same", async () => {
  const piece = fc.constantFrom("a", "b", " ", "\n", "\n", "\r", "\t", "\u200b", "😀", "x".repeat(90));
  const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.property(text, text, text, text, (before, left, right, after) => {
      fc.pre(left !== right);
      const lines = compare(before + left + after, before + right + after);
      const side = (tone: string) =>
        lines.filter((line) => line.tone === tone).map((line) => line.text.replace(/^([-+] |\w+ +)/, ""));
      assert.notDeepEqual(side("expected"), side("actual"));
      assert.ok(lines.every((line) => line.text.isWellFormed() && !/[\n\r]/.test(line.text)));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
