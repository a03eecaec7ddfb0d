/** From 2026-07-28, headers mirror the body, and a server must hold one against the other. */
import type { JsonObject } from "../../../base/json.ts";
import { mirroredHeaders } from "../../../mcp/transport/http/mirrored_headers.ts";
import { CODE, META } from "../../../mcp/protocol/messages.ts";
import { type Check, inTurn, type Observation, seen, UNKNOWN_NAME, wantError, WITHOUT_SESSIONS } from "../check.ts";
import { codeOf, got, paramsOf } from "../exchange.ts";
import { REVISION } from "../http_wire.ts";
import { harmlessMethod } from "../listings.ts";
import { declares, type Probe } from "../probe.ts";
import { goodCalls, succeeded } from "../tool_calls.ts";
import { unknownMethod } from "./json_rpc.ts";

const PAGE = "basic/transports/streamable-http";
const COMMON = { level: "MUST", over: ["http"], ...WITHOUT_SESSIONS } as const;
const NO_NAMES = "the server declares no tools, resources or prompts";

/** Sends a request with each value in turn for a header, and wants each refused. `undefined` leaves the header out. */
function mismatches(
  probe: Probe,
  [method, params]: [string, JsonObject?],
  header: string,
  values: (string | undefined)[],
): Promise<Observation[]> {
  return inTurn(values, async (value) => {
    const asked = await probe.ask(method, params, { headers: { [header]: value }, odd: true });
    const what = value === undefined ? `${method} without ${header}` : `${method} with ${header}: ${value}`;
    return [wantError(asked, what, CODE.headerMismatch, 400)];
  });
}

/** A request that has an `Mcp-Name`, and that names nothing which the server could run. */
function namedRequest(probe: Probe): [string, JsonObject] | undefined {
  if (declares(probe, "tools")) return ["tools/call", { name: UNKNOWN_NAME, arguments: {} }];
  if (declares(probe, "prompts")) return ["prompts/get", { name: UNKNOWN_NAME }];
  if (declares(probe, "resources")) return ["resources/read", { uri: `ocarina-check://${UNKNOWN_NAME}` }];
}

/** The checks. */
export const HTTP_HEADERS: Check[] = [{
  id: "http-unknown-method",
  ...COMMON,
  rule: "Answer a method that the server lacks with 404 and the error -32601.",
  source: `${PAGE}#protocol-version-header`,
  run: async (probe) => [wantError(await unknownMethod(probe), "an unknown method", CODE.methodNotFound, 404)],
}, {
  id: "http-version-mismatch",
  ...COMMON,
  rule: "Refuse a request whose `MCP-Protocol-Version` header differs from its `_meta` with 400 and -32020.",
  source: `${PAGE}#protocol-version-header`,
  async run(probe) {
    // The header is the one that the server has: with an older one, it may hand the request to its older half.
    const asking = { headers: { [REVISION]: probe.revision }, meta: { [META + "protocolVersion"]: "2999-01-01" } };
    const asked = await probe.ask(harmlessMethod(probe), undefined, { ...asking, odd: true });
    return [wantError(asked, "a request with two different revisions", CODE.headerMismatch, 400)];
  },
}, {
  id: "http-method-header",
  ...COMMON,
  rule: "Refuse a request whose `Mcp-Method` header is missing, or differs from its body, with 400 and -32020.",
  source: `${PAGE}#server-validation`,
  run: (probe) => mismatches(probe, [harmlessMethod(probe)], "mcp-method", [undefined, "resources/templates/list"]),
}, {
  id: "http-name-header",
  ...COMMON,
  rule: "Refuse a request whose `Mcp-Name` header is missing, or differs from its body, with 400 and -32020.",
  source: `${PAGE}#server-validation`,
  without: NO_NAMES,
  run(probe) {
    const request = namedRequest(probe);
    return request ? mismatches(probe, request, "mcp-name", [undefined, `${UNKNOWN_NAME}_either`]) : [];
  },
}, {
  id: "http-name-encoded",
  ...COMMON,
  rule: "Decode an `Mcp-Name` of the form `=?base64?…?=` before comparing it with the body.",
  source: `${PAGE}#value-encoding`,
  without: NO_NAMES,
  async run(probe) {
    const request = namedRequest(probe);
    if (!request) return [];
    const [method, params] = request;
    const headers = { "mcp-name": `=?base64?${btoa(String(params.name ?? params.uri))}?=` };
    const asked = await probe.ask(method, params, { headers, odd: true });
    const refused = !asked.reply || codeOf(asked) === CODE.headerMismatch;
    return [seen(asked, refused && `a matching Mcp-Name in Base64 got ${got(asked)}`)];
  },
}, {
  id: "http-param-header",
  ...COMMON,
  needs: "tools",
  rule: "Refuse a call whose `Mcp-Param-*` header is missing, or differs from its argument, with 400 and -32020.",
  source: `${PAGE}#server-behavior-for-custom-headers`,
  without: "no read-only tool was called with an argument that has an x-mcp-header",
  run: async (probe) =>
    inTurn((await goodCalls(probe)).filter(succeeded), ({ outcome: { message } }) => {
      const { name, arguments: args } = paramsOf(message);
      const header = Object.keys(mirroredHeaders(message, probe.marks)).find((key) => key.startsWith("mcp-param-"));
      if (!header) return Promise.resolve([]);
      return mismatches(probe, ["tools/call", { name, arguments: args }], header, [undefined, UNKNOWN_NAME]);
    }),
}];
