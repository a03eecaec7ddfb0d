/** Why `fetch` failed, in the same words on every runtime. Deno's errors have no code, so their text is read too. */
import { messageOf, type Note, noteOf } from "../../../base/errors.ts";
import type { Env } from "../../../process/host.ts";

/** A failure below HTTP. The request may have been sent only if the connection was `closed`. */
export type NetworkProblem = { kind: "tls" | "dns" | "refused" | "closed" | "other"; reason: string; hint?: string };

export function classifyNetworkError(error: unknown): NetworkProblem {
  const { code = "", cause } = error as { code?: string; cause?: unknown };
  const message = messageOf(cause ?? error).replace(/\.? For more information, pass `verbose.*/s, "");
  // A word in a URL could be mistaken for a cause.
  const text = `${code} ${message}`.replace(/https?:\/\/\S+/g, "");
  const isUntrusted = /issuer|self.signed|unable.to.verify/i.test(text);
  if (isUntrusted || /cert/i.test(text)) {
    const reason = message.includes(code) ? `TLS: ${message}` : `TLS: ${message} (${code})`;
    return { kind: "tls", reason, hint: isUntrusted ? "name your CA's file in NODE_EXTRA_CA_CERTS" : undefined };
  }
  if (/ENOTFOUND|EAI_AGAIN|getaddrinfo|dns error/i.test(text)) return { kind: "dns", reason: "no such host" };
  const hint = "is the server running, and on that port?";
  if (/refused|unable to connect/i.test(text)) return { kind: "refused", reason: "connection refused", hint };
  if (/tls|ssl|EPROTO|InvalidContentType/i.test(text)) return { kind: "tls", reason: `TLS: ${message}` };
  const isClosed = /ECONNRESET|EPIPE|closed|reset|reading a body/i.test(text);
  return isClosed ? { kind: "closed", reason: "the connection closed" } : { kind: "other", reason: message };
}

/** A note if requests to this URL go through a proxy, because a proxy's failure looks like the server's. */
export function proxyNote(url: string, env: Env): Note[] {
  const { protocol, hostname } = new URL(url);
  const lowerCaseName = `${protocol.slice(0, -1)}_proxy`;
  const variable = [lowerCaseName, lowerCaseName.toUpperCase()].find((name) => env[name]);
  const exempt = (env.no_proxy || env.NO_PROXY || "").split(",").map((entry) => entry.trim().replace(/:\d+$/, ""));
  if (!variable || exempt.some((entry) => entry === "*" || (entry && hostname.endsWith(entry)))) return [];
  return noteOf("proxy", `${variable} is set; to go there directly, add ${hostname} to NO_PROXY`);
}
