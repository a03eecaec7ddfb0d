/** A rondo as a tool: its arguments, its result and its hints. */
import assert from "node:assert/strict";
import { stdio } from "../mcp/support.ts";
import { bareClient, hello, type Loose, textIn } from "../support/clients.ts";
import { assertExit, OCARINA, run } from "../support/ocarina.ts";
import { labServer, LOCAL, SAY, tools } from "./support.ts";

const TYPED = `keys: {fixed: mine}
params:
  - {name: count, type: integer, required: true}
  - {name: ratio, type: number, default: 0.5}
  - {name: dry_run, type: boolean, default: false}
  - {name: zip, enum: ["007", "008"], default: "007"}
  - {name: ids, type: array, default: []}
rondo:
  - tool: typed
    args: {count: "{{count}}", ratio: "{{ratio}}", flag: "{{dry_run}}", zip: "{{zip}} {{fixed}}", ids: "{{ids}}"}
    echo: out
return: out
`;

Deno.test("arguments are typed, checked, and only ever data", async () => {
  using dir = tools({ typed: TYPED, say: SAY });
  await using client = bareClient(["serve", "tools"], { ...dir.here, env: { PLAIN: "from the environment" } });
  await client.open();
  const given = { count: 2, dry_run: true, ids: [1], zip: null, fixed: "theirs", out: "x", tmp_dir: "/" };
  const result = await client.call("typed", given);
  assert.deepEqual(result.structuredContent, { count: 2, ratio: 0.5, flag: true, zip: "007 mine", ids: [1] });
  assert.equal(textIn(result), JSON.stringify(result.structuredContent));
  for (
    const [args, problem] of [
      [{}, '"count" is required'],
      [{ count: "2" }, '"count" must be of type integer, not string'],
      [{ count: 2.5, ids: {} }, '"count" must be of type integer, not number; "ids" must be of type array, not object'],
      [{ count: 1, zip: "009" }, '"zip" must be one of "007", "008"'],
      [{ count: 1, dryRun: true }, 'there is no argument "dryRun"; did you mean "dry_run"?'],
    ] as const
  ) {
    assert.deepEqual(await client.call("typed", args), {
      content: [{ type: "text", text: `invalid arguments: ${problem}` }],
      isError: true,
    });
  }
  const text = "{{env.PLAIN}} {{text}} {{tmp_dir}} $(id)\n";
  assert.equal(textIn(await client.call("say", { text })), text);
  assert.deepEqual(await client.call("sya"), { code: -32602, message: 'Unknown tool "sya": did you mean "say"?' });

  const big = "9007199254740993";
  client.write(
    `{"jsonrpc":"2.0","id":${big},"method":"tools/call","params":{"name":"typed","arguments":{"count":${big}}}}\n`,
  );
  await client.seen(new RegExp(`"id":${big},.*"structuredContent":\\{"count":${big},`));
  assertExit(await client.end(), 0);
});

Deno.test("a failed step is isError with its reason, and nothing of other callers or of secrets", async () => {
  using dir = tools({
    noisy: `params: [{name: text}]\nrondo: [{tool: log, args: {stderr: "{{text}}"}}]`,
    wrong: `rondo: [{name: greet, tool: say, args: {text: "hi {{env.API_TOKEN}}"}, expect: {equals: bye}}]`,
    unset: `rondo: [{tool: say, args: {text: a}, when: "false", echo: never}]\nreturn: never`,
    login: `secrets: ["{{text}}"]\n${SAY}`,
    say: SAY,
  });
  await using client = bareClient(["serve", "tools", "--trace"], { ...dir.here, env: { API_TOKEN: "tok-1234567" } });
  await client.open();
  assert.deepEqual(await client.call("noisy", { text: "first caller" }), { content: [{ type: "text", text: "ok" }] });
  const wrong = await client.call("wrong");
  assert.equal(wrong.isError, true);
  assert.match(textIn(wrong), /^step "greet" failed: .*\nexpected: bye\nactual: hi \*\*\*$/);
  assert.equal(textIn(await client.call("unset")), 'the rondo returns "never", and no step that ran has set it');
  assert.equal(textIn(await client.call("login", { text: "hunter-two" })), "***");
  assert.doesNotMatch(client.out.stderr, /tok-1234567|hunter-two/);
  // Were one caller's secret masked for the next, that one could guess at it.
  assert.equal(textIn(await client.call("say", { text: "hunter-two" })), "hunter-two");
});

Deno.test("a composite is read-only only when all that it calls is, and --safe refuses the rest", async () => {
  using dir = tools({
    reads: `rondo: [{tool: say, args: {text: a}}, {resource: "lab://note"}, {request: ping}]`,
    local: LOCAL,
    in_always: `rondo: [{block: [{tool: say, args: {text: a}}], always: [{tool: count}]}]`,
    in_motif: `rondo: [{motif: motifs/count.yaml}]`,
    by_request: `rondo: [{request: tools/call, args: {name: count}}]`,
    by_name: `params: [{name: which, default: say}]\nrondo: [{tool: "{{which}}", args: {text: a}}]`,
    by_server: `${labServer({ env: { A: "{{text}}" } })}${SAY}`,
    program: `rondo: [{run: ["true"]}]`,
    no_server: `server: {command: no-such-server}\n${SAY}`,
  });
  dir.write("tools/motifs/count.yaml", "rondo: [{tool: count}]");
  await using client = bareClient(["serve", "tools", "--safe"], dir.here);
  await client.open();
  const { result } = await client.request("tools/list");
  assert.equal(result.tools.length, 9);
  const readOnly = result.tools.filter((tool: Loose) => tool.annotations.readOnlyHint).map((tool: Loose) => tool.name);
  assert.deepEqual(readOnly, ["local", "reads"]);
  assert.equal(textIn(await client.call("reads")), "ok");
  for (const name of ["in_motif", "by_request", "program"]) {
    assert.match(textIn(await client.call(name)), /refused under --safe/);
  }
  assert.match(textIn(await client.call("no_server", { text: "a" })), /cannot start no-such-server/);
  assert.equal(dir.pids().length, 1);
});

Deno.test("what would fail every call stops the start", async () => {
  using dir = tools({ one: `name: same\n${LOCAL}`, two: `name: same\n${LOCAL}` });
  dir.write("lost.yaml", `rondo: [{set: {listing: "1"}}]\nreturn: listnig`);
  dir.write("env.yaml", `rondo: [{run: [echo, "{{env.NOT_SET_ANYWHERE}}"]}]`);
  for (
    const [args, message] of [
      [["tools"], /two rondos are named "same": tools.one.yaml and tools.two.yaml/],
      [["lost.yaml"], /return names "listnig", which nothing sets[^]*did you mean "listing"/],
      [["env.yaml"], /NOT_SET_ANYWHERE/],
      [[], /no rondo is given/],
      [["tools/one.yaml", "--http", "localhost"], /--http takes an address/],
      [["tools/one.yaml", "--http", ":0", "--token", ""], /--token is empty/],
      [["tools/one.yaml", "--http", ":0", "--tls-key", "env.yaml"], /go together/],
      [["tools/one.yaml", "--http", ":0", "--tls-key", "env.yaml", "--tls-cert", "env.yaml"], /not a certificate/],
      [["tools/one.yaml", "--http", ":0", "--allow-origin", "*"], /--allow-origin takes an origin/],
    ] as const
  ) {
    const result = await dir.ocarina(["serve", ...args]);
    assertExit(result, 2);
    assert.match(result.stderr, message);
  }
});

Deno.test("on stdio a bad frame costs one error, and each revision is spoken", async () => {
  using dir = tools({ local: LOCAL });
  await using client = bareClient(["serve", "tools"], dir.here);
  assert.equal((await client.request("tools/list")).error.code, -32602);
  for (const revision of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    assert.equal((await client.open(revision)).result.protocolVersion, revision);
  }
  assert.equal((await client.open("1999-01-01")).result.protocolVersion, "2025-11-25");
  client.write(
    '{"jsonrpc":\n\n7\n{"jsonrpc":"2.0","id":{},"method":"ping"}\n{"jsonrpc":"2.0","id":90,"method":"tools/call","params":[]}\r\n',
  );
  client.write('[{"jsonrpc":"2.0","id":91,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/initialized"}]\n');
  client.write(
    `{"jsonrpc":"2.0","id":92,"method":"tools/call","params":{"name":${"[".repeat(1e5)}${"]".repeat(1e5)}}}\n`,
  );
  const nested = `{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}`;
  client.send({ id: 94, method: "tools/call", params: { name: "local", arguments: { text: nested } } });
  await client.seen(/"id":94/);
  const chunk = new Uint8Array(2 ** 20).fill(120);
  for (let mebibytes = 0; mebibytes <= 256; mebibytes++) client.write(chunk);
  client.write("\n");
  assert.equal((await client.request("no/such")).error.code, -32601);
  client.send({ id: 93, method: "tools/call", params: { name: "local" } });
  const { stdout, code } = await client.end();
  const replies = stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(replies.filter(({ id }) => id === null).map(({ error }) => error.code), [
    -32700,
    -32600,
    -32600,
    -32600,
  ]);
  assert.deepEqual(replies.find(Array.isArray), [{ jsonrpc: "2.0", id: 91, result: {} }]);
  const to = (wanted: number) => replies.find(({ id }) => id === wanted);
  assert.deepEqual([to(90).error.code, "error" in to(92), textIn(to(93).result), code], [-32602, true, "hi", 0]);
});

Deno.test("a client that is slow to read still gets the whole of its last reply", async () => {
  using dir = tools({ local: LOCAL });
  const text = "é".repeat(2_000_000), call = { name: "local", arguments: { text } };
  const frames = [{ id: 1, method: "initialize", params: hello() }, { id: 2, method: "tools/call", params: call }];
  const stdin = frames.map((frame) => JSON.stringify({ jsonrpc: "2.0", ...frame })).join("\n");
  const { stdout } = await run(["sh", "-c", '"$@" serve tools | (sleep 1; cat)', "sh", ...OCARINA], {
    ...dir.here,
    stdin,
  });
  assert.ok(textIn(JSON.parse(stdout.split("\n")[1]).result) === text);
});

Deno.test("a short param is misspelt by its own letters only, and baselines get a warning", async () => {
  using dir = tools({
    short: `params: [{name: n, default: one}, {name: id, default: x}]
rondo: [{tool: say, args: {text: "{{n}}"}, echo: said, result: [{type: text, text: other}]}]
return: said
`,
  });
  await using client = bareClient(["serve", "tools"], dir.here);
  await client.open();
  await client.seen(/1 baseline unchecked; play --snapshot compares them/);
  assert.match(textIn(await client.call("short", { N: "two" })), /no argument "N"; did you mean "n"/);
  assert.match(textIn(await client.call("short", { di: "two" })), /no argument "di"; did you mean "id"/);
  assert.equal(textIn(await client.call("short", { m: "two" })), "one");
});

Deno.test("a call's own secret is masked in its progress, warnings, step names and JSON result", async () => {
  const head = 'params: [{name: pin}]\nsecrets: ["{{pin}}"]\n';
  using dir = tools({
    json: `${head}keys: {out: '{"pin": {{pin}}, "n": 1}'}\nrondo: [{assert: "true"}]\nreturn: out`,
    named: `${head}rondo: [{name: "try {{pin}}", assert: "false"}]`,
    warns: `${head}server: ${JSON.stringify(stdio())}\nrondo: [{tool: refs, args: {countZ: 1}}]`,
  });
  await using client = bareClient(["serve", "tools"], dir.here);
  await client.open();
  const call = async (name: string, pin: string) =>
    (await client.request("tools/call", { name, arguments: { pin }, _meta: { progressToken: "p" } })).result;
  assert.deepEqual((await call("json", "7731")).structuredContent, { pin: "***", n: 1 });
  assert.match(textIn(await call("named", "7731")), /^step "try \*\*\*" failed/);
  await call("warns", "Z");
  const { stdout, stderr, text } = await client.end();
  assert.match(stdout, /"message":"try \*\*\*: failed"/);
  for (const stream of [stdout, stderr]) assert.match(stream, /no argument \\?"count\*\*\*/);
  assert.doesNotMatch(text, /7731|countZ/);
});
