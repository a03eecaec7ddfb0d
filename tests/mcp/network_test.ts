import assert from "node:assert/strict";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { serveQuirks } from "../../fixtures/quirks/http.ts";
import { assertExit, fixture, folder, freePort } from "../support/ocarina.ts";
import { privateCa } from "./private_ca.ts";
import { assertGone, ECHO, play, rondo } from "./support.ts";

const NO_PROXIES = Object.fromEntries(
  ["HTTP", "HTTPS", "NO", "ALL"].flatMap((kind) => [[`${kind}_PROXY`], [`${kind.toLowerCase()}_proxy`]]),
);

Deno.test("a private CA is trusted through NODE_EXTRA_CA_CERTS; without it the TLS cause is shown", async () => {
  using ca = privateCa();
  await using server = await serveQuirks({ tls: ca.tls });
  const { text } = await play(3, { url: server.url }, [ECHO]);
  assert.match(text, /TLS: .*(certificate|issuer)/i);
  assert.match(text, /NODE_EXTRA_CA_CERTS/);
  await play(0, { url: server.url }, [ECHO], [], { env: ca.env });
});

Deno.test("a redirect from https to http gets nothing, and is shown", async () => {
  using ca = privateCa();
  await using plain = await serveQuirks();
  await using server = await serveQuirks({
    tls: ca.tls,
    intercept: ({ answer }) => answer(308, "", { location: plain.url }),
  });
  assert.ok((await play(3, { url: server.url }, [ECHO], [], { env: ca.env })).text.includes(plain.url));
  assert.equal(plain.visits.length, 0);
});

Deno.test("HTTP_PROXY is used, unless NO_PROXY names the host", async () => {
  await using server = await serveQuirks();
  await using proxy = await serveQuirks();
  const env = { ...NO_PROXIES, HTTP_PROXY: proxy.origin };
  await play(0, { url: server.url }, [ECHO], [], { env });
  assert.deepEqual([server.visits.length, proxy.visits[0].path], [0, server.url]);
  const proxied = proxy.visits.length;
  await play(0, { url: server.url }, [ECHO], [], { env: { ...env, NO_PROXY: "localhost,127.0.0.1" } });
  assert.equal(proxy.visits.length, proxied);
});

Deno.test("a proxy that fails is named", async () => {
  await using server = await serveQuirks();
  const env = { ...NO_PROXIES, HTTP_PROXY: `http://127.0.0.1:${freePort()}` };
  assert.match((await play(3, { url: server.url }, [ECHO], [], { env })).text, /HTTP_PROXY is set.*NO_PROXY/);
});

Deno.test("HTTPS_PROXY is tunnelled through", async () => {
  using ca = privateCa();
  await using server = await serveQuirks({ tls: ca.tls });
  const { host, port } = new URL(server.url), tunnels: string[] = [];
  await using proxy = createServer().on("connect", (request, socket) => {
    tunnels.push(request.url!);
    const upstream = connect(Number(port), "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket.on("error", () => upstream.destroy()).pipe(upstream.on("error", () => socket.destroy())).pipe(socket);
  });
  await new Promise<void>((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  // Where Deno runs the program from source, its own look for updates would use the proxy too.
  const env = {
    ...NO_PROXIES,
    ...ca.env,
    DENO_NO_UPDATE_CHECK: "1",
    HTTPS_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
  };
  await play(0, { url: server.url }, [ECHO], [], { env });
  assert.equal(tunnels[0], host);
});

function started([command, ...args]: string[], more = {}) {
  return { url: "http://127.0.0.1:{{free_port}}/mcp", start: { command, args }, ...more };
}

const QUIRKS = fixture("quirks/http.ts", "{{free_port}}");

Deno.test("a server that we start gets a free port, is reached past any proxy, and is gone afterwards", async () => {
  await using proxy = await serveQuirks();
  using dir = folder({ "r.yaml": rondo(started(["sh", "-c", 'echo $$ > pid; exec "$@"', "sh", ...QUIRKS]), [ECHO]) });
  assertExit(await dir.ocarina(["play", "r.yaml"], { env: { ...NO_PROXIES, HTTP_PROXY: proxy.origin } }), 0);
  assert.equal(proxy.visits.length, 0);
  await assertGone([dir.read("pid").trim()]);
});

Deno.test("a started server that crashes fails its step with its status, and is started again", async () => {
  const { text } = await play(1, started(QUIRKS), [{ tool: "crash" }, ECHO]);
  assert.match(text, /exited with status 7[^]*out of cheese/);
  assert.match(text, /1 passed, 1 failed/);
});

Deno.test("a started server that exits, or never listens, is exit 3 with what it wrote", async () => {
  const exits = started(["sh", "-c", "echo no licence; exit 9"], { startup_timeout: "1h" });
  assert.match((await play(3, exits, [ECHO])).text, /exited with status 9[^]*no licence/);
  const deaf = started(["sleep", "120"], { startup_timeout: "200ms" });
  assert.match((await play(3, deaf, [ECHO])).text, /did not answer at .* within 200ms/);
});

Deno.test("a server is not started where another program has its port", async () => {
  await using leftover = await serveQuirks();
  const { text } = await play(3, started(["sleep", "120"], { url: leftover.url }), [ECHO]);
  assert.match(text, /another program listens/);
  assert.equal(leftover.visits.length, 0);
});
