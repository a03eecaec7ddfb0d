/** What a server that wants credentials tells a stranger. Nothing here leaves the server's origin. */
import { isObject, tryParseJson } from "../../../base/json.ts";
import { Endpoint } from "../../../mcp/transport/http/endpoint.ts";
import { challengeOf } from "../../../mcp/oauth/challenge.ts";
import type { HttpSpec } from "../../../mcp/protocol/types.ts";
import { type Check, doubtOf, type Observation, seen, UNKNOWN_NAME, wantStatus } from "../check.ts";
import { Broken, type Exchange, orBroken } from "../exchange.ts";
import { CHALLENGE, REVISION, SESSION } from "../http_wire.ts";
import { harmlessMethod } from "../listings.ts";
import type { Probe } from "../probe.ts";

const PAGE = "basic/authorization", WELL_KNOWN = "/.well-known/oauth-protected-resource";
const STRANGER = { stranger: true, odd: true };
const OPEN = "we have no Authorization header or login, or the server serves a request without it";
const COMMON = { over: ["http"], from: "2025-03-26", without: OPEN } as const;

const endpointOf = ({ spec, options }: Probe): Endpoint => new Endpoint(spec as HttpSpec, options.host);

/** How the server refused a request that it serves with our credentials, where it did. */
function refusalOf(probe: Probe): Promise<Exchange | Broken | undefined> {
  return probe.once(refusalOf, async () => {
    // An endpoint has no OAuth credentials just where the user gave a header.
    const { credentials } = endpointOf(probe);
    if (credentials && !credentials.authorization()) return undefined;
    const asked = await orBroken(probe.ask(harmlessMethod(probe), undefined, STRANGER));
    return asked instanceof Broken || asked.http!.status >= 300 ? asked : undefined;
  });
}

async function observeMetadata(asked: Exchange, url: string): Promise<Observation[]> {
  const metadata = tryParseJson(asked.http!.body);
  if (!isObject(metadata)) return [seen(asked, "the metadata is no JSON object")];
  const { resource, authorization_servers: issuers } = metadata;
  const isUrl = (value: unknown): value is string => typeof value === "string" && URL.canParse(value);
  const named = Array.isArray(issuers) && issuers.length > 0 && issuers.every(isUrl);
  const ofIssuers = seen(asked, !named && "the metadata has no list of URLs under authorization_servers");
  if (!isUrl(resource)) return [ofIssuers, seen(asked, "the metadata has no URL under resource")];
  const { checkResourceAllowed } = await import("@modelcontextprotocol/client");
  // We may have reached it by another name than its clients do.
  const fits = checkResourceAllowed({ requestedResource: url, configuredResource: resource });
  return [ofIssuers, {
    evidence: asked,
    doubt: fits ? undefined : `the metadata is for another resource, ${resource}`,
  }];
}

/** The checks. */
export const AUTHORIZATION: Check[] = [{
  id: "auth-challenge",
  level: "SHOULD",
  ...COMMON,
  rule: "Refuse a request without credentials with 401 and a `WWW-Authenticate` header, which tell a client to log in.",
  source: `${PAGE}#error-handling`,
  async run(probe) {
    const asked = await refusalOf(probe), what = "a request without credentials";
    if (!asked || asked instanceof Broken) return asked ? [doubtOf(asked)] : [];
    if (asked.http!.status !== 401) return [wantStatus(asked, what, 401)];
    return [seen(asked, !asked.http!.headers.get(CHALLENGE) && `${what} got 401 without WWW-Authenticate`)];
  },
}, {
  id: "auth-bad-token",
  level: "MUST",
  ...COMMON,
  rule: "Refuse a made-up token with 401, also in a session that began with a good one.",
  source: `${PAGE}#token-handling`,
  async run(probe) {
    if (!await refusalOf(probe)) return [];
    const headers = { authorization: `Bearer ${UNKNOWN_NAME}` };
    const asked = await orBroken(probe.ask(harmlessMethod(probe), undefined, { ...STRANGER, headers }));
    if (asked instanceof Broken) return [doubtOf(asked)];
    const { fault } = wantStatus(asked, "a request with a made-up token", 401);
    // A server with a scheme of its own may refuse in its own way.
    return [asked.result ? seen(asked, fault) : { evidence: asked, doubt: fault }];
  },
}, {
  id: "auth-metadata",
  level: "MUST",
  ...COMMON,
  from: "2025-06-18",
  rule: "With OAuth, serve protected resource metadata that names the resource and an authorization server.",
  source: `${PAGE}#authorization-server-location`,
  without: "the server needs no login, shows no sign of OAuth, or has its metadata on another origin",
  async run(probe) {
    const refusal = await refusalOf(probe);
    if (!refusal || refusal instanceof Broken) return [];
    const { givenUrl, credentials } = endpointOf(probe), { origin, pathname } = new URL(givenUrl);
    const named = challengeOf(refusal.http!.headers.get(CHALLENGE)).resource_metadata;
    if (named && !URL.canParse(named)) return [seen(refusal, `resource_metadata is no absolute URL: ${named}`)];
    if (named && new URL(named).origin !== origin) return [];
    const frames = [...refusal.frames];
    const headers = { accept: "application/json", [SESSION]: undefined, [REVISION]: undefined };
    for (
      const url of new Set(
        named ? [named] : [pathname.replace(/\/$/, ""), ""].map((path) => origin + WELL_KNOWN + path),
      )
    ) {
      const asked = await orBroken(probe.tell(undefined, undefined, { ...STRANGER, verb: "GET", url, headers }));
      if (asked instanceof Broken) return named ? [doubtOf(asked)] : [];
      // Some sites answer every path with a page.
      const found = asked.http!.status === 200 && (named || asked.http!.type === "application/json");
      if (found) return observeMetadata(asked, givenUrl);
      frames.push(...asked.frames);
    }
    if (named) return [seen({ frames }, `the metadata that the server names, ${named}, cannot be had`)];
    // A header of the user's may hold a fixed token, which has no authorization server.
    return credentials ? [seen({ frames }, "the server takes OAuth tokens, and has no metadata")] : [];
  },
}];
