/** The limits on what a server sends, and those that the runtime would set on how much we have open. */
import assert from "node:assert/strict";
import { serveQuirks } from "../../fixtures/quirks/http.ts";
import { bareClient, textIn } from "../support/clients.ts";
import { assertExit, folder, OCARINA, run } from "../support/ocarina.ts";
import { count, ECHO, play, rondo, stdio } from "./support.ts";

const MIB = 2 ** 20;

Deno.test("a list may have 10,000 pages, and not one more", async () => {
  await play(0, stdio("10000-pages"), [{ list: "prompts", timeout: "1h", grab: "#", expect: { equals: 10_000 } }]);
  assert.match(
    (await play(1, stdio("10001-pages"), [{ list: "prompts", timeout: "1h" }])).text,
    /limit of 10,000 pages/,
  );
});

Deno.test("a message may nest 1000 levels deep, and not one more", async () => {
  const step = (levels: number) => {
    const nest = "[".repeat(levels - 2) + "]".repeat(levels - 2);
    const text = `{"jsonrpc":"2.0","id":$ID,"result":{"structuredContent":${nest}}}`;
    return { tool: "raw", args: { text }, expect: { contains: "[]", not_contains: "x", rule: "size(output) == 1" } };
  };
  const { text } = await play(1, stdio(), [step(1000), step(1001), step(100_000)]);
  assert.match(text, /1 passed, 2 failed/);
  assert.equal(count(text, /^ +the server sent a message that nests deeper than the limit of 1000/m), 2);
});

Deno.test("a body or an event without end is refused at 256 MiB, and so are notifications without end", async () => {
  const piece = "x".repeat(MIB), log = { jsonrpc: "2.0", method: "notifications/message", params: { data: piece } };
  const floods = [
    ["application/json", "", piece, /a message larger than the limit of 256 MiB/],
    ["text/event-stream", "data: ", piece, /a message larger than the limit of 256 MiB/],
    ["text/event-stream", "", `data: ${JSON.stringify(log)}\n\n`, /limit of 256 MiB beside its reply/],
  ] as const;
  for (const [type, start, repeated, why] of floods) {
    const bytes = Buffer.from(repeated);
    await using server = await serveQuirks({
      async intercept({ tool, response }) {
        if (tool !== "write") return;
        const closed = new Promise((resolve) => response.on("close", resolve));
        response.writeHead(200, { "content-type": type }).write(start);
        for (let sent = 0; sent < 260; sent++) {
          await Promise.race([closed, new Promise((resolve) => response.write(bytes, resolve))]);
        }
        return true;
      },
    });
    const { text } = await play(1, { url: server.url }, [{ tool: "write", timeout: "1h" }, ECHO]);
    assert.match(text, why);
    assert.match(text, /1 passed, 1 failed/);
  }
});

const rows = (length: number) => JSON.stringify(Array.from({ length }, (_, index) => ({ user: index })));

Deno.test("300 sessions with a stream open each leave room for their requests, and every stream is read", async () => {
  const streams = new Map<unknown, { write(text: string): unknown }>();
  await using server = await serveQuirks({
    intercept({ method, headers, tool, stream, handle, answer }) {
      if (method === "GET") return streams.set(headers["x-user"], stream());
      const events = streams.get(headers["x-user"]);
      return tool && events && (answer(202), handle((frame) => events.write(`data: ${frame}\n\n`)), true);
    },
  });
  const block = { url: server.url, headers: { "X-User": "{{user}}" } };
  using dir = folder({ "r.yaml": rondo(block, [ECHO]), "rows.json": rows(300) });
  assertExit(await dir.ocarina(["play", "r.yaml", "--data", "rows.json", "--bail"]), 0);
  assert.equal(streams.size, 300);
});

/** A server that answers no call until it has 300. */
function gathering() {
  const { promise, resolve } = Promise.withResolvers<void>();
  let calls = 0;
  return serveQuirks({ intercept: ({ tool }) => tool && (++calls === 300 && resolve(), promise) });
}

Deno.test("play --jobs 300 has 300 calls under way", async () => {
  await using server = await gathering();
  const text = rondo({ url: server.url }, [ECHO]);
  using dir = folder(Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`${index}.yaml`, text])));
  assertExit(await dir.ocarina(["play", ".", "--jobs", "300", "--quiet"]), 0);
});

Deno.test("serve --max-concurrent 300 has 300 calls under way", async () => {
  await using server = await gathering();
  using dir = folder({ "r.yaml": rondo({ url: server.url }, [ECHO]) });
  await using client = bareClient(["serve", "r.yaml", "--max-concurrent", "300"], { cwd: dir.path });
  await client.open();
  const results = await Promise.all(Array.from({ length: 300 }, () => client.call("r")));
  assert.deepEqual(new Set(results.map(textIn)), new Set(["ok"]));
});

Deno.test("of the processes that data rows start for one server, the 32 that were used last are kept", async () => {
  const script = `echo "+$0" >> log; while read -r line; do case $line in *'"id":'*) id=\${line#*'"id":'}
    echo '{"jsonrpc":"2.0","id":'\${id%%,*}',"result":{"protocolVersion":"2025-11-25"}}';; esac; done; echo "-$0" >> log`;
  const users = [...Array(32).keys(), 0, 32, 0, 1];
  using dir = folder({
    "r.yaml": rondo({ command: "sh", args: ["-c", script, "{{user}}"] }, [{ request: "ping" }]),
    "rows.csv": `user\n${users.join("\n")}\n`,
  });
  const result = await dir.ocarina(["play", "r.yaml", "--data", "rows.csv"]);
  assertExit(result, 0);
  assert.deepEqual(dir.read("log").split("\n").slice(31, 36), ["+31", "+32", "-1", "+1", "-2"]);
  assert.match(result.stderr, /starting it again, without its earlier state/);
});

Deno.test("many jobs still read a file that the shell handed down", async () => {
  using dir = folder({ "r.yaml": 'rondo: [{assert: a == "1"}]', "rows.csv": "a\n1\n" });
  const script = '"$@" play r.yaml --jobs 300 --data /dev/fd/7 7< rows.csv';
  assertExit(await run(["sh", "-c", script, "sh", ...OCARINA], { cwd: dir.path }), 0);
});
