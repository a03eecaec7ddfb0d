/** The `Origin` and `Host` headers, by which a server on this machine keeps web pages out. */
import { isLoopback } from "../../../mcp/server/address.ts";
import { defineChecks } from "../check.ts";
import type { Exchange } from "../exchange.ts";
import type { ServerUnderTest } from "../server.ts";
import { openSecondSession } from "./http.ts";

/** RFC 2606 guarantees that this name never resolves. It is only written in headers. */
const FOREIGN = "ocarina-check.invalid";
const NOT_LOCAL = "the server is not at a plain HTTP address on this machine";
const COMMON = { transports: ["http", "sse"], source: "basic/transports#security-warning" } as const;

/** The server's URL, if a web page could reach it by DNS rebinding. */
function localUrl({ spec }: ServerUnderTest): URL | undefined {
  const url = "url" in spec ? URL.parse(spec.url) : null;
  return url?.protocol === "http:" && isLoopback(url.hostname) ? url : undefined;
}

/** Sends the first request that a new client would send, with extra headers. */
async function sendFirstRequest(server: ServerUnderTest, headers: Record<string, string>): Promise<Exchange> {
  if (server.transport === "sse") return server.sendHttp({ httpMethod: "GET", headers });
  const options = { headers, mayBeRejected: true };
  // A server that allows only one session refuses `initialize` whatever the headers, so it gets a request in ours.
  if (server.stateless || !(await openSecondSession(server)).result) return server.harmlessRequest(options);
  await server.ensureConnected();
  return server.initialize(server.revision, options);
}

export const HTTP_ORIGIN = defineChecks({ ...COMMON, skipReason: NOT_LOCAL }, [{
  id: "http-origin",
  must: "Refuse a request whose `Origin` is a foreign site: with 403, or before 2025-11-25 with any 4xx status.",
  async run(server, assert) {
    const exchange = await sendFirstRequest(server, { origin: `http://${FOREIGN}` });
    // A public server may intend to serve every site.
    const mayBeIntended = !localUrl(server) && !exchange.isClientError;
    if (server.revision < "2025-11-25" && exchange.isClientError) assert.pass(exchange);
    else (mayBeIntended ? assert.orWarn : assert).status(exchange, `a request with Origin: http://${FOREIGN}`, 403);
  },
}, {
  id: "http-rebinding",
  must: "On this machine, refuse a request whose `Host` and `Origin` both name a foreign site, as after DNS rebinding.",
  async run(server, assert) {
    if (!localUrl(server)) return;
    const exchange = await sendFirstRequest(server, { host: FOREIGN, origin: `http://${FOREIGN}` });
    const message = `a request with Host and Origin of ${FOREIGN} got HTTP ${exchange.status}`;
    assert.ok(exchange.isClientError, exchange, message);
  },
}, {
  id: "http-own-origin",
  should: "On this machine, serve a request whose `Origin` is the server's own.",
  async run(server, assert) {
    const origin = localUrl(server)?.origin;
    if (origin) assert.status(await sendFirstRequest(server, { origin }), `a request with Origin: ${origin}`, 200);
  },
}]);
