/** Whatever a client sends, each request gets one answer that is no internal error, and the server goes on. */
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import * as fc from "fast-check";
import { bareClient, hello, hosted, type Loose } from "../support/clients.ts";
import { damaged, damages } from "../support/damage.ts";
import { fuzz } from "../support/fuzz.ts";
import { tools } from "./support.ts";

const TYPED = `params: [{name: text}, {name: n, type: integer, enum: [1, 2]}, {name: all, type: object}]
secrets: ["{{text}}"]
rondo: [{assert: "true"}]
return: all
`;
const META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
  "io.modelcontextprotocol/logLevel": "debug",
};
const CALL = { name: "typed", arguments: { text: "some secret", n: 1, all: { a: [1] } } };
const MESSAGES = [
  { id: 1, method: "initialize", params: hello() },
  { id: 1, method: "tools/list", params: { cursor: null } },
  { id: 1, method: "tools/call", params: { ...CALL, _meta: { progressToken: null } } },
  { id: 1, method: "tools/call", params: { ...CALL, _meta: META } },
  { id: 1, method: "server/discover", params: { _meta: META } },
  { id: 1, method: "logging/setLevel", params: { level: "info" } },
  { method: "notifications/cancelled", params: { requestId: 2 } },
  { id: 1, result: {} },
].map((message) => ({ jsonrpc: "2.0", ...message }));

const frames = fc.record({ message: fc.constantFrom(...MESSAGES), damages, batch: fc.boolean(), end: fc.nat(1500) })
  .map(({ message, damages, batch, end }) => {
    const text = damaged(batch ? [message] : message, damages);
    return { message, text: end < 100 ? text.slice(0, end) : text };
  });

const PROGRESS = /^\{"jsonrpc":"2.0","method":"notifications\/progress"/;

function isOwedAnswer(text: string) {
  try {
    return [JSON.parse(text)].flat().some((each) => each?.method !== undefined && each.id !== undefined);
  } catch {
    return text.trim() !== "";
  }
}

function assertSound(frame: string) {
  for (const { jsonrpc, result, error } of [JSON.parse(frame)].flat()) {
    assert.ok(jsonrpc === "2.0" && !result !== !error && error?.code !== -32603, frame.slice(0, 500));
  }
  assert.doesNotMatch(frame, /internal error|call stack/);
}

Deno.test("any frame on stdio", async () => {
  using dir = tools({ typed: TYPED });
  await using client = bareClient(["serve", "tools", "--trace"], { ...dir.here, timeoutMs: 900_000 });
  await client.open();
  const lines = createInterface(client.child.stdout)[Symbol.asyncIterator]();
  await fc.assert(
    fc.asyncProperty(frames, async ({ text }) => {
      client.write(`${text}\n`);
      client.send({ id: "last", method: "ping" });
      for (let pinged = false, owed = isOwedAnswer(text); !pinged || owed;) {
        const { value } = await lines.next();
        if (PROGRESS.test(value)) continue;
        assertSound(value);
        if (value.includes('"id":"last"')) pinged = true;
        else owed = false;
      }
      client.out.stdout = client.out.stderr = "";
    }),
    fuzz(300),
  );
});

Deno.test("any body and headers over HTTP", async () => {
  using dir = tools({ typed: TYPED });
  await using server = await hosted(["serve", "tools"], dir.here);
  const post = (body: string, headers = {}) =>
    fetch(server.url, { method: "POST", body, headers: { "content-type": "application/json", ...headers } });
  const opened = await post(JSON.stringify(MESSAGES[0]));
  await opened.text();
  const names = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-session-id", "content-type", "origin"];
  const values = fc.oneof(
    fc.constantFrom("2026-07-28", "2025-03-26", "=?base64?/w==?=", "=?base64?=", "é"),
    fc.string(),
  );
  const others = fc.dictionary(fc.constantFrom(...names), values, { maxKeys: 1 });
  await fc.assert(
    fc.asyncProperty(frames, others, async ({ message, text }, others) => {
      const { method = "", params }: Loose = message;
      const usual = params?._meta === META
        ? { "mcp-protocol-version": "2026-07-28", "mcp-method": method, "mcp-name": "typed" }
        : { "mcp-session-id": opened.headers.get("mcp-session-id") };
      const response = await post(text, { ...usual, ...others }), body = await response.text();
      assert.ok(response.status < 500, body);
      if (body || isOwedAnswer(text)) assertSound(body.split(/^data: /m).at(-1)!);
    }),
    fuzz(300),
  );
});
