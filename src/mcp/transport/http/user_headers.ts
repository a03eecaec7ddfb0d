/** The headers that a server's block asks for. */
import { usageError } from "../../../base/errors.ts";
import type { Host } from "../../../process/host.ts";
import type { HttpSpec } from "../../protocol/types.ts";

/** Its headers, with their names in lower case. A user and password are moved from `url` into one. */
export function userHeaders(spec: HttpSpec, url: URL, host: Host): Record<string, string> {
  const headers: Record<string, string> = {};
  if (url.username || url.password) {
    const pair = `${url.username}:${url.password}`.replace(
      /%([\da-f]{2})/gi,
      (_, hex) => String.fromCharCode(parseInt(hex, 16)),
    );
    host.redactor.add(btoa(pair), "a URL's password");
    headers.authorization = `Basic ${btoa(pair)}`;
    url.username = url.password = "";
  }
  for (const [name, given] of Object.entries(spec.headers ?? {})) {
    const value = given.trim();
    if (!/^[!#$%&'*+\-.^_`|~\w]+$/.test(name)) throw usageError(`"${name}" is not a header name`);
    if (/[^\t\x20-\x7e\xa0-\xff]/.test(value)) {
      throw usageError(`the header ${name} has a line break or another character that HTTP cannot carry`);
    }
    headers[name.toLowerCase()] = value;
  }
  return headers;
}
