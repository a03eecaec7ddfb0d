/** Who may ask: `Origin` and `Host`, which keep a web page from a server on this machine. */
import { isLoopback } from "../../../mcp/server/address.ts";
import { type Check, seen, wantStatus } from "../check.ts";
import type { Exchange } from "../exchange.ts";
import { harmlessMethod } from "../listings.ts";
import type { Probe } from "../probe.ts";
import { isRefusal, secondOpening } from "./http.ts";

/** A name that RFC 2606 keeps from ever resolving. It is only written in headers. */
const FOREIGN = "ocarina-check.invalid";
const SECURITY = "basic/transports#security-warning";
const NOT_LOCAL = "the server is not at a plain HTTP address on this machine";

/** The server's URL, where a web page could reach it by DNS rebinding. */
function localUrl({ spec }: Probe): URL | undefined {
  const url = "url" in spec ? URL.parse(spec.url) : null;
  return url?.protocol === "http:" && isLoopback(url.hostname) ? url : undefined;
}

/**
 * The first request that a client would make, with more headers. A server that has room for one session would refuse
 * that whatever its headers, so it gets a request in ours.
 */
async function knock(probe: Probe, headers: Record<string, string>): Promise<Exchange> {
  if (probe.transport === "sse") return probe.tell(undefined, undefined, { verb: "GET", headers, odd: true });
  if (probe.stateless || !(await secondOpening(probe)).result) {
    return probe.ask(harmlessMethod(probe), undefined, { headers, odd: true });
  }
  await probe.ready();
  return probe.initialize(probe.revision, { headers, odd: true });
}

/** The checks. */
export const HTTP_ORIGIN: Check[] = [{
  id: "http-origin",
  level: "MUST",
  over: ["http", "sse"],
  rule: "Refuse a request whose `Origin` is a foreign site: with 403, or before 2025-11-25 with any 4xx status.",
  source: SECURITY,
  async run(probe) {
    const asked = await knock(probe, { origin: `http://${FOREIGN}` });
    if (probe.revision < "2025-11-25" && isRefusal(asked)) return [seen(asked)];
    const { fault } = wantStatus(asked, `a request with Origin: http://${FOREIGN}`, 403);
    // A public server may mean to serve every site.
    return [localUrl(probe) || isRefusal(asked) ? seen(asked, fault) : { evidence: asked, doubt: fault }];
  },
}, {
  id: "http-rebinding",
  level: "MUST",
  over: ["http", "sse"],
  rule: "On this machine, refuse a request whose `Host` and `Origin` both name a foreign site, as after DNS rebinding.",
  source: SECURITY,
  without: NOT_LOCAL,
  async run(probe) {
    if (!localUrl(probe)) return [];
    const asked = await knock(probe, { host: FOREIGN, origin: `http://${FOREIGN}` });
    return [
      seen(asked, !isRefusal(asked) && `a request with Host and Origin of ${FOREIGN} got HTTP ${asked.http!.status}`),
    ];
  },
}, {
  id: "http-own-origin",
  level: "SHOULD",
  over: ["http", "sse"],
  rule: "On this machine, serve a request whose `Origin` is the server's own.",
  source: SECURITY,
  without: NOT_LOCAL,
  async run(probe) {
    const origin = localUrl(probe)?.origin;
    return origin ? [wantStatus(await knock(probe, { origin }), `a request with Origin: ${origin}`, 200)] : [];
  },
}];
