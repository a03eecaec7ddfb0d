/** What a failed step shows of its cause. */
import assert from "node:assert/strict";
import { lab } from "../support/lab.ts";
import { assertExit } from "../support/ocarina.ts";

Deno.test("a failure in a loop has its item on the FAIL line, and its arguments below", async () => {
  using dir = lab({
    "r.yaml": `server: lab
secrets: [s3cret-item]
rondo:
  - {tool: say, loop: [tea, milk, s3cret-item], args: {text: "{{item}}!"}, expect: {contains: tea}}
  - {name: "say {{item}}", tool: say, loop: [salt], args: {text: "{{item}}"}, expect: {contains: tea}}
  - {loop: [outer], block: [{loop: [{id: 1}], assert: "false"}]}
`,
  });
  const { stdout } = await dir.ocarina(["play", "r.yaml", "--report", "markdown=r.md"]);
  const titles = Array.from(stdout.matchAll(/^(\w{4} {2}.*?)(?: {2}|$)/gm), ([, title]) => title);
  assert.deepEqual(titles, [
    "PASS  tool say",
    "FAIL  tool say (item milk)",
    "FAIL  tool say (item ***)",
    "FAIL  say salt",
    'FAIL  assert false (item outer > {"id":1})',
  ]);
  assert.match(stdout, /\| +args +\{"text":"milk!"\}/);
  assert.match(dir.read("r.md"), /item milk/);
  assert.doesNotMatch(stdout.replace(/.*loop:.*/g, ""), /s3cret/);
});

Deno.test("the JSON report has the items of a step in a loop, however it ended", async () => {
  using dir = lab({
    "r.yaml": `server: lab
secrets: [s3cret-item]
rondo:
  - {tool: say, loop: [tea, milk, salt], when: item != "salt", args: {text: "{{item}}"}, expect: {contains: tea}}
  - {tool: say, loop: [s3cret-item], parallel: true, args: {text: hello}}
  - {loop: [outer], block: [{loop: [{id: 1}], assert: "true"}, {name: "is {{item}}", loop: [1], assert: "true"}]}
  - {tool: say, args: {text: hello}}
`,
  });
  const { stdout } = await dir.ocarina(["play", "r.yaml", "--output", "json"]);
  assert.deepEqual(JSON.parse(stdout).steps.map(({ status, items }) => [status, items]), [
    ["ok", ["tea"]],
    ["failed", ["milk"]],
    ["skipped", ["salt"]],
    ["ok", ["***"]],
    ["ok", ["outer", '{"id":1}']],
    ["ok", ["outer"]],
    ["ok", undefined],
  ]);
});

Deno.test("a json check shows only the paths that differ", async () => {
  const extra = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`extra${index}`, index]));
  const args = { ...extra, State: "open", id: 1, user: { ...extra, name: "Ada" } };
  const json = { state: "open", id: 1, user: { name: "Ada", role: "admin" } };
  using dir = lab({
    "r.yaml": JSON.stringify({ server: "lab", rondo: [{ tool: "data", args, expect: { json } }] }, null, 1),
  });
  const { stdout } = await dir.ocarina(["play", "r.yaml"]);
  const diff = Array.from(stdout.matchAll(/\| {2}([-+] [\w.]+: .*)/g), ([, line]) => line);
  assert.deepEqual(diff, ['- state: "open"', "+ state: (absent)", '- user.role: "admin"', "+ user.role: (absent)"]);
  assert.match(stdout, /did you mean "State" for "state"\?/);
  assert.doesNotMatch(stdout, /extra/);
});

Deno.test("a command with a relative path that is missing says where it was looked for", async () => {
  using dir = lab({ "tests/r.yaml": "server: {command: venv/bin/python, cwd: .}\nrondo: [{list: tools}]\n" });
  const { stdout } = await dir.ocarina(["play", "tests/r.yaml"]);
  assert.match(stdout, /no such file[^]*looked for at \S+.tests.venv.bin.python; in a rondo, cwd/);
});

Deno.test("a path or a rule that overlooks the map around a result is told of it", async () => {
  using dir = lab({
    "path.yaml":
      "version: 2\nserver: lab\nrondo: [{tool: data, unchecked: true, args: {result: [{id: 1}]}, grab: 0.id}]\n",
    "rule.yaml":
      "version: 2\nserver: lab\nrondo: [{tool: data, unchecked: true, args: {result: []}, expect: {rule: size(output) > 0}}]\n",
  });
  assert.match((await dir.ocarina(["play", "path.yaml"])).stdout, /wraps its value: put "result\." before "0"/);
  const strict = await dir.ocarina(["play", "rule.yaml", "--strict"]);
  assertExit(strict, 1);
  assert.match(strict.stderr, /size\(\) sees the map \{"result": …\}/);
});
