/** How a server that needs credentials answers a client without them. No request leaves the server's origin. */
import { isObject, tryParseJson } from "../../../base/json.ts";
import { Endpoint } from "../../../mcp/transport/http/endpoint.ts";
import { parseChallenge } from "../../../mcp/oauth/challenge.ts";
import type { HttpSpec } from "../../../mcp/protocol/types.ts";
import type { Assertions } from "../assertions.ts";
import { check, UNKNOWN_NAME, withDefaults } from "../check.ts";
import { type Exchange, joinEvidence, NoAnswerError, orNoAnswer } from "../exchange.ts";
import { CHALLENGE_HEADER, REVISION_HEADER, SESSION_HEADER } from "../raw_http.ts";
import { oncePerServer, type ServerUnderTest } from "../server.ts";

const WELL_KNOWN = "/.well-known/oauth-protected-resource";
const ANONYMOUS = { anonymous: true, mayBeRejected: true };
const JSON_ONLY = { accept: "application/json", [SESSION_HEADER]: undefined, [REVISION_HEADER]: undefined };
const NOT_PROTECTED = "we have no Authorization header or login, or the server serves a request without it";

const endpointOf = ({ spec, options }: ServerUnderTest): Endpoint => new Endpoint(spec as HttpSpec, options.host);
const isAbsoluteUrl = (value: unknown): value is string => typeof value === "string" && URL.canParse(value);

/** How the server refuses a request without our credentials. `undefined` if we have none, or it serves the request. */
const anonymousRefusal = oncePerServer(async (server) => {
  // An endpoint has no OAuth credentials only if the user gave an Authorization header.
  const { credentials } = endpointOf(server);
  if (credentials && !credentials.authorization()) return undefined;
  const exchange = await orNoAnswer(server.harmlessRequest(ANONYMOUS));
  return exchange instanceof NoAnswerError || exchange.status >= 300 ? exchange : undefined;
});

async function assertValidMetadata(assert: Assertions, exchange: Exchange, serverUrl: string): Promise<void> {
  const metadata = tryParseJson(exchange.http!.body);
  if (!isObject(metadata)) return assert.fail(exchange, "the metadata is not a JSON object");
  const { resource, authorization_servers: issuers } = metadata;
  const hasIssuers = Array.isArray(issuers) && issuers.length > 0 && issuers.every(isAbsoluteUrl);
  assert.ok(hasIssuers, exchange, "the metadata has no list of URLs under authorization_servers");
  if (!isAbsoluteUrl(resource)) return assert.fail(exchange, "the metadata has no URL under resource");
  const { checkResourceAllowed } = await import("@modelcontextprotocol/client");
  // We may have reached the server by another name than its clients do.
  const matches = checkResourceAllowed({ requestedResource: serverUrl, configuredResource: resource });
  assert.orWarn.ok(matches, exchange, `the metadata is for another resource, ${resource}`);
}

export const AUTHORIZATION = withDefaults({ transports: ["http"], from: "2025-03-26", skipReason: NOT_PROTECTED }, [
  check("auth-challenge", "basic/authorization#error-handling", {
    should: "Refuse a request without credentials with 401 and a `WWW-Authenticate` header, so that clients log in.",
    async run(server, assert) {
      const refusal = await anonymousRefusal(server);
      if (!refusal) return;
      if (refusal instanceof NoAnswerError) return assert.warn(refusal, refusal.message);
      if (refusal.status !== 401) return assert.status(refusal, "a request without credentials", 401);
      const challenge = refusal.http!.headers.get(CHALLENGE_HEADER);
      assert.ok(challenge, refusal, "a request without credentials got 401 without WWW-Authenticate");
    },
  }),
  check("auth-bad-token", "basic/authorization#token-handling", {
    must: "Refuse a made-up token with 401, even in a session that began with a valid one.",
    async run(server, assert) {
      if (!await anonymousRefusal(server)) return;
      const headers = { authorization: `Bearer ${UNKNOWN_NAME}` };
      const exchange = await orNoAnswer(server.harmlessRequest({ ...ANONYMOUS, headers }));
      // A server with its own scheme may refuse in its own way, so only a result is certain to be a fault.
      if (exchange instanceof NoAnswerError) assert.warn(exchange, exchange.message);
      else (exchange.result ? assert : assert.orWarn).status(exchange, "a request with a made-up token", 401);
    },
  }),
  check("auth-metadata", "basic/authorization#authorization-server-location", {
    from: "2025-06-18",
    must: "With OAuth, serve protected resource metadata that names the resource and an authorization server.",
    skipReason: "the server needs no login, shows no sign of OAuth, or has its metadata on another origin",
    async run(server, assert) {
      const refusal = await anonymousRefusal(server);
      if (!refusal || refusal instanceof NoAnswerError) return;
      const { givenUrl, credentials } = endpointOf(server);
      const { origin, pathname } = new URL(givenUrl);
      const named = parseChallenge(refusal.http!.headers.get(CHALLENGE_HEADER)).resource_metadata;
      if (named && !URL.canParse(named)) return assert.fail(refusal, `resource_metadata is no absolute URL: ${named}`);
      if (named && new URL(named).origin !== origin) return;
      const defaultUrls = new Set([origin + WELL_KNOWN + pathname.replace(/\/$/, ""), origin + WELL_KNOWN]);
      const tried = [refusal];
      for (const url of named ? [named] : defaultUrls) {
        const exchange = await orNoAnswer(server.sendRaw({ ...ANONYMOUS, httpMethod: "GET", url, headers: JSON_ONLY }));
        if (exchange instanceof NoAnswerError) {
          if (named) assert.warn(exchange, exchange.message);
          return;
        }
        // Some sites answer every path with a web page.
        const isFound = exchange.status === 200 && (named || exchange.http!.type === "application/json");
        if (isFound) return assertValidMetadata(assert, exchange, givenUrl);
        tried.push(exchange);
      }
      if (named) assert.fail(joinEvidence(...tried), `the metadata that the server names, ${named}, cannot be fetched`);
      // The user's own header may have a fixed token, which needs no authorization server.
      else if (credentials) assert.fail(joinEvidence(...tried), "the server takes OAuth tokens, and has no metadata");
    },
  }),
]);
