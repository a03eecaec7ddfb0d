/** `record`: what passes, what is kept, and what a kill or a broken server leaves. */
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { bareClient, hello, hosted, lives, textIn, until } from "../support/clients.ts";
import { assertExit, fixture, folder, freePort, OCARINA, run } from "../support/ocarina.ts";

const LAB = fixture("lab.ts");
const lines = (...messages: object[]) =>
  messages.map((each) => `${JSON.stringify({ jsonrpc: "2.0", ...each })}\n`).join("");
const OPENING = [{ id: "open", method: "initialize", params: hello() }, { method: "notifications/initialized" }];
const call = (id: number, name: string, args: unknown = {}) => ({
  id,
  method: "tools/call",
  params: { name, arguments: args },
});

async function passes(dir: ReturnType<typeof folder>, count: number, env = {}) {
  const played = await dir.ocarina(["play", "s.yaml", "--snapshot"], { env });
  assertExit(played, 0);
  assert.match(played.stdout, new RegExp(`^${count} passed, 0 failed, 0 skipped`, "m"));
}

Deno.test("every byte passes, both ways, whether or not it is JSON, text or a secret", async () => {
  const odd = Buffer.from('\ufeff{ "id" : 1.0, "s": "\\u00e9 tok-1234567" }\r\n\n\r\nbanner\0\u2028');
  const bytes = Buffer.concat([
    odd,
    Buffer.from([0xff, 0xc3, 10]),
    Buffer.alloc(3_000_000, "é"),
    Buffer.from("no line end"),
  ]);
  using dir = folder({ "in": bytes });
  const script = '"$@" record s.yaml tee seen < in | (sleep 1; cat > out)';
  const result = await run(["sh", "-c", script, "sh", ...OCARINA], {
    cwd: dir.path,
    env: { API_TOKEN: "tok-1234567" },
  });
  for (const name of ["seen", "out"]) assert.ok(bytes.equals(Deno.readFileSync(join(dir.path, name))), name);
  assert.equal(result.stderr, "no call was recorded, so s.yaml is not written\n");
});

Deno.test("steps are in the order asked, and a kill loses no finished call", async () => {
  using dir = folder();
  const client = bareClient(["record", "s.yaml", "--", ...LAB], { cwd: dir.path });
  const asked = () => [...dir.read("s.yaml").matchAll(/^ {2}- tool: (\w+)/gm)].map(([, tool]) => tool);
  await client.open();
  client.send(call(50, "confirm"));
  await client.seen(/elicitation\/create/);
  client.send(call(51, "wait", { ms: 600_000, mark: "pid" }));
  await client.call("say", { text: "é" });
  await client.call("fail");
  assert.deepEqual(asked(), ["say", "fail"]);
  client.send({ id: "question 1", result: { action: "accept", content: { sure: true } } });
  await client.seen(/"id":50/);
  client.send(call(52, "refuse"));
  await client.seen(/"id":52/);
  client.child.kill("SIGKILL");
  await client.done;
  await until(() => !lives(Number(dir.read("pid"))), "the server's end");
  assert.deepEqual(asked(), ["confirm", "say", "fail", "refuse"]);
  await passes(dir, 4);
});

Deno.test("any arguments come back from the rondo as they were sent", async () => {
  using dir = folder();
  const pieces = [
    "{{a}}",
    "{{env.HOME}}",
    "<<",
    "x-a",
    "007",
    "1e3",
    "~",
    "null",
    ": ",
    " #",
    "\n",
    "\r\n",
    "\t",
    " ",
    "'",
    '"',
    "\\",
    "\0",
    "😀",
    "- ",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 3 }).map((parts) => parts.join(""));
  const values = [fc.oneof(text, fc.boolean(), fc.constant(null), fc.double({ noNaN: true, min: -1e9, max: 1e9 }))];
  const samples = await fc.sample(fc.object({ key: text, values, maxDepth: 3 }), { seed: 6, numRuns: 200 });
  const stdin = lines(...OPENING, ...samples.map((args, index) => call(index, "typed", args))) +
    '{"jsonrpc":"2.0","id":"big","method":"tools/call","params":{"name":"data","arguments":{"n":9007199254740993}}}\n' +
    lines(call(-1, ""), { id: -2, method: "prompts/get", params: { name: "p", arguments: { n: 1 } } });
  assertExit(await dir.ocarina(["record", "s.yaml", ...LAB], { stdin }), 0);
  assert.match(dir.read("s.yaml"), /"n": 9007199254740993\}\n/);
  assert.match(dir.read("s.yaml.wire"), /"structuredContent":\{"n":9007199254740993\}/);
  await passes(dir, 203);
});

Deno.test("secrets stay out of both files, and the recording still plays and mocks", async () => {
  using dir = folder();
  const env = { API_TOKEN: "tok/1234+567", PIN_SECRET: "31415926" };
  const shaped = `ghp_${"a1B2".repeat(9)}`;
  const text = `Bearer ${env.API_TOKEN} {{kept}}`;
  const encoded = encodeURIComponent(env.API_TOKEN);
  const stdin = lines(
    ...OPENING,
    call(1, "say", { text }),
    call(2, "env", { name: "API_TOKEN" }),
    call(3, "say", { text: `use ${shaped} here` }),
    call(4, "log", { stderr: `${encoded}!`, data: env.API_TOKEN }),
    call(5, "typed", { count: 31415926 }),
    call(6, "env", { name: "SHAPED" }),
  );
  const more = { SHAPED: `key: ghp_${"c3D4".repeat(9)}.` };
  const recorded = await dir.ocarina(["record", "s.yaml", ...LAB, env.API_TOKEN], { stdin, env: { ...env, ...more } });
  assert.ok(recorded.stdout.includes(text));
  for (const written of [dir.read("s.yaml"), dir.read("s.yaml.wire"), recorded.stderr]) {
    assert.doesNotMatch(written, /1234|31415926|a1B2|c3D4/);
  }
  assert.match(dir.read("s.yaml"), /Bearer \{\{env\.API_TOKEN\}\}/);
  assert.match(recorded.stderr, /\{\{env\.SECRET_TEXT\}\}: set that variable/);
  await passes(dir, 6, { ...env, ...more, SECRET_TEXT: shaped, SECRET_STDERR: encoded });

  await using mock = bareClient(["mock", "s.yaml"], { cwd: dir.path });
  await mock.open();
  assert.equal(textIn(await mock.call("say", { text: "Bearer any-other {{kept}}" })), "Bearer *** {{kept}}");
  assert.equal((await mock.call("say", { text: "Basic any-other {{kept}}" })).code, -32602);
});

Deno.test("an earlier recording is kept as .bak, and only once there is a call to replace it with", async () => {
  using dir = folder({ "s.yaml": "old", "s.yaml.wire": "old wire" });
  assertExit(await dir.ocarina(["record", "s.yaml", ...LAB], { stdin: lines(...OPENING) }), 0);
  assert.deepEqual(readdirSync(dir.path).sort(), ["s.yaml", "s.yaml.wire"]);
  const stdin = lines(...OPENING, call(1, "fail"));
  const recorded = await dir.ocarina(["record", "--no-result", "s.yaml", ...LAB], { stdin });
  assert.equal(recorded.stderr, "recorded 1 step to s.yaml; the earlier file is kept as s.yaml.bak\n");
  assert.deepEqual([dir.read("s.yaml.bak"), dir.read("s.yaml.bak.wire")], ["old", "old wire"]);
  assert.match(dir.read("s.yaml"), /rondo:\n {2}- tool: fail\n {4}expect: \{is_error: true\}\n$/);
});

Deno.test("a call that no step could make again is left out, and that is said", async () => {
  using dir = folder();
  await using client = bareClient(["record", "s.yaml", ...LAB], { cwd: dir.path });
  await client.open();
  await client.call("say", { text: "kept" });
  await client.call("say", { text: "deep", more: JSON.parse("[".repeat(200) + "]".repeat(200)) });
  client.send(call(50, "wait", { ms: 600_000 }));
  client.send({ method: "notifications/cancelled", params: { requestId: 50 } });
  client.send(call(51, "confirm"));
  await client.seen(/elicitation\/create/);
  client.send({ id: "question 1", error: { code: -32601, message: "no" } });
  await client.seen(/"id":51/);
  client.child.kill("SIGTERM");
  const { code, stderr } = await client.done;
  assert.equal(code, 143);
  assert.match(
    stderr,
    /say is left out of s.yaml: its arguments nest[^]*wait is left out of s.yaml: it got no valid reply[^]*did not answer elicit/,
  );
  await passes(dir, 1);
});

Deno.test("a server that is missing, dies or cannot be reached, and a file that cannot be written, are reported", async () => {
  using dir = folder({ "file": "" });
  for (
    const [args, stdin, code, message] of [
      [["s.yaml", "no-such-server"], "", 3, /cannot start no-such-server/],
      [["s.yaml", "sh", "-c", "read line; exit 4"], lines(...OPENING), 3, /exited with status 4 while starting/],
      [["s.yaml", `http://127.0.0.1:${freePort()}/mcp`], lines(...OPENING), 3, /127\.0\.0\.1/],
      [["file/s.yaml", ...LAB], "", 2, /cannot write file.s.yaml/],
      [["s.yaml"], "", 2, /no server is given/],
    ] as const
  ) {
    const result = await dir.ocarina(["record", ...args], { stdin });
    assertExit(result, code);
    assert.match(result.stderr, message);
    assert.equal(existsSync(join(dir.path, "s.yaml")), false);
  }
  await using client = bareClient(["record", "s.yaml", ...LAB], { cwd: dir.path });
  await client.open();
  await client.call("say", { text: "kept" });
  client.send(call(50, "crash"));
  const result = await client.done;
  assertExit(result, 1);
  assert.match(result.stderr, /out of cheese[^]*recorded 1 step[^]*exited with status 7/);
  await passes(dir, 1);
});

Deno.test("a server at a URL is recorded without its token, and a configured one by its name", async () => {
  using dir = folder({ "hi.yaml": 'rondo: [{assert: "true"}]' });
  await using server = await hosted(["serve", "hi.yaml", "--token", "open-sesame"], { cwd: dir.path });
  const stdin = lines(...OPENING, call(1, "hi"));
  const recorded = await dir.ocarina(["record", "s.yaml", server.url, "-H", "Authorization: Bearer open-sesame"], {
    stdin,
    env: { MCP_TOKEN: "open-sesame" },
  });
  assert.match(recorded.stdout, /"id":1,"result":\{"content":\[\{"type":"text","text":"ok"/);
  assert.match(dir.read("s.yaml"), /Authorization: "Bearer \{\{env\.MCP_TOKEN\}\}"/);
  await passes(dir, 1, { MCP_TOKEN: "open-sesame" });

  dir.write(".mcp.json", JSON.stringify({ mcpServers: { lab: { command: LAB[0], args: LAB.slice(1) } } }));
  assertExit(await dir.ocarina(["record", "s.yaml", "lab"], { stdin: lines(...OPENING, call(1, "count")) }), 0);
  assert.match(dir.read("s.yaml"), /^server: lab\n/);
  await passes(dir, 1);
});

Deno.test("when a file can grow no more, the traffic goes on and the rondo stays whole", async () => {
  using dir = folder();
  const texts = ["kept", "x".repeat(100_000), "late"];
  const stdin = lines(...OPENING, ...texts.map((text, index) => call(index, "say", { text })));
  const unlimited = ["sh", "-c", 'ulimit -S -f unlimited; exec "$@"', "sh", ...LAB];
  const limited = ["sh", "-c", `trap '' XFSZ; ulimit -S -f 40; exec "$@"`, "sh", ...OCARINA];
  const result = await run([...limited, "record", "s.yaml", ...unlimited], { cwd: dir.path, stdin });
  assertExit(result, 2);
  assert.match(result.stdout, /"text":"late"/);
  assert.match(result.stderr, /recording has stopped, and the traffic goes on: cannot write s.yaml/);
  assert.match(dir.read("s.yaml.wire"), /"kept".*\n$/);
  await passes(dir, 1);
});

Deno.test("a secret in the server's command stays out of the rondo", async () => {
  using dir = folder();
  const stdin = lines(...OPENING, call(1, "count"));
  assertExit(await dir.ocarina(["record", "s.yaml", ...LAB, "--api-key=open-sesame"], { stdin }), 0);
  assert.match(dir.read("s.yaml"), /--api-key=\{\{env\.SECRET_ARGS\}\}/);
});

Deno.test("roots are kept for the session, and for the steps after they change", async () => {
  using dir = folder();
  await using client = bareClient(["record", "s.yaml", ...LAB], { cwd: dir.path });
  await client.open();
  for (const [index, uris] of [["file:///a"], ["file:///b"], []].entries()) {
    const called = client.call("roots"), id = `question ${index + 1}`;
    await client.seen(new RegExp(id));
    client.send({ id, result: { roots: uris.map((uri) => ({ uri })) } });
    await called;
  }
  assert.match(dir.read("s.yaml"), /^defaults:\n {2}respond:\n {4}roots: \["file:\/\/\/a"\]/m);
  await passes(dir, 3);
});

Deno.test("a file of the server's, or one that is no rondo, is not recorded over", async () => {
  using dir = folder({ "s2.js": "source", "c.json": "{}", "empty": "", "old": "steps:\n  - tool: say\n" });
  const stdin = lines(...OPENING, call(1, "count"));
  for (
    const [args, message] of [
      [["s2.js", "node", "s2.js"], /s2.js is part of the server's command/],
      [["./c.json", ...LAB, `--config=${dir.path}/c.json`], /c.json is part of the server's command/],
      [["s2.js", ...LAB], /s2.js is not a rondo/],
    ] as const
  ) {
    const result = await dir.ocarina(["record", ...args], { stdin });
    assertExit(result, 2);
    assert.match(result.stderr, message);
  }
  assert.deepEqual([dir.read("s2.js"), dir.read("c.json"), readdirSync(dir.path).length], ["source", "{}", 4]);
  for (const out of ["empty", "old"]) assertExit(await dir.ocarina(["record", out, ...LAB], { stdin }), 0);
});

Deno.test("a notification and a question that lack jsonrpc pass unchanged, and are recorded", async () => {
  const notification = '{"method": "notifications/message", "params": {"level": "info", "data": "hi"}}';
  const question = '{"id": "q", "method": "elicitation/create", "params": {}}';
  const reply = '{"id": 1, "result": {"content": []}}';
  const script = `read call; echo '${notification}'; echo '${question}'; read answer; echo '${reply}'; cat`;
  using dir = folder({ "server.sh": script });
  const client = bareClient(["record", "s.yaml", "sh", "server.sh"], { cwd: dir.path });
  client.send(call(1, "ask"));
  await client.seen(/elicitation\/create/);
  client.send({ id: "q", result: { action: "decline" } });
  await client.seen(/"content"/);
  assert.equal((await client.end()).stdout, `${notification}\n${question}\n${reply}\n`);
  const exchange = JSON.parse(dir.read("s.yaml.wire").split("\n")[1]);
  assert.deepEqual(exchange.notifications, [JSON.parse(notification)]);
  assert.match(dir.read("s.yaml"), /respond: \{elicitation: \{action: decline\}\}/);
});

Deno.test("a client's batch that nests too deeply to be split does not end a recording over HTTP", async () => {
  using dir = folder();
  const stdin = `${"[".repeat(200_000)}${"]".repeat(200_000)}\n`;
  const url = `http://127.0.0.1:${await freePort()}/mcp`;
  assertExit(await dir.ocarina(["record", "s.yaml", url], { stdin }), 0);
});
