/** The authorization-code grant with PKCE, through a person's browser. */
import {
  auth as authorize,
  isHttpsUrl,
  type OAuthClientProvider,
  type OAuthTokens,
} from "@modelcontextprotocol/client";
import { assertWritable } from "../../base/atomic_write.ts";
import { usageError } from "../../base/errors.ts";
import type { Endpoint } from "../transport/http/endpoint.ts";
import type { AuthSpec } from "../protocol/types.ts";
import { assertBrowser, visit } from "./browser.ts";
import { type Callback, listenForCallback } from "./callback.ts";
import { type Challenge, scopeUnion } from "./challenge.ts";
import { clientAuthentication } from "./client_auth.ts";
import { sameIssuer } from "./credentials.ts";
import { type Authority, discover } from "./discovery.ts";
import { explained, oauthFailure, oauthFetch, refusal } from "./oauth_fetch.ts";
import { providerFor, tokenOf, warnUnpinned } from "./provider.ts";
import { type Client, type Login, TokenFile } from "./token_file.ts";

/** An `auth` block, with what only `login` can say. */
export interface LoginOptions extends AuthSpec {
  redirectUri?: string;
  /** How long to wait for the browser, with or without a terminal. */
  timeoutMs?: number;
}

function assertUsable({ issuer, metadata }: Authority): void {
  if (!metadata.code_challenge_methods_supported?.includes("S256")) {
    throw oauthFailure(`${issuer} does not declare PKCE with S256, without which MCP allows no login`);
  }
  const { protocol, hostname, href } = new URL(metadata.authorization_endpoint);
  const isLoopback = /^(127\.0\.0\.1|\[::1\]|(.+\.)?localhost)$/.test(hostname);
  if (protocol !== "https:" && !(protocol === "http:" && isLoopback)) {
    throw oauthFailure(`the login page of ${issuer} is at ${href}, which is not https; it was not opened`);
  }
}

/** The client to log in as, in the specification's order. Without one, the SDK registers a new one. */
function knownClient(options: LoginOptions, { issuer, metadata }: Authority, earlier?: Login): Client | undefined {
  const { clientId, clientSecret, clientMetadataUrl } = options;
  if (clientId) return { client_id: clientId, client_secret: clientSecret || undefined };
  if (clientMetadataUrl && metadata.client_id_metadata_document_supported) return { client_id: clientMetadataUrl };
  if (earlier && !earlier.dynamic) return { client_id: earlier.client_id, client_secret: earlier.client_secret };
  if (metadata.registration_endpoint) return undefined;
  throw oauthFailure(
    `${issuer} does not let clients register themselves`,
    "register one there, and give its id with --client-id, or client_id under auth",
  );
}

/** The code in the browser's answer. By RFC 9207, nothing of one from another issuer is used or shown. */
function codeIn(answer: URLSearchParams, { issuer, metadata }: Authority): string {
  const iss = answer.get("iss"), code = answer.get("code"), error = answer.get("error");
  if (iss === null ? metadata.authorization_response_iss_parameter_supported === true : iss !== issuer) {
    throw oauthFailure(`the browser's answer is from ${iss ?? "an issuer that it does not name"}, not from ${issuer}`);
  }
  if (error) throw refusal(`${issuer} refused the login`, error, answer.get("error_description"));
  if (!code) throw oauthFailure(`${issuer} sent the browser back with neither a code nor an error`);
  return code;
}

async function codeGrant(
  endpoint: Endpoint,
  options: LoginOptions,
  authority: Authority,
  callback: Callback,
  { client, scope }: { client?: Client; scope?: string },
): Promise<Login> {
  const { host } = endpoint, { issuer } = authority;
  let link = "", verifier = "", tokens: OAuthTokens | undefined;
  const provider: OAuthClientProvider = {
    ...providerFor(authority),
    redirectUrl: callback.url,
    clientMetadata: {
      client_name: "Ocarina",
      redirect_uris: [callback.url],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: ["none", "client_secret_basic", "client_secret_post"]
        .find((method) => authority.metadata.token_endpoint_auth_methods_supported?.includes(method) ?? true),
    },
    state: () => callback.state,
    clientInformation: () => client && { ...client, issuer },
    saveClientInformation(registered): void {
      const { client_id, client_secret, token_endpoint_auth_method }: Client = registered;
      client = { client_id, client_secret, token_endpoint_auth_method };
    },
    addClientAuthentication: (...request) => clientAuthentication(client!, options, host)(...request),
    saveCodeVerifier: (given) => host.redactor.add(verifier = given, "a PKCE verifier"),
    codeVerifier: () => verifier,
    redirectToAuthorization: (url) => void (link = url.href),
    saveTokens: (given) => void (tokens = given),
  };
  const common = { serverUrl: endpoint.url, scope, fetchFn: oauthFetch(endpoint) };
  await authorize(provider, common);
  const answer = await visit(link, callback.answer, host, options.timeoutMs);
  const authorizationCode = codeIn(answer, authority);
  host.redactor.add(authorizationCode, "an authorization code");
  await authorize(provider, { ...common, authorizationCode, iss: answer.get("iss") ?? undefined });
  return { issuer, ...client!, ...tokenOf(tokens!, authority), refresh_token: tokens!.refresh_token || undefined };
}

/** Logs in for the challenge's scope and that of the login before, and keeps the tokens. */
export async function browserLogin(endpoint: Endpoint, options: LoginOptions, challenge: Challenge): Promise<Login> {
  const { host } = endpoint, { resource_metadata } = challenge, file = new TokenFile(endpoint.givenUrl, host);
  if (options.clientMetadataUrl && !isHttpsUrl(options.clientMetadataUrl)) {
    throw usageError(`the client metadata URL "${options.clientMetadataUrl}" must be https and have a path`);
  }
  const kept = file.read().login;
  const authority = await discover(endpoint, { resource_metadata, pinned: options.issuer, preferred: kept?.issuer });
  assertUsable(authority);
  const earlier = kept && sameIssuer(kept.issuer, authority.issuer) ? kept : undefined;
  const client = knownClient(options, authority, earlier);
  assertBrowser(host, options.timeoutMs);
  await file.locked(() => assertWritable(file.path));
  if (!options.issuer && (options.clientSecret || options.privateKey)) warnUnpinned(authority, host);
  const scope = scopeUnion(earlier?.scope, challenge.scope) ?? scopeUnion(...authority.resource.scopes_supported ?? []);
  const isSameClient = client && client.client_id === earlier?.client_id;
  const redirect_uri = options.redirectUri ?? (isSameClient ? earlier?.redirect_uri : undefined);
  const callback = await listenForCallback(redirect_uri);
  try {
    const granted = await codeGrant(endpoint, options, authority, callback, { client, scope });
    const login = { ...granted, scope, resource_metadata, redirect_uri, dynamic: !client };
    await file.locked(() => file.write(login));
    return login;
  } catch (error) {
    throw explained(error, `log in at ${authority.issuer}`);
  } finally {
    callback.close();
  }
}
