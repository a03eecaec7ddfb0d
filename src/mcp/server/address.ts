import { usageError } from "../../base/errors.ts";

/** Where to listen. Without a hostname it is every interface. */
export type Address = { hostname?: string; port: number };

/** Whether a host's name or address, without a port, can only mean this machine. */
export function isLoopback(hostname: string | undefined): boolean {
  return /^(localhost\.?|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname ?? "");
}

/** Reads `HOST:PORT`, `:PORT` or `PORT`. Without a host it is loopback, unless a token guards the server. */
export function parseAddress(text: string, hasToken: boolean): Address {
  const [, bracketed, name, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text) ?? [];
  const hint = "write it like :8080 or 127.0.0.1:8080";
  if (!port || Number(port) > 65535) throw usageError(`--http takes an address, not "${text}"`, { hint });
  return { hostname: bracketed || name || (hasToken ? undefined : "127.0.0.1"), port: Number(port) };
}

/** Reads an origin as a browser would send it. */
export function parseOrigin(text: string): string {
  const url = /^[a-z][\w+.-]*:\/\/[^/?#*@]+\/?$/i.test(text) ? URL.parse(text) : null;
  if (url) return `${url.protocol}//${url.host}`;
  throw usageError(`--allow-origin takes an origin, not "${text}"`, { hint: "write it like https://app.example.com" });
}
