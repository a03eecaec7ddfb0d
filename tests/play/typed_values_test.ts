/** Values keep their types through the built binary. tests/engine has the rules in full. */
import assert from "node:assert/strict";
import { lab, statuses } from "../support/lab.ts";
import { assertExit } from "../support/ocarina.ts";

Deno.test("a grabbed string is no number, and a null goes back to the server as null", async () => {
  using dir = lab({
    "r.yaml": `server: lab
rondo:
  - {name: string, tool: data, args: {a: "123"}, grab: a, expect: {json: 123}}
  - {name: "null", loop: [null], tool: data, args: {a: "{{item}}"}, expect: {equals: {a: null}}}
`,
  });
  assert.deepEqual(statuses(await dir.ocarina(["play", "r.yaml", "--output", "json"])), ["failed string", "ok null"]);
});

Deno.test("a snapshot of plain text sees how a number is written, and one of JSON does not", async () => {
  using dir = lab({ "r.yaml": 'server: lab\nrondo:\n  - {tool: say, args: {text: "{{text}}"}}\n' });
  for (
    const [before, after, exit] of [["1.10", "1.1", 1], ["1e3", "1000", 1], ["true", "true ", 1], [
      "[1.10]",
      "[1.1]",
      0,
    ]] as const
  ) {
    assertExit(await dir.ocarina(["play", "r.yaml", "--update", "-e", `text=${before}`]), 0);
    assertExit(await dir.ocarina(["play", "r.yaml", "--snapshot", "-e", `text=${after}`]), exit);
  }
});

Deno.test("size() of text that contains a list is a warning, which --strict fails on", async () => {
  using dir = lab({ "r.yaml": "keys: {ids: [7]}\nrondo:\n  - assert: size(ids) >= 2\n" });
  assert.match((await dir.ocarina(["play", "r.yaml"])).stderr, /^warning: r\.yaml:3:5: .*size\(/);
  assertExit(await dir.ocarina(["play", "r.yaml", "--strict"]), 1);
});
