import assert from "node:assert/strict";
import { fixture, folder, serverBlock } from "../support/ocarina.ts";

Deno.test("no piece of a secret shows where a path, a pattern or an expression fails on it", async () => {
  using dir = folder({
    "rondo.yaml": `server: ${serverBlock(fixture("lab.ts"))}
keys: {s: "{{env.API_TOKEN}}"}
rondo:
  - {tool: data, args: {a: 1}, grab: "{{s}}.x"}
  - {tool: data, args: {a: [{b: 1}]}, grab: 'a.#(b=="{{s}}")'}
  - {tool: data, args: {a: "{{s}}"}, expect: {rule: "{output.a: 1}[s + s] == 1"}}
  - {tool: say, args: {text: a}, expect: {matches: "^{{s}}("}}
  - assert: int(s) == 1
  - assert: bool(s)
  - assert: '"a".matches(s)'
  - {tool: shaped, args: {sum: "{{s}}"}}
`,
  });
  const env = { API_TOKEN: 'first.half"[second half' };
  const result = await dir.ocarina(["play", "rondo.yaml", "--trace", "--report", "json=report.json"], { env });
  assert.equal(JSON.parse(dir.read("report.json")).failed, 8, result.text);
  assert.match(result.text, /\*\*\*/);
  assert.doesNotMatch(result.text + dir.read("report.json"), /first\W*half|second\W*half/);
});
