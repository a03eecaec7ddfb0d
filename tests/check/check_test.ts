/** `ocarina check` as a command: its flags, its reports, and servers that misbehave as a whole. */
import assert from "node:assert/strict";
import { objectOrEmpty, tryParseJson } from "../../src/base/json.ts";
import { UNKNOWN_NAME } from "../../src/features/check/check.ts";
import { CHECKS } from "../../src/features/check/table.ts";
import { REVISIONS } from "../../src/mcp/protocol/types.ts";
import { startOAuthSetup } from "../oauth/support.ts";
import { assertExit, fixture, folder, freePort, npmServer, OCARINA, ocarina, start } from "../support/ocarina.ts";
import { checkAsJson, type CheckRow, plantedOverHttp } from "../support/planted.ts";

const planted = (fault: string, revisions = "2025-11-25") => fixture("check/server.ts", fault, revisions);
const rowOf = ({ checks }: { checks: CheckRow[] }, id: string) => checks.find((each) => each.id === id)!;
const revisionsOf = ({ checks }: { checks: CheckRow[] }) => [...new Set(checks.map(({ protocol }) => protocol))];
const methodOf = (body: string) => /"method":"([^"]*)"/.exec(body)?.[1];

Deno.test("each check has an id of its own", () => {
  assert.equal(new Set(CHECKS.map(({ id }) => id)).size, CHECKS.length);
});

Deno.test("each check has its rule under exactly one level", () => {
  for (const { id, must, should, advice } of CHECKS) assert.equal([must, should, advice].filter(Boolean).length, 1, id);
});

Deno.test("check on a real stdio server shows each finding with its frames, rule and link", async () => {
  const result = await ocarina(["check", "--timeout", "60s", ...npmServer("everything")]);
  assertExit(result, 0);
  const warned = [...result.stdout.matchAll(/^WARN {2}(\S+)/gm)].map(([, id]) => id);
  assert.deepEqual(warned, ["bad-params-code", "logging-bad-level", "tools-unknown"]);
  assert.match(result.stdout, /> .*"method":"logging\/setLevel".*\n.*< .*"code":-32603/);
  assert.match(result.stdout, /SHOULD: Refuse a log level.*\n.*specification\/2025-11-25\/server\/utilities\/logging#/);
  assert.match(result.stdout, /ADVICE: Answer a call to a tool that does not exist/);
  assert.deepEqual(result.stdout.match(/^(PASS|SKIP) {2}\D*/gm), ["PASS  "]);
  assert.match(result.stdout, /^WARN {2}tools-unknown[^]*^PASS {2}(\d+) checks[^]*^\1 passed, 0 failed, 3 warnings, /m);
  assert.match(result.stdout, /, \d+ not applicable in \S+\n$/);
  assert.match(result.stdout, /2026-07-28 was not checked: server\/discover got error -32601/);
  assert.doesNotMatch(result.stdout, /http-origin/);
});

Deno.test("check tries a revision with sessions and the stateless one, unless one is pinned", async () => {
  const both = await checkAsJson(planted("none", REVISIONS.join(",")));
  assert.deepEqual([both.report.ok, both.red, revisionsOf(both)], [true, [], ["2025-11-25", "2026-07-28"]]);
  await using server = plantedOverHttp("none", [...REVISIONS]);
  for (const revision of REVISIONS) {
    const pinned = await checkAsJson(["--protocol", revision, server.url]);
    assert.deepEqual([pinned.code, pinned.red, revisionsOf(pinned)], [0, [], [revision]]);
  }
});

Deno.test("a pinned revision that the server lacks is exit 3", async () => {
  await using server = plantedOverHttp("none", ["2025-11-25"]);
  for (const revision of ["2025-06-18", "2026-07-28"]) {
    const result = await checkAsJson(["--protocol", revision, server.url]);
    assertExit(result, 3);
    assert.match(result.stderr, new RegExp(`does not speak ${revision}`));
  }
});

Deno.test("what a server does not declare is not applicable", async () => {
  await using server = plantedOverHttp("bare");
  const { checks, red } = await checkAsJson([server.url]);
  assert.deepEqual(red, []);
  const dependent = checks.filter(({ id }) =>
    /^(tools|resources|templates|prompts|completion|logging|portable)/.test(id)
  );
  assert.ok(dependent.length > 60);
  assert.deepEqual(dependent.filter(({ status }) => status !== "not_applicable"), []);
});

Deno.test("check calls only read-only tools, and no name that another tool shares", async () => {
  for (const [fault, wanted] of [["none", ["add", "region", "research"]], ["twin", ["region", "research"]]] as const) {
    await using server = plantedOverHttp(fault);
    await checkAsJson([server.url]);
    assert.deepEqual([...new Set(server.ran)], wanted);
  }
});

Deno.test("--strict fails on a warning, and a baseline excuses what it lists", async () => {
  await using server = plantedOverHttp("tools-unknown");
  using files = folder({ "all.txt": "tools-unknown\nping\n", "one.txt": "tools-unknown@2025-11-25\n" });
  const strict = (...more: string[]) => checkAsJson(["--strict", ...more, server.url], { cwd: files.path });
  const bare = await strict();
  assert.deepEqual([bare.code, bare.report.ok, rowOf(bare, "tools-unknown").status], [1, false, "fail"]);
  const all = await strict("--baseline", "all.txt");
  assert.deepEqual([all.code, all.red.map(({ known }) => known), all.report.now_passing], [0, [true, true], ["ping"]]);
  const one = await strict("--baseline", "one.txt");
  assert.deepEqual([one.code, one.red.map(({ known }) => known)], [1, [true, undefined]]);
  const text = await files.ocarina(["check", "--baseline", "all.txt", server.url]);
  assert.match(text.stdout, /WARN {2}tools-unknown.*\(known failure\)/);
  assert.match(text.stdout, / 0 failed, 2 known failures, /);
  assert.match(text.stdout, /ping is in the baseline, and now passes/);
  const verbose = await files.ocarina(["check", "--verbose", "--baseline", "all.txt", server.url]);
  for (const more of [/got a result with isError/, /PASS {2}ping.*\n.*> POST/, /SKIP {2}batch/]) {
    assert.match(verbose.stdout, more);
    assert.doesNotMatch(text.stdout, more);
  }
});

Deno.test("a word narrows a baseline's entry, and a crash that an entry excuses is still reported", async () => {
  using files = folder({ "word.txt": "tools-unknown:isError", "all.txt": "tools-unknown" });
  const checked = (file: string, fault: string) =>
    checkAsJson(["--strict", "--baseline", file, ...planted(fault)], { cwd: files.path });
  const dies = `die-at:${UNKNOWN_NAME}","arguments`;
  const [same, fixed, worse, hidden] = await Promise.all([
    checked("word.txt", "tools-unknown"),
    checked("word.txt", "none"),
    checked("word.txt", dies),
    checked("all.txt", dies),
  ]);
  assert.deepEqual([same, fixed, worse, hidden].map(({ code, report }) => [code, report.now_passing]), [
    [0, []],
    [0, ["tools-unknown:isError"]],
    [1, []],
    [0, []],
  ]);
  assert.match(hidden.report.remarks.join(), /the baseline excuses tools-unknown, in which .*exited with status 7/);
});

Deno.test("a baseline with words must cover every finding of a check", async () => {
  await using server = plantedOverHttp("bad-params-code", ["2025-11-25"]);
  using files = folder();
  for (const [words, code] of [["tools/call prompts/get", 1], ["tools/call prompts/get resources/read", 0]] as const) {
    files.write("known.txt", `${words} ping`.replace(/\S+/g, "bad-params-code:$&"));
    const result = await checkAsJson(["--strict", "--baseline", "known.txt", server.url], { cwd: files.path });
    assert.deepEqual([result.code, result.report.now_passing], [code, ["bad-params-code:ping"]]);
  }
});

Deno.test("anonymous requests stay on the server's origin, and a fixed token needs no metadata", async () => {
  let visits = 0;
  await using elsewhere = plantedOverHttp("none", [], () => {
    visits++;
    return new Response();
  });
  const cases: [number, Record<string, string>, string[]][] = [
    [401, { "www-authenticate": "Bearer" }, ["pass", "pass", "not_applicable"]],
    [401, { "www-authenticate": `Bearer resource_metadata="${elsewhere.url}"` }, ["pass", "pass", "not_applicable"]],
    [401, { "www-authenticate": 'Bearer resource_metadata="/relative"' }, ["pass", "pass", "fail"]],
    [302, { location: elsewhere.url }, ["warn", "warn", "not_applicable"]],
    [429, {}, ["warn", "warn", "not_applicable"]],
  ];
  for (const [status, headers, wanted] of cases) {
    await using server = plantedOverHttp("none", ["2025-11-25"], (_, sent) => {
      if (sent.get("authorization") !== `Basic ${btoa("me:planted-pw")}`) {
        return new Response(null, { status, headers });
      }
    });
    const { checks, code } = await checkAsJson([server.url.replace("//", "//me:planted-pw@")]);
    assert.deepEqual(checks.filter(({ id }) => id.startsWith("auth-")).map(({ status }) => status), wanted);
    assert.equal(code, wanted.includes("fail") ? 1 : 0);
  }
  assert.equal(visits, 0);
  await using open = plantedOverHttp();
  const { checks } = await checkAsJson(["-H", "Authorization: Bearer planted-token", open.url]);
  assert.deepEqual(checks.filter(({ id, status }) => id.startsWith("auth-") && status !== "not_applicable"), []);
});

Deno.test("a login is left out of anonymous requests, and its server must have metadata", async () => {
  await using at = await startOAuthSetup();
  await at.login();
  const authChecks = async () => {
    const { stdout } = await at.ocarina(["check", "--output", "json", "--protocol", "2025-11-25", at.url]);
    return JSON.parse(stdout).checks.filter(({ id }) => id.startsWith("auth-"));
  };
  assert.deepEqual((await authChecks()).map(({ status }) => status), ["pass", "pass", "pass"]);
  at.server.intercept = ({ url, headers }) =>
    !headers.has("authorization") &&
    new Response(null, { status: url === at.url ? 401 : 404, headers: { "www-authenticate": "Bearer" } });
  const { status, message } = (await authChecks()).at(-1);
  assert.deepEqual([status, message], ["fail", "the server takes OAuth tokens, and has no metadata"]);
});

Deno.test("a crash fails the check that caused it", async () => {
  const deaths: [string[], code: number, ids: string, RegExp][] = [
    [
      planted("die:notifications/cancelled"),
      1,
      "cancel-ignored,cancel-running",
      /^after a cancellation of a finished request, ping/,
    ],
    [planted('die-at:"name":"add"'), 1, "tools-call", /^the tool "add": .*exited/],
    [planted("die:initialize", "2026-07-28"), 0, "initialize-refusal", /^initialize got no reply/],
  ];
  for (const [server, code, ids, pattern] of deaths) {
    const result = await checkAsJson(server);
    assert.deepEqual([result.code, result.redIds.join()], [code, ids]);
    assert.match(result.red[0].message, pattern);
  }
});

Deno.test("without sessions, a stream that ends before its reply is not resumed", async () => {
  let reply = "";
  const stream = (text: string) => new Response(text, { headers: { "content-type": "text/event-stream" } });
  await using server = plantedOverHttp("none", ["2026-07-28"], (body, headers) => {
    if (headers.has("last-event-id")) return stream(`data: ${reply}\n\n`);
    if (methodOf(body) !== "prompts/list") return;
    reply = JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(body).id, result: { prompts: [] } });
    return stream("id: 1\nretry: 1\ndata:\n\n");
  });
  assert.match(rowOf(await checkAsJson([server.url]), "prompts-list").message, /no JSON-RPC reply/);
});

Deno.test("over stdio, a call's frames show the progress that came for it", async () => {
  const { message, frames } = rowOf(await checkAsJson(planted("progress")), "progress");
  assert.match(message, /did not increase/);
  assert.ok(frames!.some((frame) => frame.includes("notifications/progress")), frames!.join("\n"));
});

Deno.test("a request from the server is answered even if it lacks jsonrpc", async () => {
  const answers: string[] = [];
  await using server = plantedOverHttp("none", ["2025-11-25"], (body) => {
    if (body.includes('"id":"bare"')) answers.push(body);
    if (methodOf(body) !== "logging/setLevel") return undefined;
    const events = [{ id: "bare", method: "ping" }, { jsonrpc: "2.0", id: JSON.parse(body).id, result: {} }];
    const stream = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
    return new Response(stream, { headers: { "content-type": "text/event-stream" } });
  });
  assert.equal(rowOf(await checkAsJson([server.url]), "only-messages").status, "fail");
  assert.equal(answers[0], '{"jsonrpc":"2.0","id":"bare","result":{}}');
});

Deno.test("findings keep the words that released baselines may quote", async () => {
  const entries = [
    ["reply-id", "fits", "2025-11-25"],
    ["version-negotiation", "agreed", "2025-11-25"],
    ["tools-order", "tools", "2026-07-28"],
  ];
  for (const [id, word, revision] of entries) {
    const { message } = rowOf(await checkAsJson(planted(id, revision)), id);
    assert.ok(message.split(" ").includes(word), message);
  }
});

Deno.test("a wrong baseline or flag is exit 2, before the server starts", async () => {
  using files = folder({ "known.txt": "pnig\n" });
  for (
    const [flags, pattern] of [
      [["--baseline", "known.txt"], /known\.txt:1:1[^]*did you mean "ping"/],
      [["--baseline", "missing.txt"], /cannot read missing\.txt/],
      [["--quiet", "--verbose"], /cannot be used together/],
      [["--timeout", "0"], /--timeout must be above 0/],
    ] as const
  ) {
    const result = await files.ocarina(["check", ...flags, "no-such-program"]);
    assertExit(result, 2);
    assert.match(result.stderr, pattern);
  }
});

Deno.test("every report has the finding, and none has the secret", async () => {
  const secret = "s3cret-Value-91";
  await using server = plantedOverHttp("none", ["2025-11-25"], (body, headers) => {
    if (headers.get("authorization") !== `Bearer ${secret}`) return new Response(null, { status: 401 });
    if (methodOf(body) === "prompts/list") return new Response(`<b>bad ${secret}</b>`, { status: 500 });
  });
  using files = folder();
  const formats = ["json", "junit", "markdown", "html"];
  const reports = formats.flatMap((format) => ["--report", `${format}=out.${format}`]);
  const result = await files.ocarina([
    "check",
    ...reports,
    "--trace",
    "-H",
    `Authorization: Bearer ${secret}`,
    server.url,
  ]);
  assertExit(result, 1);
  for (const text of [result.text, ...formats.map((format) => files.read(`out.${format}`))]) {
    assert.match(text, /prompts\\?\/list got HTTP 500 and no JSON\\?-RPC reply/);
    assert.ok(!text.includes(secret));
  }
  const report = JSON.parse(files.read("out.json"));
  assert.deepEqual([report.failed, rowOf(report, "http-rebinding").status], [1, "pass"]);
  assert.equal(rowOf(report, "prompts-get").message, "not tried: see prompts-list");
  const anonymous = await checkAsJson([server.url]);
  assertExit(anonymous, 3);
  assert.match(anonymous.stderr, /HTTP 401[^]*ocarina login/);
});

Deno.test("a header of the user's does not stand in for the one that a check sends", async () => {
  await using server = plantedOverHttp();
  const result = await checkAsJson(["-H", `Origin: ${new URL(server.url).origin}`, server.url]);
  assert.deepEqual([result.red, rowOf(result, "http-origin").status], [[], "pass"]);
});

Deno.test("a server that dies or hangs in one check fails only that check", async () => {
  const [died, hung, slow, ignoring] = await Promise.all([
    ocarina(["check", "--timeout", "60s", ...planted("die:resources/subscribe")]),
    checkAsJson(["--timeout", "5s", ...planted("hang:ping")]),
    checkAsJson(["--timeout", "5s", ...planted('ignore:"name":"add"')]),
    checkAsJson(["--timeout", "5s", ...planted("ignore:server/discover")]),
  ]);
  assertExit(died, 1);
  assert.deepEqual(died.stdout.match(/^(FAIL|WARN) {2}\S+/gm), ["FAIL  resources-subscribe"]);
  assert.match(died.stdout, /exited with status 7[^]*out of luck[^]*\d passed, 1 failed/);
  assert.deepEqual([hung.code, hung.redIds, rowOf(hung, "id-string").status], [1, ["ping"], "pass"]);
  assert.match(rowOf(hung, "ping").message, /no reply within 5s/);
  assert.deepEqual([slow.code, slow.redIds, rowOf(slow, "tools-call").status], [0, ["tools-call"], "warn"]);
  assert.equal(rowOf(slow, "tools-structured-output").status, "not_applicable");
  assert.deepEqual([ignoring.code, ignoring.redIds, revisionsOf(ignoring)], [0, ["discover-refusal"], ["2025-11-25"]]);
});

Deno.test("a server that answers nothing after initialize is given up", async () => {
  const result = await checkAsJson([
    "--timeout",
    "50ms",
    "--protocol",
    "2025-11-25",
    ...planted("hang:notifications/initialized"),
  ]);
  assertExit(result, 3);
  assert.match(result.red.at(-1)!.message, /not tried: the server left 5 requests in a row unanswered/);
  assert.notEqual(rowOf(result, "id-string").status, "pass");
});

Deno.test("a crash fails even a SHOULD, and a crash at server/discover means that 2026-07-28 is not checked", async () => {
  const died = await checkAsJson(planted("die:logging/setLevel"));
  assert.deepEqual(died.red.map(({ id, status }) => `${id} ${status}`), [
    "logging-set-level fail",
    "logging-bad-level fail",
  ]);
  const old = await checkAsJson(planted("die:server/discover"));
  assert.deepEqual([old.code, revisionsOf(old)], [0, ["2025-11-25"]]);
});

Deno.test("a server that answers 429 is exit 3 whatever the baseline says, and a 403 for one tool only warns", async () => {
  using files = folder({ "known.txt": "tools-list\n" });
  const answering = (method: string, status: number) =>
    plantedOverHttp("none", ["2025-11-25"], (body) => {
      if (methodOf(body) === method) return new Response(null, { status });
    });
  await using busy = answering("tools/list", 429);
  const result = await checkAsJson(["--baseline", "known.txt", busy.url], { cwd: files.path });
  assert.deepEqual([result.code, result.redIds], [3, ["tools-list"]]);
  assert.equal(rowOf(result, "tools-list").message, "not tried: tools/list got HTTP 429");
  assert.equal(rowOf(result, "tools-call").status, "not_applicable");

  await using scoped = plantedOverHttp("none", ["2025-11-25"], (body) => {
    if (body.includes('"name":"add"')) return new Response(null, { status: 403 });
  });
  const closed = await checkAsJson([scoped.url]);
  assert.deepEqual([closed.code, closed.red.map(({ id, status }) => `${id} ${status}`)], [0, ["tools-call warn"]]);
});

Deno.test("an internal error for a valid call is a warning, and a refusal of its arguments is not", async () => {
  for (const [code, status] of [[-32603, "warn"], [-32602, "pass"]] as const) {
    await using server = plantedOverHttp("none", ["2025-11-25"], (body) => {
      if (methodOf(body) !== "tools/call" || body.includes("research")) return;
      return Response.json({ jsonrpc: "2.0", id: JSON.parse(body).id, error: { code, message: "boom" } });
    });
    const result = await checkAsJson([server.url]);
    const row = rowOf(result, "tools-call");
    assert.deepEqual([result.code, row.status], [0, status]);
    assert.equal(/a valid call to "add" got .*-32603/.test(row.message), status === "warn", row.message);
  }
});

Deno.test("a server that cannot be started again is exit 3, and the rest is not passed", async () => {
  using files = folder();
  const script = 'test -e started && exit 1; touch started; exec "$@"';
  const result = await checkAsJson(["sh", "-c", script, "sh", ...planted("die:ping")], { cwd: files.path });
  assertExit(result, 3);
  assert.match(rowOf(result, "tools-list").message, /^not tried: initialize got no reply/);
  for (const id of ["prompts-list", "id-string", "tools-call", "version-negotiation"]) {
    assert.match(rowOf(result, id).message, /^not tried/, id);
  }
});

Deno.test("a program or an address that is no MCP server is exit 3", async () => {
  await using site = plantedOverHttp("none", [], () => new Response("<html>Welcome</html>"));
  for (
    const [server, pattern] of [
      [["no-such-program"], /no such command/],
      [["echo", "hello"], /does not speak MCP[^]*hello/],
      [["cat"], /does not speak MCP/],
      [["yes"], /more than 50000 frames/],
      [["--startup-timeout", "200ms", "sleep", "60"], /no reply within 200ms/],
      [[site.url], /does not speak MCP[^]*Welcome/],
      [[`http://127.0.0.1:${freePort()}/mcp`], /connection refused/],
    ] as const
  ) {
    const result = await checkAsJson([...server]);
    assertExit(result, 3);
    assert.match(result.stderr, pattern);
    assert.deepEqual([result.report.ok, result.checks], [false, []]);
  }
});

Deno.test("Ctrl-C ends check with 130, and the report has what was found", async () => {
  using files = folder();
  const args = ["check", "--verbose", "--timeout", "5m", "--report", "json=out.json", ...planted("hang:ping")];
  const running = start([...OCARINA, ...args], { cwd: files.path });
  await running.seen(/PASS {2}initialize/);
  running.child.kill("SIGINT");
  assertExit(await running.done, 130);
  const { ok, checks } = JSON.parse(files.read("out.json"));
  assert.deepEqual([ok, checks.map(({ id }: CheckRow) => id)], [false, ["initialize"]]);
});

Deno.test("a baseline that excuses the lost reply of a check does not hide what the check found before it", async () => {
  const reply = (id, outcome) => Response.json({ jsonrpc: "2.0", id, ...outcome });
  const deep = JSON.parse("[".repeat(1500) + "]".repeat(1500));
  const listing = (...names: string[]) =>
    plantedOverHttp("none", ["2025-11-25"], (body) => {
      const { id, method, params } = objectOrEmpty(tryParseJson(body));
      const resources = names.map((name) => ({ name, uri: `test://${name}` }));
      if (method === "resources/list") return reply(id, { result: { resources } });
      if (method !== "resources/read") return undefined;
      if (params.uri === "test://refused") return reply(id, { error: { code: -32601, message: "no" } });
      if (params.uri === "test://lost") return reply(id, { result: { deep } });
    });
  await using known = listing("lost");
  await using worse = listing("refused", "lost");
  using files = folder({ "known.txt": "resources-read:deeper" });
  const checked = (url: string) => checkAsJson(["--baseline", "known.txt", url], { cwd: files.path });
  assert.equal((await checked(known.url)).code, 0);
  const { code, report } = await checked(worse.url);
  assert.equal(code, 1);
  assert.match(rowOf(report, "resources-read").message, /nests deeper.*reading "test:\/\/refused" got error -32601/);
});
