/** Compares the headers of a 2026-07-28 request with its body, since a proxy may have routed it by them. */
import type { IncomingHttpHeaders } from "node:http";
import { JSON_NUMBER, type JsonObject, textOf } from "../../base/json.ts";
import { sameNumber } from "../../base/json_compare.ts";
import { encodeHeaderValue, mirroredHeaders } from "../transport/http/mirrored_headers.ts";
import { ownRevision } from "./eras.ts";
import type { Service } from "./service.ts";

/** Returns `undefined` for a value that is not encoded as the specification says. */
function decodeHeaderValue(value: string): string | undefined {
  if (!value.startsWith("=?base64?") || !value.endsWith("?=")) return /[^\t\x20-\x7e]/.test(value) ? undefined : value;
  const base64 = value.slice("=?base64?".length, -"?=".length);
  const bytes = Buffer.from(base64, "base64");
  return bytes.toString("base64") === base64 ? bytes.toString() : undefined;
}

/** A message about the first header that is missing or differs from the body, if there is one. */
export function headerMismatch(headers: IncomingHttpHeaders, body: JsonObject, service: Service): string | undefined {
  const revision = encodeHeaderValue(textOf(ownRevision(body.params) ?? null));
  const expected = { "mcp-protocol-version": revision, ...mirroredHeaders(body, service.headerMarks ?? new Map()) };
  for (const [name, value] of Object.entries(expected)) {
    if (headers[name] === undefined) return `The header ${name} is missing`;
    const given = decodeHeaderValue(String(headers[name]).trim());
    const wanted = decodeHeaderValue(value) ?? "";
    const areNumbers = name.startsWith("mcp-param-") && given && JSON_NUMBER.test(given) && JSON_NUMBER.test(wanted);
    if (areNumbers ? !sameNumber(given, wanted) : given !== wanted) return `The header ${name} does not match the body`;
  }
}
