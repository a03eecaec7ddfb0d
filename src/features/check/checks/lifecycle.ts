/** How a connection begins: `initialize` and its negotiation, or `server/discover` and the metadata of each request. */
import { isObject, type Json } from "../../../base/json.ts";
import { ERROR_CODE, META_PREFIX, STATELESS } from "../../../mcp/protocol/messages.ts";
import { check, withDefaults } from "../check.ts";
import { FUTURE_REVISION, UNKNOWN_REVISION, WITH_SESSIONS, WITHOUT_SESSIONS } from "../check.ts";
import { joinEvidence } from "../exchange.ts";
import { SESSION_REVISIONS } from "../revisions.ts";
import { openSecondSession } from "./http.ts";

export const OPENING = [
  check("initialize", "basic/lifecycle#initialization", {
    ...WITH_SESSIONS,
    must: "Answer `initialize` with a published revision, the server's capabilities, and its name and version.",
    run({ exchanges: [opening] }, assert) {
      const { protocolVersion: version, capabilities, serverInfo: info } = opening.result!;
      const isKnown = SESSION_REVISIONS.some((revision) => revision === version);
      const isNamed = isObject(info) && typeof info.name === "string" && typeof info.version === "string";
      assert.ok(isKnown, opening, `protocolVersion is ${JSON.stringify(version)}, not a revision with initialize`);
      assert.ok(isObject(capabilities), opening, "the result has no capabilities object");
      assert.ok(isNamed, opening, "the result has no serverInfo with a name and a version");
    },
  }),
  check("ping", "basic/utilities/ping#behavior-requirements", {
    ...WITH_SESSIONS,
    must: "Answer `ping` with an empty result.",
    async run(server, assert) {
      const ping = await server.request("ping");
      const extraKeys = Object.keys(ping.result ?? {}).filter((key) => key !== "_meta");
      if (extraKeys.length > 0) assert.fail(ping, `the result of ping has ${extraKeys.join(", ")}`);
      else assert.result(ping);
    },
  }),
  check("discover", "server/discover#response", {
    ...WITHOUT_SESSIONS,
    must: "Answer `server/discover` with the supported revisions and the server's capabilities.",
    async run({ exchanges: [opening], otherRejection }, assert) {
      if (!opening.result) return assert.result(opening);
      assert.ok(isObject(opening.result.capabilities), opening, "the result has no capabilities object");
      const listed = opening.result.supportedVersions as Json[];
      const older = SESSION_REVISIONS.findLast((revision) => listed.includes(revision));
      const other = await otherRejection?.();
      if (older && other) assert.fail(joinEvidence(opening, other), `it lists ${older}, and ${other.reason}`);
    },
  }),
];

export const NEGOTIATION = check("version-negotiation", "basic/lifecycle#version-negotiation", {
  ...WITH_SESSIONS,
  must: "Answer an `initialize` for an unknown revision with one that the server supports, or refuse it with -32602.",
  skipReason: "the server allows no second session",
  async run(server, assert) {
    await server.ensureConnected();
    // Only Streamable HTTP can have a second session beside the first.
    const needsOwnConnection = server.transport !== "http";
    if (needsOwnConnection) await server.connection.open();
    const exchange = await server.initialize(UNKNOWN_REVISION);
    if (needsOwnConnection) await server.connection.close();
    const request = `initialize for the revision ${UNKNOWN_REVISION}`;
    const offered = exchange.result?.protocolVersion;
    const isRefused = exchange.code === ERROR_CODE.invalidParams || exchange.code === ERROR_CODE.wrongRevision;
    const hasOtherCause = !needsOwnConnection && !exchange.result && !isRefused;
    if (hasOtherCause && !(await openSecondSession(server)).result) return;
    const detail = exchange.result ? " without a revision" : "";
    if (offered === UNKNOWN_REVISION) assert.fail(exchange, `${request} was agreed to, but there is no such revision`);
    else assert.ok(typeof offered === "string" || isRefused, exchange, `${request} got ${exchange.outcome}${detail}`);
  },
});

export const STATELESS_NEGOTIATION = withDefaults(WITHOUT_SESSIONS, [
  check("version-unsupported", "basic/versioning#protocol-version-negotiation", {
    must: "Refuse a request for an unknown revision with -32022 (HTTP 400), and list the supported ones in its data.",
    async run(server, assert) {
      const exchange = await server.harmlessRequest({ meta: { [META_PREFIX + "protocolVersion"]: FUTURE_REVISION } });
      assert.error(exchange, `a request for the revision ${FUTURE_REVISION}`, ERROR_CODE.wrongRevision, 400);
      if (assert.violations.length > 0) return;
      const data = exchange.error?.data;
      const isListed = isObject(data) && Array.isArray(data.supported) && data.supported.includes(STATELESS);
      assert.ok(isListed, exchange, `the error's data.supported does not list ${STATELESS}`);
    },
  }),
  check("meta-required", "basic#meta", {
    must: "Refuse a request whose `_meta` lacks the client's capabilities with -32602 (HTTP 400).",
    async run(server, assert) {
      const exchange = await server.harmlessRequest({ meta: { [META_PREFIX + "clientCapabilities"]: undefined } });
      assert.error(exchange, "a request without clientCapabilities", ERROR_CODE.invalidParams, 400);
    },
  }),
  check("meta-optional", "basic#meta", {
    must: "Serve a request whose `_meta` lacks `clientInfo`, which is optional.",
    async run(server, assert) {
      const exchange = await server.harmlessRequest({ meta: { [META_PREFIX + "clientInfo"]: undefined } });
      assert.result(exchange, "a request without clientInfo");
    },
  }),
  check("initialize-refusal", "basic/versioning#backward-compatibility-with-initialization-based-versions", {
    should: "Name the supported revisions when refusing `initialize`: an older client can show its user only that.",
    skipReason: "initialize was not refused, or not tried",
    async run(server, assert) {
      const rejection = await server.otherRejection?.();
      if (!rejection) return;
      const { exchange } = rejection;
      if (!exchange) return assert.fail(rejection, rejection.reason);
      const message = `initialize got ${exchange.outcome}, which does not name ${STATELESS}`;
      assert.ok(exchange.responseIncludes(STATELESS), exchange, message);
    },
  }),
]);
