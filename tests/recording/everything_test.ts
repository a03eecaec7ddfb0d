/** The official client at work on a real server: recorded, played back, and run again on the mock. */
import assert from "node:assert/strict";
import { hosted, type Loose, sdkClient, SDKS, textIn } from "../support/clients.ts";
import { assertExit, folder, npmServer, OCARINA } from "../support/ocarina.ts";

const answers = {
  elicitation: { action: "accept", content: { name: "Ada", check: true } },
  sampling: { role: "assistant", model: "test-model", content: { type: "text", text: "a {{canned}} reply" } },
  roots: { roots: [{ uri: "file:///work", name: "work" }] },
};

/** What differs by revision, and is none of the server's data. */
const ENVELOPE = ["_meta", "resultType", "ttlMs", "cacheScope"];

async function work({ client, call }: Loose) {
  const refusal = (error: Loose) => ({ code: error.code, message: error.message.replace(/^(MCP error -\d+: )+/, "") });
  const results = [
    { tools: (await client.listTools()).tools.map(({ name, inputSchema }: Loose) => ({ name, inputSchema })) },
    await client.listPrompts(),
    await client.listResources(),
    await call("echo", { message: "héllo {{env.HOME}}\n  world" }),
    await call("get-sum", { a: 1.5, b: 1.2e12 }),
    await call("get-sum", { a: "one" }),
    await call("get-tiny-image"),
    await call("get-structured-content", { location: "Chicago" }),
    await call("get-resource-links", { count: 2 }),
    await call("trigger-long-running-operation", { duration: 0.1, steps: 2 }, { onprogress() {} }),
    await call("trigger-elicitation-request"),
    await call("trigger-sampling-request", { prompt: "hi" }),
    await call("get-roots-list"),
    await client.readResource({ uri: "demo://resource/static/document/architecture.md" }),
    await client.readResource({ uri: "demo://no/such" }).catch(refusal),
    await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
    await client.complete({
      ref: { type: "ref/prompt", name: "completable-prompt" },
      argument: { name: "name", value: "" },
      context: { arguments: { department: "Sales" } },
    }),
  ];
  return JSON.parse(
    JSON.stringify(results.map((result) => ({ ...result, ...Object.fromEntries(ENVELOPE.map((key) => [key])) }))),
  );
}

Deno.test("a session on server-everything", async (t) => {
  using dir = folder();
  const here = { cwd: dir.path, answers };
  let recorded: Loose[];
  {
    await using client = await sdkClient("1.x", [...OCARINA, "record", "s.yaml", ...npmServer("everything")], here);
    recorded = await work(client);
  }
  assert.match(textIn(recorded[11]), /a \{\{canned\}\} reply/);
  assert.match(textIn(recorded[12]), /file:\/\/\/work/);
  assert.deepEqual([recorded[5].isError, recorded[14].code], [true, -32602]);

  await t.step("plays with --snapshot, and fails once a baseline is changed", async () => {
    const played = await dir.ocarina(["play", "s.yaml", "--snapshot"]);
    assertExit(played, 0);
    assert.match(played.stdout, /14 passed, 0 failed, 0 skipped/);
    dir.write("changed.yaml", dir.read("s.yaml").replace("is 1200000000001.5", "is 7"));
    assert.match((await dir.ocarina(["play", "changed.yaml", "--snapshot"])).stdout, /13 passed, 1 failed/);
  });

  await using server = await hosted(["mock", "s.yaml"], here);
  for (const sdk of SDKS) {
    await t.step(`SDK ${sdk} gets the same results from the mock, over stdio and HTTP`, async () => {
      for (const mock of [[...OCARINA, "mock", "s.yaml"], server.url]) {
        await using client = await sdkClient(sdk, mock, here);
        assert.equal(client.client.getServerVersion().name, "mcp-servers/everything");
        assert.deepEqual(await work(client), recorded);
      }
    });
  }

  await t.step("the recording plays against its own mock", async () => {
    assertExit(await dir.ocarina(["play", "s.yaml", "--snapshot", "--server", server.url]), 0);
  });

  await t.step("a session without a session, through a URL, is recorded with its input_required rounds", async () => {
    {
      await using client = await sdkClient("2.x stateless", [...OCARINA, "record", "again.yaml", server.url], here);
      assert.deepEqual(await work(client), recorded);
    }
    assert.match(
      dir.read("again.yaml"),
      /^server:\n {2}url: .*\n {2}protocol: "2026-07-28"\n[^]*elicitation:[^]*sampling:/,
    );
    assert.match((await dir.ocarina(["play", "again.yaml", "--snapshot"])).stdout, /14 passed, 0 failed/);
  });
});
