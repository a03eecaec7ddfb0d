/** The server that HTTP requests go to, and the URL and headers that the user gave for it. */
import { usageError } from "../../../base/errors.ts";
import type { Host } from "../../../process/host.ts";
import type { HttpSpec } from "../../protocol/types.ts";

/** The part of an `Endpoint` that OAuth needs. */
export interface HttpTarget {
  readonly spec: HttpSpec;
  readonly host: Host;
  /** Where requests go now. It follows redirects within its origin. */
  url: string;
  /** The URL before any redirect, without a user or password. */
  readonly givenUrl: string;
  /** The server as the subject of a sentence. */
  readonly server: string;
}

export const HEADER_NAME = /^[!#$%&'*+\-.^`|~\w]+$/;

/** Validates a server's URL and headers. Names become lower case, and a user in the URL moves to `authorization`. */
export function parseTarget(spec: HttpSpec, host: Host): { url: URL; headers: Record<string, string> } {
  const url = URL.parse(spec.url);
  const hint = "write it like http://127.0.0.1:8080/mcp";
  if (!url || !/^https?:$/.test(url.protocol)) throw usageError(`"${spec.url}" is not an http or https URL`, { hint });
  const headers: Record<string, string> = {};
  if (url.username || url.password) {
    const toByte = (_: string, hex: string): string => String.fromCharCode(parseInt(hex, 16));
    const basic = btoa(`${url.username}:${url.password}`.replace(/%([\da-f]{2})/gi, toByte));
    host.redactor.add(basic, "a URL's password");
    headers.authorization = `Basic ${basic}`;
    url.username = "";
    url.password = "";
  }
  for (const [name, value] of Object.entries(spec.headers ?? {})) {
    if (!HEADER_NAME.test(name)) throw usageError(`"${name}" is not a header name`);
    const isValid = !/[^\t\x20-\x7e\xa0-\xff]/.test(value.trim());
    if (!isValid) throw usageError(`the header ${name} has a line break or another character that HTTP cannot carry`);
    headers[name.toLowerCase()] = value.trim();
  }
  return { url, headers };
}
