/** Holds the headers of a 2026-07-28 request against its body, since a proxy may have routed by them. */
import type { IncomingHttpHeaders } from "node:http";
import { JSON_NUMBER, type JsonObject, textOf } from "../../base/json.ts";
import { sameNumber } from "../../base/json_compare.ts";
import { headerValue, type Mark, mirroredHeaders } from "../transport/http/mirrored_headers.ts";
import { ownRevision } from "./eras.ts";

function decoded(value: string): string | undefined {
  if (!value.startsWith("=?base64?") || !value.endsWith("?=")) return /[^\t\x20-\x7e]/.test(value) ? undefined : value;
  const digits = value.slice(9, -2), bytes = Buffer.from(digits, "base64");
  return bytes.toString("base64") === digits ? bytes.toString() : undefined;
}

/** Which header is missing or says something else, if any does. `marks` has each tool's `x-mcp-header` annotations. */
export function headerMismatch(
  headers: IncomingHttpHeaders,
  message: JsonObject,
  marks: ReadonlyMap<string, Mark[]> = new Map(),
): string | undefined {
  const revision = headerValue(textOf(ownRevision(message.params) ?? null));
  for (
    const [name, value] of Object.entries({ "mcp-protocol-version": revision, ...mirroredHeaders(message, marks) })
  ) {
    if (headers[name] === undefined) return `The header ${name} is missing`;
    const [given = "\0", wanted = ""] = [String(headers[name]).trim(), value].map(decoded);
    const numbers = name.startsWith("mcp-param-") && JSON_NUMBER.test(given) && JSON_NUMBER.test(wanted);
    if (numbers ? !sameNumber(given, wanted) : given !== wanted) return `The header ${name} does not match the body`;
  }
}
