/** How a connection begins: `initialize` and its negotiation, or `server/discover` and the metadata of each request. */
import { isObject, type Json } from "../../../base/json.ts";
import { CODE, META, metaOf, STATELESS } from "../../../mcp/protocol/messages.ts";
import { type ConformanceCheck, defineChecks } from "../check.ts";
import { FUTURE_REVISION, INVALID_PARAMS, UNKNOWN_REVISION, WITH_SESSIONS, WITHOUT_SESSIONS } from "../check.ts";
import { joinEvidence } from "../exchange.ts";
import { SESSION_REVISIONS } from "../revisions.ts";

export const OPENING: ConformanceCheck[] = [{
  id: "initialize",
  ...WITH_SESSIONS,
  must: "Answer `initialize` with a published revision, the server's capabilities, and its name and version.",
  source: "basic/lifecycle#initialization",
  run({ exchanges: [opening] }, assert) {
    const { protocolVersion: version, capabilities, serverInfo: info } = opening.result!;
    const isKnown = SESSION_REVISIONS.some((revision) => revision === version);
    const isNamed = isObject(info) && typeof info.name === "string" && typeof info.version === "string";
    assert.ok(isKnown, opening, `protocolVersion is ${JSON.stringify(version)}, not a revision with initialize`);
    assert.ok(isObject(capabilities), opening, "the result has no capabilities object");
    assert.ok(isNamed, opening, "the result has no serverInfo with a name and a version");
  },
}, {
  id: "ping",
  ...WITH_SESSIONS,
  must: "Answer `ping` with an empty result.",
  source: "basic/utilities/ping#behavior-requirements",
  async run(server, assert) {
    const ping = await server.request("ping");
    const extraKeys = Object.keys(ping.result ?? {}).filter((key) => key !== "_meta");
    if (extraKeys.length > 0) assert.fail(ping, `the result of ping has ${extraKeys.join(", ")}`);
    else assert.result(ping, "ping");
  },
}, {
  id: "discover",
  ...WITHOUT_SESSIONS,
  must: "Answer `server/discover` with the supported revisions and the server's capabilities.",
  source: "server/discover#response",
  async run({ exchanges: [opening], otherRejection }, assert) {
    assert.result(opening, "server/discover");
    if (!opening.result) return;
    assert.ok(isObject(opening.result.capabilities), opening, "the result has no capabilities object");
    const listed = opening.result.supportedVersions as Json[];
    const older = SESSION_REVISIONS.findLast((revision) => listed.includes(revision));
    const rejection = await otherRejection?.();
    if (older && rejection) assert.fail(joinEvidence(opening, rejection), `it lists ${older}, and ${rejection.reason}`);
  },
}];

export const NEGOTIATION: ConformanceCheck = {
  id: "version-negotiation",
  ...WITH_SESSIONS,
  must: "Answer an `initialize` for an unknown revision with one that the server supports, or refuse it with -32602.",
  source: "basic/lifecycle#version-negotiation",
  async run(server, assert) {
    await server.ensureConnected();
    // Only Streamable HTTP can hold a second session beside the first.
    const needsOwnConnection = server.transport !== "http";
    if (needsOwnConnection) await server.connection.open();
    const exchange = await server.initialize(UNKNOWN_REVISION);
    if (needsOwnConnection) await server.connection.close();
    const request = `initialize for the revision ${UNKNOWN_REVISION}`;
    const offered = exchange.result?.protocolVersion;
    const isRefused = exchange.code === INVALID_PARAMS || exchange.code === CODE.wrongRevision;
    const detail = exchange.result ? " without a revision" : "";
    if (offered === UNKNOWN_REVISION) assert.fail(exchange, `${request} was accepted, but there is no such revision`);
    else assert.ok(typeof offered === "string" || isRefused, exchange, `${request} got ${exchange.outcome}${detail}`);
  },
};

export const STATELESS_NEGOTIATION = defineChecks(WITHOUT_SESSIONS, [{
  id: "version-unsupported",
  must: "Refuse a request for an unknown revision with -32022 (HTTP 400), and list the supported ones in its data.",
  source: "basic/versioning#protocol-version-negotiation",
  async run(server, assert) {
    const exchange = await server.harmlessRequest({ meta: { [META + "protocolVersion"]: FUTURE_REVISION } });
    assert.error(exchange, `a request for the revision ${FUTURE_REVISION}`, CODE.wrongRevision, 400);
    if (assert.violations.length > 0) return;
    const data = exchange.error?.data;
    const isListed = isObject(data) && Array.isArray(data.supported) && data.supported.includes(STATELESS);
    assert.ok(isListed, exchange, `the error's data.supported does not list ${STATELESS}`);
  },
}, {
  id: "meta-required",
  must: "Refuse a request whose `_meta` lacks the client's capabilities with -32602 (HTTP 400).",
  source: "basic#meta",
  async run(server, assert) {
    const exchange = await server.harmlessRequest({ meta: { [META + "clientCapabilities"]: undefined } });
    assert.error(exchange, "a request without clientCapabilities", INVALID_PARAMS, 400);
  },
}, {
  id: "meta-optional",
  must: "Serve a request whose `_meta` lacks `clientInfo`, which is optional.",
  source: "basic#meta",
  async run(server, assert) {
    const exchange = await server.harmlessRequest({ meta: { [META + "clientInfo"]: undefined } });
    assert.result(exchange, "a request without clientInfo");
  },
}, {
  id: "initialize-refusal",
  should: "Name the supported revisions when refusing `initialize`: it is all that an older client can show its user.",
  source: "basic/versioning#backward-compatibility-with-initialization-based-versions",
  skipReason: "initialize was not refused, or not tried",
  async run(server, assert) {
    const rejection = await server.otherRejection?.();
    if (rejection?.exchange) {
      const { exchange } = rejection;
      const message = `initialize got ${exchange.outcome}, which does not name ${STATELESS}`;
      assert.ok(exchange.responseTexts.some((text) => text.includes(STATELESS)), exchange, message);
    } else if (rejection) assert.fail(rejection, rejection.reason);
  },
}]);

/** This check must run last, because it closes the connection. */
export const DISCOVER_REFUSAL: ConformanceCheck = {
  id: "discover-refusal",
  ...WITH_SESSIONS,
  transports: ["stdio", "http"],
  should: `Without ${STATELESS}, refuse \`server/discover\`. Do not exit or ignore it: newer clients begin with it.`,
  source: "https://www.jsonrpc.org/specification#response_object",
  skipReason: "server/discover was not refused, or not tried",
  async run(server, assert) {
    const rejection = await server.otherRejection?.();
    if (rejection) assert.ok(rejection.exchange, rejection, rejection.reason);
  },
};

export const EVERY_RESULT = defineChecks(WITHOUT_SESSIONS, [{
  id: "result-type",
  must: "Give every result a `resultType`: `complete`, or `input_required` for a call, a read or a prompt.",
  source: "basic#resulttype",
  run({ exchanges }, assert) {
    for (const exchange of exchanges.filter(({ result }) => result)) {
      const type = exchange.result!.resultType;
      const mayNeedInput = ["tools/call", "resources/read", "prompts/get"].includes(exchange.method);
      const isValid = type === "complete" || (type === "input_required" && mayNeedInput);
      const actual = type === undefined ? "no resultType" : `the resultType ${JSON.stringify(type)}`;
      assert.ok(isValid, exchange, `the result of ${exchange.method} has ${actual}`);
    }
  },
}, {
  id: "server-info",
  should: "Name the server in the `_meta` of every result, under `io.modelcontextprotocol/serverInfo`.",
  source: "basic#meta",
  run({ exchanges }, assert) {
    for (const exchange of exchanges.filter(({ result }) => result)) {
      const serverInfo = metaOf(exchange.result)[META + "serverInfo"];
      assert.ok(serverInfo !== undefined, exchange, `the result of ${exchange.method} does not name the server`);
    }
  },
}]);
