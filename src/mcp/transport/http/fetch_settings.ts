/** After this long, a server may close an idle connection. */
const IDLE_MS = 900;

/** This long after a server closed a connection, we will have heard of it. */
const CLOSING_MS = 250;

/** What each request to one origin needs beyond the web's `fetch`. A `direct` origin is reached past any proxy. */
export function fetchSettings(url: URL, direct: boolean): () => RequestInit {
  const deno = (globalThis as { Deno?: { createHttpClient(options: object): unknown } }).Deno;
  if (deno) {
    // Deno sends a request again by itself if a connection that it had used before breaks, so none is kept.
    const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
    const proxy = direct ? { transport: "tcp", hostname: url.hostname, port } : undefined;
    const init = { redirect: "manual", client: deno.createHttpClient({ poolMaxIdlePerHost: 0, proxy }) } as RequestInit;
    return () => init;
  }
  // Without `timeout`, Bun gives up on a quiet connection after five minutes.
  const init = { redirect: "manual", timeout: false, ...direct && { proxy: false } } as RequestInit;
  let lastUse = Infinity;
  let noReuseUntil = 0;
  // Servers close idle connections after round times, such as the 5 seconds of a retry's delay. A request that crossed
  // that close could not be sent again, so those just after a pause get connections of their own.
  return () => {
    const now = performance.now();
    if (now - lastUse > IDLE_MS) noReuseUntil = now + CLOSING_MS;
    lastUse = now;
    return now < noReuseUntil ? { ...init, keepalive: false } : init;
  };
}
