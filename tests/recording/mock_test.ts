/** `mock`: matching, order, questions, and the files that it reads. */
import assert from "node:assert/strict";
import { bareClient, hosted, sdkClient, SDKS, textIn } from "../support/clients.ts";
import { assertExit, folder, OCARINA, serverBlock } from "../support/ocarina.ts";

const HEADER = '{"format":"ocarina-wire","version":1}\n';
const said = (name: string, args: object, text: string, more = {}) => ({
  method: "tools/call",
  params: { name, arguments: args },
  result: { content: [{ type: "text", text }] },
  ...more,
});
const wire = (...exchanges: object[]) => HEADER + exchanges.map((each) => `${JSON.stringify(each)}\n`).join("");

Deno.test("calls match by name and arguments, and one that was not recorded names the nearest", async () => {
  const big = '{"method":"tools/call","params":{"name":"id","arguments":{"n":9007199254740993,"x":5.0}},' +
    '"result":{"content":[],"structuredContent":{"n":9007199254740993},"unheard-of":1.50}}\n';
  using dir = folder({
    "s.yaml.wire":
      wire(said("weather", { city: "Lima", days: 1 }, "dry"), said("weather", { city: "Oslo", days: 2 }, "wet")) + big,
  });
  await using client = bareClient(["mock", "s.yaml"], { cwd: dir.path });
  await client.open();
  assert.equal(textIn(await client.call("weather", { days: 2, city: "Oslo" })), "wet");
  const nearest = 'was not recorded; the nearest is {"arguments":{"city":"Oslo","days":2},"name":"weather"}';
  assert.deepEqual(await client.call("weather", { city: "Oslo", days: 3 }), {
    code: -32602,
    message: `tools/call {"arguments":{"city":"Oslo","days":3},"name":"weather"} ${nearest}`,
    data: { "ocarina/notRecorded": true },
  });
  assert.ok((await client.call("wether", { city: "Oslo" })).message.endsWith(nearest));
  for (const [id, n] of [[50, "9007199254740993"], [51, "9007199254740992"]]) {
    client.write(
      `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"id","arguments":{"x":5,"n":${n}}}}\n`,
    );
  }
  await client.seen(
    /"id":50,"result":\{"content":\[\],"structuredContent":\{"n":9007199254740993\},"unheard-of":1\.50\}/,
  );
  assert.equal((await client.replyTo(51)).error.code, -32602);
  assert.deepEqual((await client.request("tools/list")).result.tools.map(({ name }: { name: string }) => name), [
    "weather",
    "id",
  ]);
  assert.equal((await client.request("prompts/list")).error.code, -32601);
});

Deno.test("repeats come in the order asked, for each session apart, and the last one stays", async () => {
  using dir = folder({ "s.yaml.wire": wire(said("next", {}, "2", { n: 2 }), said("next", {}, "1", { n: 1 })) });
  await using server = await hosted(["mock", "s.yaml"], { cwd: dir.path });
  await using one = await sdkClient("1.x", server.url);
  await using two = await sdkClient("2.x", server.url);
  const texts = [];
  for (const client of [one, two, one, one, two]) texts.push(textIn(await client.call("next")));
  assert.deepEqual(texts, ["1", "1", "2", "2", "2"]);
});

Deno.test("the server's questions are asked again, and the answer picks the result", async () => {
  const params = { message: "Sure?", requestedSchema: { type: "object", properties: { sure: { type: "boolean" } } } };
  const asking = (answer: object) => ({ questions: [{ method: "elicitation/create", params, answer }] });
  const yes = { action: "accept", content: { sure: true } };
  const no = { action: "decline" };
  using dir = folder({
    "s.yaml.wire": wire(said("drop", {}, "dropped", asking(yes)), said("drop", {}, "kept", asking(no))),
  });
  await using server = await hosted(["mock", "s.yaml"], { cwd: dir.path });
  for (const sdk of SDKS) {
    const outcome = async (elicitation?: object) => {
      await using client = await sdkClient(sdk, server.url, { answers: elicitation && { elicitation } });
      return await client.call("drop").then(textIn, (error) => error.message);
    };
    assert.deepEqual([await outcome(no), await outcome(yes)], ["kept", "dropped"]);
    assert.match(await outcome({ action: "accept", content: { sure: false } }), /"sure":false.* was not recorded/);
    assert.match(await outcome(), /lacks the elicitation capability/);
  }
});

Deno.test("progress and logs are sent again to a client that asks for them", async () => {
  const notifications = [
    { method: "notifications/progress", params: { progressToken: 1, progress: 1 } },
    { method: "notifications/message", params: { level: "info", data: "working" } },
  ];
  const opening = { method: "initialize", result: { capabilities: { logging: {} } } };
  using dir = folder({ "s.yaml.wire": wire(opening, said("work", {}, "done", { notifications })) });
  await using client = bareClient(["mock", "s.yaml"], { cwd: dir.path });
  await client.open();
  await client.request("tools/call", { name: "work", _meta: { progressToken: "mine" } });
  await client.request("logging/setLevel", { level: "error" });
  await client.call("work");
  const sent = client.out.stdout.trim().split("\n").map((line) => JSON.parse(line)).filter(({ method }) => method);
  assert.deepEqual(sent.map(({ params }) => params), [{ progressToken: "mine", progress: 1 }, notifications[1].params]);
});

Deno.test("--protocol leaves one revision", async () => {
  using dir = folder({
    "s.yaml.wire": wire(said("hi", {}, "hello")),
    "r.yaml": "rondo: [{discover: true}, {tool: hi}]",
  });
  for (const revision of ["2025-03-26", "2026-07-28"]) {
    const mock = [...OCARINA, "mock", "s.yaml", "--protocol", revision].map((word) => `'${word}'`).join(" ");
    const played = await dir.ocarina(["play", "r.yaml", "--verbose", "--server", mock]);
    assertExit(played, 0);
    assert.match(played.stdout, new RegExp(`"protocolVersion": ?"${revision}"`));
  }
});

Deno.test("a rondo without a wire file gives the texts of its tool calls", async () => {
  using dir = folder({
    "s.yaml": `server: {command: not-needed}
rondo:
  - {tool: sum, args: {a: 5.0, b: 1.2e+12}, result: [{type: text, text: a lot}]}
  - {tool: fail, expect: {is_error: true}, result: [{type: text, text: it broke}]}
  - {tool: unknown}
`,
  });
  await using client = bareClient(["mock", "s.yaml"], { cwd: dir.path });
  await client.open();
  assert.equal(textIn(await client.call("sum", { a: 5, b: 1200000000000 })), "a lot");
  assert.equal((await client.call("fail")).isError, true);
  assert.match((await client.end()).stderr, /there is no s.yaml.wire.*1 other call cannot be/);
});

Deno.test("a wire file is read as editors save it, and a wrong one is named with its line", async () => {
  const good = wire(said("hi", {}, "hello"));
  for (
    const [text, code, message] of [
      [`\ufeff${good.replaceAll("\n", "\r\n\r\n").trim()}`, 0, /^mocking 1 call/],
      [`${good}{"method":"tools/ca`, 0, /last line of s.yaml.wire is cut short/],
      [`${good}{"method":"tools/ca\n${good}`, 2, /not a JSON object[^]*s.yaml.wire:3:1/],
      [`${good}{"method":"ping"}\n`, 2, /exactly one of "result" and "error"/],
      [good.replace(":1}", ":2}"), 2, /version 2 of the wire format/],
      ["rondo: []", 2, /not a recording's wire file/],
      [HEADER, 2, /has no exchange/],
    ] as const
  ) {
    using dir = folder({ "s.yaml.wire": text });
    const result = await dir.ocarina(["mock", "s.yaml"]);
    assertExit(result, code);
    assert.match(result.stderr, message);
  }
});

Deno.test("a recorded error is the error that a step expects, and a call that was not recorded is not", async () => {
  using dir = folder({
    "s.wire": wire(said("pay", { sum: -1 }, "", { result: undefined, error: { code: -32602, message: "no" } })),
  });
  for (const [sum, code] of [[-1, 0], [-2, 1]]) {
    const server = serverBlock([...OCARINA, "mock", "s.wire"]);
    dir.write("r.yaml", `server: ${server}\nrondo: [{tool: pay, args: {sum: ${sum}}, expect: {error: true}}]`);
    assertExit(await dir.ocarina(["play", "r.yaml"]), code);
  }
});
