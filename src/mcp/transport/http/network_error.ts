/** Why `fetch` failed, in the same words on every runtime. */
import { messageOf, type Note } from "../../../base/errors.ts";
import type { Env } from "../../../process/host.ts";

/** A failure below HTTP. Unless it `broke`, no request was sent. */
export interface NetworkFault {
  why: string;
  broke: boolean;
  hint?: string;
}

/** Reads an error from `fetch`, or from a response's body. */
export function networkFault(error: unknown): NetworkFault {
  const { code = "", cause } = error as { code?: string; cause?: unknown };
  const message = messageOf(cause ?? error).replace(/\.? For more information, pass `verbose.*/s, "");
  // An address in the text could be mistaken for a cause.
  const text = `${code} ${message}`.replace(/https?:\/\/\S+/g, "");
  if (/cert|issuer|self.signed|unable.to.verify/i.test(text)) {
    const why = code && !message.includes(code) ? `${message} (${code})` : message;
    const untrusted = /issuer|self.signed|unable.to.verify/i.test(text);
    return {
      why: `TLS: ${why}`,
      broke: false,
      hint: untrusted ? "name your CA's file in NODE_EXTRA_CA_CERTS" : undefined,
    };
  }
  if (/ENOTFOUND|EAI_AGAIN|getaddrinfo|dns error/i.test(text)) return { why: "no such host", broke: false };
  if (/refused|unable to connect/i.test(text)) {
    return { why: "connection refused", broke: false, hint: "is the server running, and on that port?" };
  }
  if (/tls|ssl|EPROTO|InvalidContentType/i.test(text)) return { why: `TLS: ${message}`, broke: false };
  if (/ECONNRESET|EPIPE|closed|reset|reading a body/i.test(text)) return { why: "the connection closed", broke: true };
  return { why: message, broke: false };
}

/** Says so where a proxy stands before a URL: its failure looks like the server's. */
export function proxyNote(url: string, env: Env): Note[] {
  const { protocol, hostname } = new URL(url), setting = `${protocol.slice(0, -1)}_proxy`;
  const name = [setting, setting.toUpperCase()].find((each) => env[each]);
  const spared = (env.no_proxy || env.NO_PROXY || "").split(",").map((each) => each.trim().replace(/:\d+$/, ""));
  if (!name || spared.some((each) => each === "*" || (each && hostname.endsWith(each)))) return [];
  return [{ label: "proxy", text: `${name} is set; to go there directly, add ${hostname} to NO_PROXY` }];
}
