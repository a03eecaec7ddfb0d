import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "junit2json";
import MarkdownIt from "markdown-it";
import { assertExit, folder, npmServer, OCARINA, serverBlock, start, until } from "../support/ocarina.ts";

const SERVER = `server: ${serverBlock(npmServer("everything"))}`;
const FILES = { json: "out/r.json", junit: "out/r.xml", markdown: "out/r.md", html: "out/r.html" };
const ALL = Object.entries(FILES).flatMap(([format, path]) => ["--report", `${format}=${path}`]);
type Folder = ReturnType<typeof folder>;

/** Every report has these counts, each read as its readers would. */
async function assertCounts(dir: Folder, exit: number, [passed, failed, skipped]: number[]) {
  const json = JSON.parse(dir.read(FILES.json));
  assert.deepEqual(
    [json.ok, json.exit, json.total, json.passed, json.failed, json.skipped, json.failures.length],
    [exit === 0, exit, passed + failed + skipped, passed, failed, skipped, failed],
  );
  const junit = await parse(dir.read(FILES.junit));
  const cases = junit.testsuite.flatMap((suite) => suite.testcase);
  assert.deepEqual([junit.tests, junit.failures, junit.skipped], [json.total, failed, skipped]);
  assert.deepEqual([cases.length, cases.filter((each) => each.failure).length], [json.total, failed]);
  const tally = `${passed} passed, ${failed} failed, ${skipped} skipped in `;
  const heading = `<h2>${exit ? "❌" : "✅"} ocarina play: ${tally}`;
  assert.ok(new MarkdownIt().render(dir.read(FILES.markdown)).startsWith(heading));
  assert.ok(dir.read(FILES.html).includes(`${exit ? "Failed" : "Passed"}</span> <span id="tally">${tally}`));
  return { json, cases };
}

Deno.test("a failing run shows the same diff in every format", async () => {
  using dir = folder({
    "a.yaml": `${SERVER}
rondo:
  - {name: greets, tool: echo, args: {message: hi}, expect: {contains: hi}}
  - name: poem
    tool: echo
    args: {message: "roses\\nare red\\nviolets"}
    expect: {equals: "Echo: roses\\nare blue\\nviolets"}
  - {name: unwanted, tool: echo, args: {message: hi}, when: "false"}
  - {name: text, resource: "demo://resource/dynamic/text/1"}
`,
  });
  const result = await dir.ocarina(["play", "a.yaml", ...ALL], { env: { GITHUB_ACTIONS: "true" } });
  assertExit(result, 1);
  const { json, cases } = await assertCounts(dir, 1, [2, 1, 1]);
  const { name, server, tool, status, file, line, duration_ms } = json.steps[1];
  assert.deepEqual([name, server, tool, status, file, line], ["poem", "default", "echo", "failed", "a.yaml", 4]);
  assert.ok(Number.isInteger(duration_ms));
  assert.equal(json.steps[3].resource, "demo://resource/dynamic/text/1");
  assert.equal(cases[1].classname, "default");
  const [, annotation] = /^::error file=a.yaml,line=7,col=\d+,title=poem::(.*)$/m.exec(result.stdout)!;
  const page = dir.read(FILES.html).replace(/<[^>]*>/g, "");
  const texts = [result.stdout, json.failures[0], cases[1].failure[0].inner, dir.read(FILES.markdown), page];
  for (const text of [...texts, decodeURIComponent(annotation)]) {
    assert.match(text, /Echo: roses\n[ |]*- are blue\n[ |]*\+ are red\n[ |]*violets/);
  }
});

Deno.test("rescued and ignored failures are failures in no report", async () => {
  using dir = folder({
    "a.yaml": `rondo:
  - {assert: "1 == 2", ignore_errors: true}
  - block: [{assert: "1 == 3"}]
    rescue: [{assert: "true"}]
`,
  });
  const result = await dir.ocarina(["play", "a.yaml", ...ALL], { env: { GITHUB_ACTIONS: "true" } });
  assertExit(result, 0);
  const { json } = await assertCounts(dir, 0, [1, 0, 2]);
  assert.deepEqual(json.steps.map((step) => step.recovered), ["ignored", "rescued", undefined]);
  assert.deepEqual(result.stdout.match(/^::\w+/gm), ["::warning", "::warning"]);
});

for (
  const [what, exit, rondo] of [
    ["a wrong file", 2, "rondo:\n  - tol: echo\n"],
    ["a missing server", 3, "server: {command: no-such-program-here}\nrondo:\n  - tool: echo\n"],
  ] as const
) {
  Deno.test(`${what} is a failure in every report, and stdout holds the format alone`, async () => {
    using dir = folder({ "a.yaml": rondo });
    const env = { GITHUB_ACTIONS: "true" };
    const result = await dir.ocarina(["play", "a.yaml", "--output", "json", ...ALL], { env });
    assertExit(result, exit);
    const { json } = await assertCounts(dir, exit, [0, 1, 0]);
    assert.deepEqual(JSON.parse(result.stdout), json);
    assert.match(result.stderr, /^::error file=a.yaml,line=\d/m);
  });
}

Deno.test("an interrupted run writes its reports, which say so", async () => {
  using dir = folder({ "a.yaml": `rondo:\n  - {name: first, assert: "true"}\n  - sleep: 10m\n` });
  const running = start([...OCARINA, "play", "a.yaml", ...ALL], { cwd: dir.path });
  await running.seen(/PASS +first/);
  Deno.kill(running.child.pid!, "SIGINT");
  assertExit(await running.done, 130);
  assert.match((await assertCounts(dir, 130, [1, 1, 0])).json.failures[0], /interrupted/);
});

Deno.test("a wrong flag, and a kill that follows a signal, leave no green report of an earlier run", async () => {
  using dir = folder({
    "green.yaml": "rondo: [{assert: true}]",
    "hangs.yaml": "rondo: [{block: [{name: first, assert: true}, {sleep: 1h}], always: [{sleep: 1h}]}]",
  });
  for (const flags of [["--snapshto"], ["--output", "xml"], ["--jobs", "1", "--jobs", "2"]]) {
    assertExit(await dir.ocarina(["play", "green.yaml", ...ALL]), 0);
    assertExit(await dir.ocarina(["play", ...flags, "green.yaml", ...ALL]), 2);
    await assertCounts(dir, 2, [0, 1, 0]);
  }
  assertExit(await dir.ocarina(["play", "green.yaml", ...ALL]), 0);
  const running = start([...OCARINA, "play", "hangs.yaml", ...ALL], { cwd: dir.path });
  await running.seen(/PASS +first/);
  running.child.kill("SIGTERM");
  await until(() => dir.read(FILES.html).includes("exit 143")).finally(() => running.child.kill("SIGKILL"));
  await running.done;
  await assertCounts(dir, 143, [0, 1, 0]);
});

Deno.test("a report that cannot be written is found before the run", async () => {
  const touch = JSON.stringify(["node", "-e", "fs.writeFileSync('ran', '')"]);
  using dir = folder({ "a.yaml": `rondo:\n  - run: ${touch}\n`, "folder/file": "" });
  const wrong: [string[], RegExp][] = [
    [["html=folder"], /cannot write folder: it is a folder/],
    [["html=folder/file/r.html"], /cannot write folder\/file\/r.html/],
    [["r.html"], /takes FORMAT=PATH/],
    [["json=-"], /use --output json/],
    [["juint=r.xml"], /did you mean "junit"/],
    [["json=./a.yaml"], /would replace .\/a.yaml/],
    [["json=r", "html=./r"], /two reports/],
  ];
  for (const [reports, message] of wrong) {
    const result = await dir.ocarina(["play", "a.yaml", "--output=junit", ...reports.map((r) => `--report=${r}`)]);
    assertExit(result, 2);
    assert.match(result.stderr, message);
    assert.equal((await parse(result.stdout)).failures, 1);
  }
  assert.ok(!existsSync(join(dir.path, "ran")));
});

Deno.test("a report that is lost during the run fails it, also in the other reports", async () => {
  const block = JSON.stringify(["node", "-e", "fs.mkdirSync('late.html')"]);
  using dir = folder({ "a.yaml": `rondo:\n  - run: ${block}\n` });
  const result = await dir.ocarina(["play", "a.yaml", ...ALL, "--report", "html=late.html"]);
  assertExit(result, 2);
  assert.match(result.stderr, /cannot write late.html/);
  await assertCounts(dir, 2, [1, 1, 0]);
});

Deno.test("report files mask secrets, and what is shaped like one", async () => {
  const shaped = "ghp_" + "a1B2c3D4e5".repeat(4).slice(0, 36);
  using dir = folder({
    "a.yaml": `${SERVER}
rondo:
  - {tool: echo, args: {message: "{{env.API_TOKEN}} {{env.FOUND}}"}, expect: {equals: other}}
`,
  });
  const env = { API_TOKEN: "planted<&>value", FOUND: shaped };
  assertExit(await dir.ocarina(["play", "a.yaml", "--shard", "1/1", ...ALL], { env }), 1);
  for (const path of Object.values(FILES)) {
    assert.match(dir.read(path), /Echo: \*\*\* \*\*\*/, path);
    assert.doesNotMatch(dir.read(path), /planted|a1B2c3/, path);
  }
});

Deno.test("warnings are in the reports, and --strict fails on one, or where nothing was checked", async () => {
  using dir = folder({
    "a.yaml": "rondo: [{assert: true}]",
    "b.yaml": "rondo: [{assert: false, ignore_errors: true}]",
  });
  const warned = ["play", "a.yaml", "-e", "unread=1", "--shard", "1/1", ...ALL];
  assertExit(await dir.ocarina(warned), 0);
  assert.deepEqual(JSON.parse(dir.read(FILES.json)).warnings, ["-e unread: nothing reads this variable"]);
  for (const path of [FILES.markdown, FILES.html]) assert.match(dir.read(path), /warning: -e unread/);
  assert.match((await dir.ocarina(["merge", FILES.json])).stderr, /^warning: -e unread/);
  assertExit(await dir.ocarina(["merge", FILES.json, "--strict"]), 1);
  assert.match((await dir.ocarina([...warned, "--strict"])).stdout, /^FAIL {2}--strict\n.*-e unread/m);
  await assertCounts(dir, 1, [1, 1, 0]);

  assert.match((await dir.ocarina(["play", "b.yaml"])).stdout, /nothing was checked: none passed/);
  const exits = { "a.yaml": 0, "b.yaml": 1, "a.yaml --dry-run": 0, "a.yaml --shard 2/2": 0 };
  for (const [words, exit] of Object.entries(exits)) {
    assertExit(await dir.ocarina(["play", "--strict", ...words.split(" ")]), exit);
  }
});
