import assert from "node:assert/strict";
import { compilePath } from "../../../language/expr/path.ts";
import { loadRegex } from "../../../base/regex.ts";
import { mismatch } from "./compare.ts";

const compile = await loadRegex();

Deno.test("mask and ignore hide what they name in each value, and every other change shows", () => {
  const rows: [baseline: string, output: string, rules: { mask?: string; ignore?: string }, same: boolean][] = [
    ['{"a": ["id-1"]}', '{"a": ["id-22"]}', { mask: "^id-\\d+$" }, true],
    ['{"at": 1700}', '{"at": 1800}', { mask: "^\\d{4}$" }, true],
    ['{"a": ["id-1", 1]}', '{"a": ["id-22", "1"]}', { mask: "^id-\\d+$" }, false],
    ['{"a": true}', '{"a": false}', { mask: "^(true|false)$" }, false],
    ['{"a": 1}', "a is 1", { mask: "\\d" }, false],
    ["{'at': 1, 'n': 2}", "{'at': 9, 'n': 2}", { ignore: "at" }, true],
    ["{'at': 1, 'n': 2}", "{'at': 9, 'n': 3}", { ignore: "at" }, false],
    ["{'n': 2}", '{"n": 2}', {}, false],
  ];
  for (const [baseline, output, { mask, ignore }, same] of rows) {
    const rules = { mask: mask ? [{ regex: compile(mask) }] : [], ignore: ignore ? [compilePath(ignore)] : [] };
    assert.equal(mismatch(baseline, output, rules) === undefined, same, `${baseline} and ${output}`);
  }
});
