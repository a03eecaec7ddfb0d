/** The HTTP side of hosting, which `serve` and `mock` share. */
import assert from "node:assert/strict";
import { type IncomingHttpHeaders, request } from "node:http";
import { privateCa } from "../mcp/private_ca.ts";
import { hello, hosted } from "../support/clients.ts";
import { assertExit, OCARINA, start } from "../support/ocarina.ts";
import { LOCAL, tools } from "./support.ts";

const JSON_POST = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const frame = (method: string, params?: object) => JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
const OPEN = frame("initialize", hello());

/** `fetch` would not send a Host of our choice. */
function send(url: string, body: string, headers = {}, method = "POST") {
  return new Promise<{ status: number; headers: IncomingHttpHeaders; text: string }>((resolve, reject) => {
    request(url, { method, headers: { ...JSON_POST, ...headers }, agent: false }, async (response) => {
      const text = (await Array.fromAsync(response.setEncoding("utf8"))).join("");
      resolve({ status: response.statusCode!, headers: response.headers, text });
    }).on("error", reject).end(body);
  });
}

Deno.test("a token, Origin and Host are checked", async () => {
  using dir = tools({ local: LOCAL });
  const flags = ["--token", "open-sesame", "--allow-origin", "https://App.example/", "--trace"];
  await using server = await hosted(["serve", "tools", ...flags], dir.here);
  const { url } = server, authorization = "Bearer open-sesame";
  for (
    const [headers, status] of [
      [{}, 401],
      [{ authorization: "Bearer open-sesam" }, 401],
      [{ authorization: "Bearer open-sesame1" }, 401],
      [{ authorization: "open-sesame" }, 401],
      [{ authorization: "bearer open-sesame" }, 200],
      [{ authorization, origin: "https://other.example" }, 403],
      [{ authorization, origin: "http://localhost.other.example" }, 403],
      [{ authorization, origin: "null" }, 403],
      [{ authorization, origin: new URL(url).origin }, 200],
      [{ authorization, host: "other.example" }, 403],
      [{ authorization, host: "localhost:1" }, 200],
    ] as const
  ) assert.equal((await send(url, OPEN, headers)).status, status, JSON.stringify(headers));
  assert.equal((await send(url, OPEN)).headers["www-authenticate"], "Bearer");
  const preflight = await send(url, "", { origin: "https://app.example" }, "OPTIONS");
  assert.deepEqual([preflight.status, preflight.headers["access-control-allow-origin"]], [204, "https://app.example"]);
  assert.equal((await send(new URL("/healthz", url).href, "", {}, "GET")).text, "ok\n");
  assert.equal((await send(new URL("/", url).href, OPEN, { authorization })).status, 200);
  assert.doesNotMatch((await server.stop()).text, /open-sesame/);
});

Deno.test("a bad request costs that request, and the session goes on", async () => {
  using dir = tools({ local: LOCAL });
  await using server = await hosted(["serve", "tools"], dir.here);
  const { url } = server, call = frame("tools/call", { name: "local" });
  const session = { "mcp-session-id": (await send(url, OPEN)).headers["mcp-session-id"] };
  using slow = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(url).port) });
  const unfinished =
    "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{";
  await slow.write(Buffer.from(unfinished));
  const hungUp = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(url).port) });
  await hungUp.write(Buffer.from(unfinished));
  hungUp.close();
  const huge = frame("tools/call", { name: "local", arguments: { text: "x".repeat(16 * 2 ** 20) } });
  for (const body of [huge, new Blob([huge]).stream()]) {
    const response = await fetch(url, { method: "POST", headers: JSON_POST, body });
    assert.deepEqual([response.status, (await response.json()).error.message], [413, "A body is limited to 16 MiB"]);
  }
  for (
    const [body, headers, status, method] of [
      ["{", session, 400],
      ["", session, 400],
      ["[]", session, 400],
      [call, {}, 400],
      [call, { "mcp-session-id": "another" }, 404],
      [call, { ...session, "mcp-protocol-version": "1999-01-01" }, 400],
      [call, { ...session, "content-type": "text/plain" }, 415],
      ["", session, 405, "GET"],
      ['{"jsonrpc":"2.0","method":"notifications/initialized"}', session, 202],
    ] as const
  ) assert.equal((await send(url, body, headers, method)).status, status, `${body} ${JSON.stringify(headers)}`);
  assert.match((await send(url, call, session)).text, /"text":"hi"/);
  assert.match(
    (await send(url, call, { ...session, accept: "text/event-stream" })).text,
    /^event: message\ndata: .*"hi"/,
  );
  assert.equal((await send(url, "", session, "DELETE")).status, 204);
  assert.equal((await send(url, call, session)).status, 404);
  assert.equal((await server.stop()).code, 143);
});

Deno.test("a body may have 16 MiB, a batch 10,000 messages and a message 1000 levels, and none of them more", async () => {
  using dir = tools({ local: LOCAL });
  await using server = await hosted(["serve", "tools"], dir.here);
  const session = { "mcp-session-id": (await send(server.url, OPEN)).headers["mcp-session-id"] };
  const bodies = [
    [(size: number) => frame("ping").padEnd(size), 16 * 2 ** 20, 413],
    [(size: number) => `[${Array(size).fill(0)}]`, 10_000, 400],
    [(size: number) => frame("ping", { a: "" }).replace('""', "[".repeat(size - 2) + "]".repeat(size - 2)), 1000, 400],
  ] as const;
  for (const [make, limit, status] of bodies) {
    const post = (body: string) => fetch(server.url, { method: "POST", headers: { ...JSON_POST, ...session }, body });
    const [at, over] = [await post(make(limit)), await post(make(limit + 1))];
    assert.deepEqual([at.status, over.status], [200, status]);
    assert.doesNotMatch(await at.text(), /is limited to/);
    assert.match(await over.text(), /is limited to/);
  }
});

Deno.test("an address without a host is loopback, and a port in use stops the start", async () => {
  using dir = tools({ local: LOCAL });
  const first = start([...OCARINA, "serve", "tools", "--http", ":0"], {
    ...dir.here,
    env: { OCARINA_TOKEN: undefined },
  });
  try {
    const [, address] = await first.seen(
      /serving 1 tool \(local\) with no token required at http:\/\/(127\.0\.0\.1:\d+)\/mcp/,
    );
    const second = await dir.ocarina(["serve", "tools", "--http", address]);
    assertExit(second, 2);
    assert.match(second.stderr, new RegExp(`cannot listen on ${address}: the port is in use`));
  } finally {
    first.child.kill();
    await first.done;
  }
});

Deno.test("with a certificate it speaks HTTPS", async () => {
  using ca = privateCa();
  using dir = tools({ local: LOCAL });
  dir.write("cert.pem", ca.tls.cert);
  dir.write("key.pem", ca.tls.key);
  await using server = await hosted(["serve", "tools", "--tls-cert", "cert.pem", "--tls-key", "key.pem"], dir.here);
  assert.match(server.url, /^https:/);
  assert.equal(
    (await dir.ocarina(["hum", server.url, "--", "local", "text=sealed"], { env: ca.env })).stdout,
    "sealed\n",
  );
});

Deno.test("check finds no fault, over either transport", async () => {
  using dir = tools({ local: `description: Gives its text back.\n${LOCAL}` });
  await using server = await hosted(["serve", "tools"], dir.here);
  assertExit(await dir.ocarina(["check", "--strict", server.url]), 0);
  assertExit(await dir.ocarina(["check", "--strict", ...OCARINA, "serve", "tools"]), 0);
});

Deno.test("an empty OCARINA_TOKEN stops the start, and the start line says that a token is required", async () => {
  using dir = tools({ local: LOCAL });
  for (const OCARINA_TOKEN of ["", " \n"]) {
    const result = await dir.ocarina(["serve", "tools", "--http", "127.0.0.1:0"], { env: { OCARINA_TOKEN } });
    assertExit(result, 2);
    assert.match(result.stderr, /OCARINA_TOKEN is set and empty/);
  }
  assertExit(await dir.ocarina(["serve", "tools"], { env: { OCARINA_TOKEN: "" }, stdin: "" }), 0);
  await using server = await hosted(["serve", "tools"], { ...dir.here, env: { OCARINA_TOKEN: "open-sesame" } });
  assert.match((await server.stop()).stderr, /with a token required at http/);
});
