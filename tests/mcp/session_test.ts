/** What only concurrent calls show, as `serve` makes them: so these go to the session itself. */
import assert from "node:assert/strict";
import { serveQuirks } from "../../fixtures/quirks/http.ts";
import { SessionCache } from "../../src/mcp/client/session_cache.ts";
import { memoryHost } from "../support/results.ts";
import { stdio } from "./support.ts";

function sessions() {
  const cache = new SessionCache(memoryHost({ env: Deno.env.toObject() }));
  return Object.assign(cache, { [Symbol.asyncDispose]: () => cache.close() });
}

const SPEC = { name: "quirks", transport: "stdio", ...stdio() } as const;

Deno.test("replies that come out of order reach their own requests", async () => {
  await using cache = sessions();
  const session = await cache.get(SPEC, {});
  const replies = await Promise.all(
    [60, 30, 0].map((ms) => session.request("tools/call", { name: "wait", arguments: { ms } })),
  );
  assert.deepEqual(
    replies.map(({ result }) => result!.content),
    [60, 30, 0].map((ms) => [{ type: "text", text: `waited ${ms}` }]),
  );
});

Deno.test("equal specs share a session, also when the caller that began it gives up", async () => {
  await using cache = sessions();
  const first = new AbortController();
  const abandoned = cache.get(SPEC, {}, first.signal), others = [cache.get({ ...SPEC }, {}), cache.get(SPEC, {})];
  first.abort(new Error("never mind"));
  await assert.rejects(abandoned, /never mind/);
  const [one, two] = await Promise.all(others);
  assert.ok(one === two && one.alive);
});

Deno.test("calls that lose a session together begin one new session", async () => {
  await using server = await serveQuirks({
    intercept: ({ tool, headers, answer }) => tool && headers["mcp-session-id"] === "session-1" && answer(404),
  });
  await using cache = sessions();
  const session = await cache.get({ name: "quirks", transport: "http", url: server.url }, {});
  const replies = await Promise.all([1, 2, 3, 4].map(() => session.request("tools/call", { name: "write" })));
  assert.ok(replies.every(({ result }) => result));
  assert.equal(server.visits.filter(({ message }) => message.method === "initialize").length, 2);
});
