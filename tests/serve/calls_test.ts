/** Calls over time: pooled connections, many callers, cancelling, limits and stopping. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { bareClient, hosted, lives, sdkClient, SDKS, textIn, until } from "../support/clients.ts";
import { OCARINA } from "../support/ocarina.ts";
import { GATED, labServer, LOCAL, SAY, tools } from "./support.ts";

const COUNT = "rondo: [{tool: count, echo: n}]\nreturn: n\n";

Deno.test("a connection is kept, a dead one is replaced, and one under tmp_dir ends with its call", async () => {
  using dir = tools({
    count: COUNT,
    crash: "rondo: [{tool: crash}]",
    scratch: `${
      labServer({ env: { HERE: "{{tmp_dir}}" } })
    }rondo: [{tool: env, args: {name: HERE}, echo: here}]\nreturn: here`,
  });
  await using client = bareClient(["serve", "tools"], dir.here);
  await client.open();
  const count = async () => textIn(await client.call("count"));
  assert.deepEqual([await count(), await count()], ["1", "2"]);
  assert.match(textIn(await client.call("crash")), /exited with status 7/);
  assert.deepEqual([await count(), await count()], ["1", "2"]);
  const idle = dir.pids()[1];
  process.kill(idle, "SIGKILL");
  await until(() => !lives(idle), "the server's end");
  await client.request("ping");
  assert.equal(await count(), "1");
  const here = textIn(await client.call("scratch"));
  assert.deepEqual([/ocarina-/.test(here), existsSync(here), lives(dir.pids()[3])], [true, false, false]);
  await client.end();
  assert.deepEqual(dir.pids().filter(lives), []);
});

Deno.test("--isolate gives each call fresh connections", async () => {
  using dir = tools({ count: COUNT });
  await using client = bareClient(["serve", "tools", "--isolate"], dir.here);
  await client.open();
  assert.deepEqual([textIn(await client.call("count")), textIn(await client.call("count"))], ["1", "1"]);
  assert.deepEqual(dir.pids().map(lives), [false, false]);
});

Deno.test("64 callers at once each get their own answer, and no process is left", async () => {
  using dir = tools({ say: SAY });
  await using server = await hosted(["serve", "tools"], dir.here);
  const texts = Array.from({ length: 64 }, (_, index) => `caller ${index}`);
  const answers = await Promise.all(texts.map(async (text, index) => {
    await using client = await sdkClient(SDKS[index % 3], server.url);
    return textIn(await client.call("say", { text }));
  }));
  assert.deepEqual(answers, texts);
  assert.equal((await server.stop()).code, 143);
  assert.ok(dir.pids().length <= 8);
  assert.deepEqual(dir.pids().filter(lives), []);
});

for (const sdk of SDKS) {
  for (const transport of ["stdio", "HTTP"]) {
    Deno.test(`cancelling by SDK ${sdk} over ${transport} stops the run and runs always`, async () => {
      using dir = tools({ gated: GATED, local: LOCAL });
      const serve = ["serve", "tools", "--max-concurrent", "1"];
      await using server = transport === "HTTP" ? await hosted(serve, dir.here) : undefined;
      await using client = await sdkClient(sdk, server?.url ?? [...OCARINA, ...serve], dir.here);
      const controller = new AbortController();
      const cancelled = assert.rejects(client.call("gated", {}, { signal: controller.signal }));
      await until(() => dir.has("begun"), "the call's start");
      controller.abort();
      await cancelled;
      assert.equal(textIn(await client.call("local")), "hi");
      assert.deepEqual([dir.has("cleaned"), dir.has("finished")], [true, false]);
    });
  }
}

Deno.test("--timeout stops a call, runs always, and does not hand its busy server on", async () => {
  using dir = tools({
    stuck: "rondo: [{block: [{tool: wait, args: {ms: 600000}}], always: [{run: [touch, cleaned]}]}]",
    say: SAY,
  });
  await using client = bareClient(["serve", "tools", "--timeout", "300ms"], dir.here);
  await client.open();
  await client.request("tools/list");
  const result = await client.call("stuck");
  assert.match(textIn(result), /^step "[^"]*wait" failed: the call timed out after 300ms$/);
  assert.deepEqual([result.isError, dir.has("cleaned"), dir.pids().map(lives)], [true, true, [false]]);
});

Deno.test("the queue is bounded, and a call that is cancelled in it never runs", async () => {
  using dir = tools({ gated: GATED });
  await using client = bareClient(["serve", "tools", "--max-concurrent", "1", "--max-queue", "2"], dir.here);
  await client.open();
  for (const id of [11, 12, 13, 14]) {
    client.send({ id, method: "tools/call", params: { name: "gated", arguments: { mark: `m${id}` } } });
  }
  assert.equal(textIn((await client.replyTo(14)).result), "the server is busy (1 running, 2 waiting); try again later");
  client.send({ method: "notifications/cancelled", params: { requestId: 12 } });
  await client.request("ping");
  dir.write("go", "");
  assert.equal(textIn((await client.replyTo(13)).result), "ok");
  assert.deepEqual(["m11", "m12", "m13", "m14"].map(dir.has), [true, false, true, false]);
  assert.doesNotMatch((await client.end()).stdout, /"id":12/);
});

Deno.test("SIGTERM lets a running call finish, and turns new ones away", async () => {
  using dir = tools({ gated: GATED, local: LOCAL });
  await using server = await hosted(["serve", "tools"], dir.here);
  await using client = await sdkClient("2.x", server.url);
  const running = client.call("gated");
  await until(() => dir.has("begun"), "the call's start");
  const stopped = server.stop();
  const healthy = () =>
    fetch(new URL("/healthz", server.url)).then(async (reply) => await reply.text() === "ok\n", () => false);
  for (let tries = 0; await healthy(); tries++) assert.ok(tries < 10_000);
  await assert.rejects(client.call("local"));
  dir.write("go", "");
  assert.equal(textIn(await running), "ok");
  assert.equal((await stopped).code, 143);
});

Deno.test("Ctrl-C stops a running call, which runs always and is answered", async () => {
  using dir = tools({ gated: GATED });
  await using client = bareClient(["serve", "tools"], dir.here);
  await client.open();
  const running = client.call("gated");
  await until(() => dir.has("begun"), "the call's start");
  client.child.kill("SIGINT");
  assert.match(textIn(await running), /the server is stopping/);
  assert.deepEqual([(await client.done).code, dir.has("cleaned"), dir.has("finished")], [130, true, false]);
});
