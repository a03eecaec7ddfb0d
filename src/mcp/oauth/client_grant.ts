/** The client-credentials grant. */
import { auth as authorize, type OAuthTokens } from "@modelcontextprotocol/client";
import { failuresOf } from "../../base/errors.ts";
import type { Endpoint } from "../transport/http/endpoint.ts";
import type { AuthSpec } from "../protocol/types.ts";
import type { Challenge } from "./challenge.ts";
import { clientAuthentication } from "./client_auth.ts";
import { type Authority, discover } from "./discovery.ts";
import { explained, oauthFetch } from "./oauth_fetch.ts";
import { providerFor, tokenOf, warnUnpinned } from "./provider.ts";
import type { Client, Token } from "./token_file.ts";

const IN_BODY = "client_secret_post";

async function grant(endpoint: Endpoint, auth: AuthSpec, authority: Authority, client: Client, scope?: string) {
  let tokens: OAuthTokens | undefined;
  const noBrowser = (): never => {
    throw new Error("this grant has no browser");
  };
  await authorize({
    ...providerFor(authority),
    redirectUrl: undefined,
    clientMetadata: { redirect_uris: [], grant_types: ["client_credentials"] },
    clientInformation: () => ({ ...client, issuer: authority.issuer }),
    addClientAuthentication: clientAuthentication(client, auth, endpoint.host),
    prepareTokenRequest: () => new URLSearchParams({ grant_type: "client_credentials", ...scope && { scope } }),
    saveTokens: (given) => void (tokens = given),
    redirectToAuthorization: noBrowser,
    saveCodeVerifier: noBrowser,
    codeVerifier: noBrowser,
  }, { serverUrl: endpoint.url, fetchFn: oauthFetch(endpoint) });
  return tokenOf(tokens!, authority);
}

/** Gets a token for the challenge's scope, or else for all that the server lists. */
export async function clientGrant(endpoint: Endpoint, auth: AuthSpec, challenge: Challenge): Promise<Token> {
  const { resource_metadata } = challenge;
  const authority = await discover(endpoint, { resource_metadata, pinned: auth.issuer });
  if (!auth.issuer) warnUnpinned(authority, endpoint.host);
  const scope = challenge.scope ?? authority.resource.scopes_supported?.join(" ");
  const client = { client_id: auth.clientId || auth.clientMetadataUrl!, client_secret: auth.clientSecret || undefined };
  const methods = authority.metadata.token_endpoint_auth_methods_supported ?? [];
  const token = await grant(endpoint, auth, authority, client, scope).catch((error) => {
    // Metadata lists the ways of all clients together, and this one may be held to the second.
    const hasBoth = client.client_secret && methods.includes("client_secret_basic") && methods.includes(IN_BODY);
    if (!hasBoth || failuresOf(error)[0].oauthError !== "invalid_client") throw error;
    return grant(endpoint, auth, authority, { ...client, token_endpoint_auth_method: IN_BODY }, scope);
  }).catch((error) => Promise.reject(explained(error, `get a token from ${authority.issuer}`)));
  return { ...token, scope, resource_metadata };
}
