import assert from "node:assert/strict";
import { assertExit, folder, freePort, npmServer, OCARINA, start } from "../support/ocarina.ts";
import { onTracker, testStatuses } from "../support/tracker.ts";

const JSON_OUT = ["--output", "json"];
const COUNT_IS_ONE = "{tool: count_issues, expect: {json: {count: 1}}}";
const SETUP = "setup: [{tool: create_issue, args: {title: first}, echo: first}]";

const SUITE = onTracker(`
${SETUP}
tests:
  - name: reads an issue
    steps:
      - tool: get_issue
        args: {id: "{{first.id}}"}
        expect: {rule: output.title == first.title}

  - name: counts wrongly
    steps: [{tool: count_issues, expect: {json: {count: 5}}}]
  - {name: reads later, skip: not built yet, steps: [{tool: crash}]}
  - {name: finds none, known_bug: it is an error, steps: [{tool: get_issue, args: {id: 9}}]}
  - {name: titles, loop: [a, b], steps: [{tool: create_issue, args: {title: "{{item}}"}}]}
teardown: [{tool: get_issue, args: {id: 99}}]
`);

Deno.test("every report has a case for each test, and for a failed teardown", async () => {
  using dir = folder({ "r.yaml": SUITE });
  const reports = ["json", "junit", "html", "markdown"].flatMap((format) => ["--report", `${format}=out.${format}`]);
  const result = await dir.ocarina(["play", "r.yaml", ...reports]);
  assertExit(result, 1);
  const lines = result.stdout.match(/^ *(PASS|FAIL|WARN|SKIP) {2}[^\n]+?(?= {2}|$)/gm);
  assert.deepEqual(lines, [
    "PASS  reads an issue",
    "FAIL  counts wrongly",
    "  FAIL  tool count_issues",
    "SKIP  reads later",
    "WARN  finds none",
    "  WARN  tool get_issue",
    "PASS  titles [a]",
    "PASS  titles [b]",
    "FAIL  teardown",
    "  FAIL  teardown > tool get_issue",
  ]);
  assert.match(result.stdout, /known bug: it is an error[^]*3 passed, 2 failed, 1 known failure, 1 skipped/);
  const report = JSON.parse(dir.read("out.json"));
  assert.deepEqual(report.tests.map(({ name, file, line, status }) => `${file}:${line} ${status} ${name}`), [
    "r.yaml:5 ok reads an issue",
    "r.yaml:11 failed counts wrongly",
    "r.yaml:13 skipped reads later",
    "r.yaml:14 skipped finds none",
    "r.yaml:15 ok titles [a]",
    "r.yaml:15 ok titles [b]",
  ]);
  assert.deepEqual(report.steps.map(({ tool }) => tool[0]).join(""), "cgcgccg");
  const cases = [...dir.read("out.junit").matchAll(/<testcase name="([^"]+)"/g)].map((match) => match[1]);
  assert.deepEqual(cases, [...report.tests.map(({ name }) => name), "teardown"]);
  assert.equal(dir.read("out.html").match(/class="case /g).length, 7);
  assert.equal(dir.read("out.html").match(/class="step /g).length, 7);
  assert.match(dir.read("out.markdown"), /#### ❌ counts wrongly/);
  const verbose = await dir.ocarina(["play", "r.yaml", "-k", "reads an", "--verbose"]);
  assert.match(verbose.stdout, /^PASS {2}reads an issue.*\n {2}PASS {2}setup > tool create_issue.*\n +> .*"first"/);
});

Deno.test("tests are selected by name and by line, and listed without a server", async () => {
  const unreachable = "server: {command: no-such-program}\nrondo: [{list: tools}]";
  using dir = folder({ "r.yaml": SUITE.replace(/teardown.*/, ""), "plain.yaml": unreachable });
  const selected = async (...args) => testStatuses(await dir.ocarina(["play", ...args, ...JSON_OUT]));
  assert.deepEqual(await selected(".", "-k", "reads"), ["ok reads an issue", "skipped reads later"]);
  assert.deepEqual(await selected("r.yaml", "-k", "[b]", "-k", "finds"), ["known finds none", "ok titles [b]"]);
  assert.deepEqual(await selected("r.yaml:9", "r.yaml:14"), ["ok reads an issue", "known finds none"]);
  const listed = await dir.ocarina(["play", ".", "--list", "--server", "no-such-program"]);
  assertExit(listed, 0);
  assert.match(
    listed.stdout,
    /^plain.yaml\nr.yaml:5 {2}reads an issue\n[^]*\(skip: not built yet\)[^]*:15 {2}titles \[b\]\n$/,
  );
  const nothing = [["r.yaml", "-k", "Reads"], ["r.yaml:3"], ["plain.yaml:2"], ["plain.yaml", "-k", "a"], [
    "r.yaml:5",
    "-k",
    "titles",
  ]];
  for (const args of nothing) {
    const result = await dir.ocarina(["play", ...args, "--server", "no-such-program"]);
    assertExit(result, 2);
    assert.match(result.stderr, /selects nothing/);
  }
  dir.write("r.yaml:5", onTracker("tests: [{name: of that very name, steps: [{sleep: 0}]}]"));
  assert.deepEqual(await selected("r.yaml:5"), ["ok of that very name"]);
});

Deno.test("a run in which nothing ran fails, but one shard of it leaves that to merge", async () => {
  using dir = folder({
    "tests.yaml": "setup: [{sleep: 0}]\ntests: [{name: a, when: 'false', steps: [{sleep: 0}]}]",
    "new.yaml": "version: 2\nrondo: [{sleep: 0, when: 'false'}]",
    "old.yaml": "rondo: [{sleep: 0, when: 'false'}]",
    "runs.yaml": "tests: [{name: a, steps: [{sleep: 0}]}]",
  });
  for (const [file, exit] of [["tests.yaml", 1], ["new.yaml", 1], ["old.yaml", 0]]) {
    assertExit(await dir.ocarina(["play", file]), exit);
    assertExit(await dir.ocarina(["play", file, "--dry-run"]), 0);
  }
  for (const [other, exit] of [["runs.yaml", 0], ["new.yaml", 1]]) {
    for (const n of [1, 2]) {
      assertExit(
        await dir.ocarina(["play", "tests.yaml", other, "--shard", `${n}/2`, "--report", `json=${n}.json`]),
        0,
      );
    }
    const merged = await dir.ocarina(["merge", "1.json", "2.json", ...JSON_OUT]);
    assertExit(merged, exit);
    assert.ok(testStatuses(merged).includes("skipped a"));
  }
});

Deno.test("after a server died, setup runs again, and a known crash is no warning", async () => {
  using dir = folder({
    "r.yaml": onTracker(`
${SETUP}
after_each: [{tool: count_issues}]
tests:
  - {name: crashes, known_bug: it does, steps: [{tool: crash}]}
  - {name: dies by itself, known_bug: it does, steps: [{tool: exit_soon}, {sleep: 2s}]}
  - {name: hangs, known_bug: it does, steps: [{tool: hang, timeout: 50ms}]}
  - {name: has its data, steps: [${COUNT_IS_ONE}]}
`),
  });
  const result = await dir.ocarina(["play", "r.yaml", "--strict", ...JSON_OUT]);
  assertExit(result, 0);
  assert.deepEqual(testStatuses(result), ["known crashes", "known dies by itself", "known hangs", "ok has its data"]);
});

Deno.test("a server that fails between calls or at its end fails version 2, and warns in version 1", async () => {
  const between = onTracker("rondo: [{tool: exit_soon}, {sleep: 2s, ignore_errors: true}]");
  const atEnd = onTracker("rondo: [{tool: count_issues}]", "--exit", "3");
  const isolated = onTracker(
    "tests: [{name: a, isolate: true, known_bug: x, steps: [{tool: get_issue, args: {id: 1}}]}]",
    "--exit",
    "3",
  );
  for (const [rondo, status] of [[between, /status 1[^]*a timer threw/], [atEnd, /status 3/], [isolated, /status 3/]]) {
    using dir = folder({ "new.yaml": rondo, "old.yaml": rondo.replace("version: 2", "version: 1") });
    const [failed, warned] = await Promise.all([dir.ocarina(["play", "new.yaml"]), dir.ocarina(["play", "old.yaml"])]);
    assertExit(failed, 1);
    assertExit(warned, 0);
    assert.match(failed.stdout, status);
    assert.match(warned.stderr, status);
    assert.equal(failed.stderr, "");
  }
});

Deno.test("an isolated test has its own process and tmp_dir, and the shared ones go on", async () => {
  using dir = folder({
    "r.yaml": onTracker(`
${SETUP}
tests:
  - name: leaves things behind
    steps: [{tool: create_issue, args: {title: more}}, {run: [touch, "{{tmp_dir}}/left"]}]
  - name: sees none of them
    isolate: true
    loop: [1, 2]
    steps: [${COUNT_IS_ONE}, {tool: create_issue, args: {title: own}}, {run: [mkdir, "{{tmp_dir}}/left"]}]
  - name: still sees them
    steps: [{tool: count_issues, expect: {json: {count: 2}}}, {run: [rm, "{{tmp_dir}}/left"]}]
`),
  });
  assertExit(await dir.ocarina(["play", "r.yaml"]), 0);
  const loaded = await dir.ocarina(["load", "r.yaml", "--iterations", "1"]);
  assertExit(loaded, 0);
});

Deno.test("isolation starts a new HTTP server, or says that a bare url gave only a new session", async () => {
  const [command, ...args] = npmServer("everything", "streamableHttp");
  const tests = "defaults: {isolate: true}\ntests: [{name: port, loop: [1, 2], steps: [{tool: get-env, grab: PORT}]}]";
  const program = JSON.stringify({ command, args, env: { PORT: "{{free_port}}" } });
  const port = freePort();
  using dir = folder({
    "started.yaml": `server: {url: "http://127.0.0.1:{{free_port}}/mcp", start: ${program}}\n${tests}`,
    "bare.yaml": `server: {url: "http://127.0.0.1:${port}/mcp"}\n${tests}`,
  });
  const env = { NODE_OPTIONS: `--require ${import.meta.dirname}/../../fixtures/interop/loopback_only.cjs` };
  const started = await dir.ocarina(["play", "started.yaml", "--verbose"], { env });
  assertExit(started, 0);
  assert.equal(new Set(started.stdout.match(/> \d+$/gm)).size, 2);
  assert.doesNotMatch(started.stdout, /new session/);
  const server = start([command, ...args], { env: { ...env, PORT: String(port) } });
  try {
    await server.seen(/listening/);
    const bare = await dir.ocarina(["play", "bare.yaml"]);
    assertExit(bare, 0);
    assert.match(bare.stdout, /2 isolated tests got only a new session/);
  } finally {
    server.child.kill();
    await server.done;
  }
});

const LOGGING = onTracker(`
secrets: "{{token}}"
tests:
  - name: quiet
    steps: [{tool: log, args: {stderr: of the first test}}]
  - name: loud
    steps:
      - {set: {token: '"s3cr3t" + "-value"'}}
      - {tool: log, args: {stderr: "on stderr {{token}}", message: as a message}}
      - {tool: count_issues, expect: {json: {count: 5}}}
`);

Deno.test("a failed test shows the server's lines of its own time", async () => {
  using dir = folder({ "r.yaml": LOGGING });
  const result = await dir.ocarina(["play", "r.yaml", "--report", "junit=out.xml"]);
  for (const text of [result.stdout, dir.read("out.xml")]) {
    assert.match(text, /on stderr \*\*\*/);
    assert.match(text, /\[info\] db: as a message/);
    assert.doesNotMatch(text, /of the first test|s3cr3t-value/);
  }
});

Deno.test("--server-log shows each line before the step that caused it", async () => {
  using dir = folder({ "r.yaml": LOGGING });
  const { stdout } = await dir.ocarina(["play", "r.yaml", "--server-log"]);
  assert.match(
    stdout,
    /^TEST {2}quiet\n +default \| of the first test\n {2}PASS {2}tool log.*\nPASS {2}quiet.*\nTEST {2}loud\n/,
  );
  assert.match(
    stdout,
    /PASS {2}set token.*\n( +default \| (on stderr \*\*\*|\[info\] db: as a message)\n){2} {2}PASS {2}tool log/,
  );
  const json = await dir.ocarina(["play", "r.yaml", "--server-log", ...JSON_OUT]);
  assert.deepEqual(testStatuses(json), ["ok quiet", "failed loud"]);
  assert.match(json.stderr, /default \| of the first test/);
});

Deno.test("--watch-path plays again when a source changes, failed tests first", async () => {
  using dir = folder({
    "src/deep/answer": "41",
    "r.yaml": `tests:
  - {name: passes, steps: [{sleep: 0}]}
  - {name: answers, steps: [{run: [cat, src/deep/answer], expect: {equals: 42}}]}
`,
  });
  const args = ["play", "r.yaml", "--watch", "--watch-path", "src", "--report", "json=src/report.json"];
  const watching = start([...OCARINA, ...args], { cwd: dir.path });
  await watching.seen(/watching for changes/);
  dir.write("src/deep/answer", "42");
  await watching.seen(/answer changed\n[^]*watching for changes/);
  watching.child.kill("SIGINT");
  const { stdout } = await watching.done;
  assert.deepEqual(stdout.match(/^\w+ {2}\w+/gm), ["PASS  passes", "FAIL  answers", "PASS  answers", "PASS  passes"]);
  assertExit(await dir.ocarina(["play", "r.yaml", "--watch", "--watch-path", "missing"]), 2);
  assertExit(await dir.ocarina(["play", "r.yaml", "--watch-path", "src"]), 2);
});

Deno.test("validate, diff and lock take a file with tests, and serve refuses it", async () => {
  const typo =
    "  - {name: later, skip: x, steps: [{tool: get_issue, args: {id: 1, full: true}, expect: {is_error: true}}]}\n";
  const leak = "  - {name: a, steps: [{set: {n: '1'}}]}\n  - {name: b, steps: [{assert: n == 1}]}\n";
  const adding = (tests) => SUITE.replace("teardown", `${tests}teardown`);
  using dir = folder({ "r.yaml": SUITE, "typo.yaml": adding(typo), "leak.yaml": adding(leak) });
  for (const command of [["validate", "--strict"], ["diff"], ["lock"], ["lock", "--check"]]) {
    assertExit(await dir.ocarina([...command, "r.yaml"]), 0);
  }
  assert.match(
    (await dir.ocarina(["validate", "typo.yaml"])).text,
    /error: the tool "get_issue" has no argument "full"/,
  );
  const leaked = await dir.ocarina(["play", "leak.yaml"]);
  assertExit(leaked, 2);
  assert.match(leaked.stderr, /a test's variables end with it/);
  const served = await dir.ocarina(["serve", "r.yaml"]);
  assertExit(served, 2);
  assert.match(served.stderr, /has tests, and cannot be served/);
});

Deno.test("rows run every test, JSON rows keep their types, and a cell of the wrong type stops the run", async () => {
  using dir = folder({
    "r.yaml": "version: 2\nkeys: {n: 1}\ntests: [{name: 'above {{n}}', steps: [{assert: n > 1 && size(ids) == 2}]}]",
    "rows.json": '[{"n": 2, "ids": [1, 2]}, {"n": 3, "ids": [3, 4]}]',
    "rows.csv": "n,ids\n2,ab\nthree,cd\n",
    "latin.csv": Uint8Array.from("n,ids\n2,\xe9a\n", (char) => char.charCodeAt(0)),
  });
  const typed = await dir.ocarina(["play", "r.yaml", "--data", "rows.json", "-k", "above 3", ...JSON_OUT]);
  assert.deepEqual(testStatuses(typed), ["ok above 3 (row 2/2 ids=[3,4],n=3)"]);
  for (
    const [file, message] of [["rows.csv", /rows.csv, row 2: the variable "n" must be a number/], [
      "latin.csv",
      /not UTF-8/,
    ]]
  ) {
    const result = await dir.ocarina(["play", "r.yaml", "--data", file]);
    assertExit(result, 2);
    assert.match(result.stderr, message);
    assert.equal(result.stdout, "");
  }
});

Deno.test("a crash that another test caused is no known bug, and a hook on the new server says why it fails", async () => {
  using dir = folder({
    "r.yaml": onTracker(`
${SETUP}
teardown: [{tool: get_issue, args: {id: 1}}]
tests:
  - {name: a, steps: [{tool: exit_soon, args: {ms: 1000}}]}
  - {name: b, known_bug: another, steps: [{sleep: 4s}, {tool: crash}]}
`),
  });
  const result = await dir.ocarina(["play", "r.yaml", ...JSON_OUT]);
  assert.deepEqual(testStatuses(result), ["ok a", "failed b"]);
  assert.match(JSON.parse(result.stdout).failures.at(-1), /no issue 1[^]*setup has not run on the new one/);
});

Deno.test("load fails where only hooks ran", async () => {
  using dir = folder({ "r.yaml": onTracker(`${SETUP}\ntests: [{name: a, when: "false", steps: [${COUNT_IS_ONE}]}]`) });
  const result = await dir.ocarina(["load", "r.yaml", "--iterations", "2"]);
  assertExit(result, 1);
  assert.match(result.text, /no test ran/);
});

Deno.test("the merge of a load fails where only hooks ran in every shard", async () => {
  const text = onTracker(`${SETUP}\ntests: [{name: a, when: row == "yes", steps: [${COUNT_IS_ONE}]}]`);
  for (const [rows, exit] of [["no\nno", 1], ["no\nyes", 0]] as const) {
    using dir = folder({ "r.yaml": text, "rows.csv": `row\n${rows}\n` });
    const flags = (n: number) => `--data rows.csv --iterations 2 --shard ${n}/2 --report json=${n}.json`.split(" ");
    await Promise.all([1, 2].map((n) => dir.ocarina(["load", "r.yaml", ...flags(n)])));
    const merged = await dir.ocarina(["merge", "1.json", "2.json"]);
    assertExit(merged, exit);
    assert.equal(/no test ran/.test(merged.text), exit === 1);
  }
});

Deno.test("a test's time does not include the start or the end of its server", async () => {
  using dir = folder({ "r.yaml": onTracker("tests: [{name: first, isolate: true, steps: [{tool: count_issues}]}]\n") });
  const result = await dir.ocarina(["play", "r.yaml", "--shard", "1/1", ...JSON_OUT]);
  assertExit(result, 0);
  const [test] = JSON.parse(result.stdout).run.suites[0].cases;
  const [step] = test.steps;
  assert.equal(test.startedAt, step.startedAt);
  assert.equal(test.startedAt + test.durationMs, step.startedAt + step.durationMs);
});

Deno.test("the shared teardown is listed with the last test that shared it", async () => {
  using dir = folder({
    "r.yaml": onTracker(`
teardown: [{assert: "true"}]
tests:
  - {name: shares, steps: [{assert: "true"}]}
  - {name: alone, isolate: true, steps: [{assert: "true"}]}
  - {name: empty, isolate: true, loop: [], steps: [{assert: "true"}]}
  - {name: later, skip: not built yet, steps: [{assert: "true"}]}
`),
  });
  const { steps } = JSON.parse((await dir.ocarina(["play", "r.yaml", ...JSON_OUT])).stdout);
  const owners = steps.filter(({ path }) => path?.[0] === "teardown").map(({ test }) => test);
  assert.deepEqual(owners, ["shares", "alone", "empty"]);
});

Deno.test("a failed step names its own loop's item, and leaves its test's to the test", async () => {
  const steps = '[{name: check, loop: [inner], assert: "false"}]';
  using dir = folder({ "r.yaml": onTracker(`tests: [{name: t, loop: [outer], steps: ${steps}}]\n`) });
  const { stdout } = await dir.ocarina(["play", "r.yaml"]);
  assert.match(stdout, /^FAIL {2}t \[outer\].*\n {2}FAIL {2}check \(item inner\)/);
});
