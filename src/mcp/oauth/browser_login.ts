/** The authorization-code grant with PKCE, through a person's browser. */
import { exchangeAuthorization, isHttpsUrl, registerClient, startAuthorization } from "@modelcontextprotocol/client";
import { assertWritable } from "../../base/atomic_write.ts";
import { usageError } from "../../base/errors.ts";
import type { AuthSpec } from "../protocol/types.ts";
import type { HttpTarget } from "../transport/http/target.ts";
import { assertBrowser, openAndWait } from "./browser.ts";
import { type Callback, listenForCallback } from "./callback.ts";
import { type Challenge, scopeUnion } from "./challenge.ts";
import { type AuthServer, discover, warnUnpinned } from "./discovery.ts";
import { issuerError, oauthError, rethrowSdkError } from "./errors.ts";
import { oauthFetch } from "./oauth_fetch.ts";
import { type Client, type Login, sameIssuer, TokenFile } from "./token_file.ts";
import { tokenOf, tokenRequestOptions } from "./token_request.ts";

/** An `auth` block with the settings that only `login` has. With `timeoutMs` we wait even without a terminal. */
export type LoginAuth = AuthSpec & { redirectUri?: string; timeoutMs?: number };

type CodeGrant = { server: AuthServer; callback: Callback; client?: Client; scope?: string };

function assertSecureLogin({ issuer, metadata }: AuthServer): void {
  const hasPkce = metadata.code_challenge_methods_supported?.includes("S256");
  if (!hasPkce) throw oauthError(`${issuer} does not declare PKCE with S256, without which MCP allows no login`);
  const { protocol, hostname, href } = new URL(metadata.authorization_endpoint);
  const isLoopback = /^(127\.0\.0\.1|\[::1\]|(.+\.)?localhost)$/.test(hostname);
  if (protocol === "https:" || (protocol === "http:" && isLoopback)) return;
  throw oauthError(`the login page of ${issuer} is at ${href}, which is not https; it was not opened`);
}

/** The client to log in as, in the specification's order. `undefined` means that we must register one. */
function knownClient(options: LoginAuth, { issuer, metadata }: AuthServer, previous?: Login): Client | undefined {
  const { clientId, clientSecret, clientMetadataUrl } = options;
  if (clientId) return { client_id: clientId, client_secret: clientSecret || undefined };
  if (clientMetadataUrl && metadata.client_id_metadata_document_supported) return { client_id: clientMetadataUrl };
  if (previous && !previous.dynamic) return { client_id: previous.client_id, client_secret: previous.client_secret };
  if (metadata.registration_endpoint) return undefined;
  const hint = "register one there, and give its id with --client-id, or client_id under auth";
  throw oauthError(`${issuer} does not let clients register themselves`, hint);
}

async function register(target: HttpTarget, server: AuthServer, callback: Callback, scope?: string): Promise<Client> {
  const { issuer, metadata } = server;
  const isSupported = (method: string) => metadata.token_endpoint_auth_methods_supported?.includes(method) ?? true;
  const clientMetadata = {
    client_name: "Ocarina",
    application_type: "native",
    redirect_uris: [callback.url],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: ["none", "client_secret_basic", "client_secret_post"].find(isSupported),
  };
  const registered = await registerClient(issuer, { metadata, clientMetadata, scope, fetchFn: oauthFetch(target) });
  const { client_id, client_secret, token_endpoint_auth_method } = registered;
  return { client_id, client_secret, token_endpoint_auth_method };
}

/** The code in the callback's query. By RFC 9207, nothing in a query from another issuer is used or shown. */
function authorizationCodeIn(query: URLSearchParams, { issuer, metadata }: AuthServer): string {
  const [iss, code, error] = ["iss", "code", "error"].map((name) => query.get(name));
  if (iss === null ? metadata.authorization_response_iss_parameter_supported === true : iss !== issuer) {
    throw oauthError(`the browser's answer is from ${iss ?? "an issuer that it does not name"}, not from ${issuer}`);
  }
  if (error) throw issuerError(`${issuer} refused the login`, error, query.get("error_description"));
  if (!code) throw oauthError(`${issuer} sent the browser back with neither a code nor an error`);
  return code;
}

async function codeGrant(target: HttpTarget, options: LoginAuth, grant: CodeGrant): Promise<Login> {
  const { host } = target;
  const { server, callback } = grant;
  const { issuer, metadata } = server;
  // OpenID providers issue a refresh token only for this scope.
  const addsOfflineAccess = grant.scope && metadata.scopes_supported?.includes("offline_access");
  const scope = addsOfflineAccess ? scopeUnion(grant.scope, "offline_access") : grant.scope;
  const client = grant.client ?? await register(target, server, callback, scope);
  const request = tokenRequestOptions(target, options, server, client);
  const authorization = { ...request, redirectUrl: callback.url, state: callback.state, scope };
  const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, authorization);
  host.redactor.add(codeVerifier, "a PKCE verifier");
  const query = await openAndWait(authorizationUrl.href, callback.query, host, options.timeoutMs);
  const authorizationCode = authorizationCodeIn(query, server);
  host.redactor.add(authorizationCode, "an authorization code");
  const proof = { authorizationCode, codeVerifier, redirectUri: callback.url, iss: query.get("iss") ?? undefined };
  const tokens = await exchangeAuthorization(issuer, { ...request, ...proof });
  return { issuer, ...client, ...tokenOf(tokens, issuer), refresh_token: tokens.refresh_token || undefined };
}

/** Logs in for the challenge's scope and that of the previous login, and saves the tokens. */
export async function browserLogin(target: HttpTarget, options: LoginAuth, challenge: Challenge): Promise<Login> {
  const { host } = target;
  const { resource_metadata } = challenge;
  const { clientMetadataUrl: url } = options;
  if (url && !isHttpsUrl(url)) throw usageError(`the client metadata URL "${url}" must be https and have a path`);
  const file = new TokenFile(target.givenUrl, host);
  const saved = file.read().login;
  const server = await discover(target, { resource_metadata, pinned: options.issuer, preferred: saved?.issuer });
  assertSecureLogin(server);
  const previous = saved && sameIssuer(saved.issuer, server.issuer) ? saved : undefined;
  const client = knownClient(options, server, previous);
  assertBrowser(host, options.timeoutMs);
  await file.locked(() => assertWritable(file.path));
  if (!options.issuer && (options.clientSecret || options.privateKey)) warnUnpinned(server, host);
  const scope = scopeUnion(previous?.scope, challenge.scope) ?? scopeUnion(...server.resource.scopes_supported ?? []);
  const isSameClient = client && client.client_id === previous?.client_id;
  const redirect_uri = options.redirectUri ?? (isSameClient ? previous?.redirect_uri : undefined);
  const callback = await listenForCallback(redirect_uri);
  const granted = await codeGrant(target, options, { server, callback, client, scope })
    .catch((error) => rethrowSdkError(error, `log in at ${server.issuer}`))
    .finally(callback.close);
  const login = { ...granted, scope, resource_metadata, redirect_uri, dynamic: !client };
  await file.locked(() => file.write(login));
  return login;
}
