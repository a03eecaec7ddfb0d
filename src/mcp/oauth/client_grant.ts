import { ClientCredentialsProvider, fetchToken } from "@modelcontextprotocol/client";
import { failuresOf } from "../../base/errors.ts";
import type { AuthSpec } from "../protocol/types.ts";
import type { HttpTarget } from "../transport/http/target.ts";
import type { Challenge } from "./challenge.ts";
import { discover, warnUnpinned } from "./discovery.ts";
import { rethrowSdkError } from "./errors.ts";
import type { Token } from "./token_file.ts";
import { tokenOf, tokenRequestOptions } from "./token_request.ts";

/** Gets a token by the client-credentials grant: for the challenge's scope, or else for all that the server lists. */
export async function clientGrant(target: HttpTarget, auth: AuthSpec, challenge: Challenge): Promise<Token> {
  const { resource_metadata } = challenge;
  const server = await discover(target, { resource_metadata, pinned: auth.issuer });
  const { issuer } = server;
  if (!auth.issuer) warnUnpinned(server, target.host);
  const scope = challenge.scope ?? server.resource.scopes_supported?.join(" ");
  const clientId = auth.clientId || auth.clientMetadataUrl!;

  async function requestToken(token_endpoint_auth_method?: string): Promise<Token> {
    const client = { client_id: clientId, client_secret: auth.clientSecret || undefined, token_endpoint_auth_method };
    const { addClientAuthentication, ...request } = tokenRequestOptions(target, auth, server, client);
    // The provider gets no secret, because `addClientAuthentication` sends it.
    const provider = new ClientCredentialsProvider({ clientId, clientSecret: "", expectedIssuer: issuer, scope });
    return tokenOf(await fetchToken(Object.assign(provider, { addClientAuthentication }), issuer, request), issuer);
  }

  const token = await requestToken().catch((error) => {
    // The metadata lists the methods of all clients together, and this client may be limited to the second.
    const methods = server.metadata.token_endpoint_auth_methods_supported ?? [];
    const hasBoth = methods.includes("client_secret_basic") && methods.includes("client_secret_post");
    if (!auth.clientSecret || !hasBoth || failuresOf(error)[0].oauthError !== "invalid_client") throw error;
    return requestToken("client_secret_post");
  }).catch((error) => rethrowSdkError(error, `get a token from ${issuer}`));
  return { ...token, scope, resource_metadata };
}
