/** OAuth over the HTTP+SSE transport of 2024, whose POSTs go to another path than its stream. */
import assert from "node:assert/strict";
import { assertSays, startOAuthSetup } from "./support.ts";

Deno.test("a login and a client secret reach a server that has only HTTP+SSE", async () => {
  await using setup = await startOAuthSetup();
  let stream: ReadableStreamDefaultController<Uint8Array>;
  const send = (event: string, data: string) => stream.enqueue(Buffer.from(`event: ${event}\ndata: ${data}\n\n`));
  setup.server.intercept = async (request) => {
    const { pathname } = new URL(request.url), token = request.headers.get("authorization")?.slice(7) ?? "";
    if (pathname.startsWith("/.well-known/")) return;
    if (pathname === "/mcp" && request.method !== "GET") return new Response(null, { status: 405 });
    const found = await setup.authority.find(token);
    // It names no metadata, so that is found at its well-known address.
    if (found?.aud !== setup.url) return new Response(null, { status: 401 });
    if (pathname === "/mcp") {
      const body = new ReadableStream({ start: (controller) => (stream = controller, send("endpoint", "/messages")) });
      return new Response(body, { headers: { "content-type": "text/event-stream" } });
    }
    const { id, method } = await request.json(), tools = [{ name: found.accountId ?? "ci", inputSchema: {} }];
    const result = method === "initialize" ? { protocolVersion: "2024-11-05", capabilities: { tools: {} } } : { tools };
    if (id !== undefined) send("message", JSON.stringify({ jsonrpc: "2.0", id, result }));
    return new Response(null, { status: 202 });
  };
  assertSays(await setup.ocarina(["hum", setup.url]), 3, `ocarina login ${setup.url}`);
  await setup.login();
  assertSays(await setup.ocarina(["hum", setup.url]), 0, "alice");
  assertSays(
    await setup.ocarina(["play", setup.rondo(setup.ci, [{ list: "tools" }], { transport: "sse" })]),
    0,
    '"name":"ci"',
  );
  assert.deepEqual(setup.authority.grants, ["authorization_code", "client_credentials"]);
});
