/** What we need of `fetch` beyond the web's API, which each runtime spells in its own way. */

/** After this long a server may close an idle connection, and this long later we will have heard that it did. */
const IDLE_MS = 900, CLOSING_MS = 250;

interface DenoRuntime {
  createHttpClient(options: object): unknown;
}

/** The settings for each request to one origin. A `direct` origin is reached past any proxy. */
export function fetchSettings(url: URL, direct: boolean): () => RequestInit {
  const deno = (globalThis as { Deno?: DenoRuntime }).Deno;
  if (deno) {
    // Deno sends a request again by itself where a connection that it had used before breaks, so none is kept.
    const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
    const proxy = direct ? { transport: "tcp", hostname: url.hostname, port } : undefined;
    const init = { redirect: "manual", client: deno.createHttpClient({ poolMaxIdlePerHost: 0, proxy }) } as RequestInit;
    return () => init;
  }
  // Without `timeout`, Bun gives up on a quiet connection after five minutes.
  const usual = { redirect: "manual", timeout: false, ...direct && { proxy: false } } as RequestInit;
  let lastUse = Infinity, avoidUntil = 0;
  // Servers close idle connections after round times, such as the 5 seconds of a retry's delay. A request that crossed
  // that close could not be sent again, so those just after a pause get connections of their own.
  return () => {
    const now = performance.now();
    if (now - lastUse > IDLE_MS) avoidUntil = now + CLOSING_MS;
    lastUse = now;
    return now < avoidUntil ? { ...usual, keepalive: false } : usual;
  };
}
