/** Requests to the token endpoint: how a client authenticates there, and the two grants that need no person. */
import { createPrivateKey } from "node:crypto";
import * as sdk from "@modelcontextprotocol/client";
import { attempt, failuresOf, usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { AuthSpec } from "../protocol/types.ts";
import type { HttpTarget } from "../transport/http/target.ts";
import type { Challenge } from "./challenge.ts";
import { type AuthServer, discover, warnUnpinned } from "./discovery.ts";
import { loginNeededError, oauthError, rethrowSdkError } from "./errors.ts";
import { oauthFetch } from "./oauth_fetch.ts";
import type { Client, Login, Token } from "./token_file.ts";
import { isHeaderSafe, replacesToken, sameIssuer, TokenFile } from "./token_file.ts";

/** A token is renewed with a tenth of its lifetime left, and this much at most. */
const MAX_RENEWAL_MARGIN_MS = 30_000;

/** The algorithms of each kind of key, the default first. */
const ALGORITHMS: Record<string, string[] | undefined> = {
  "RSA": ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
  "P-256": ["ES256"],
  "P-384": ["ES384"],
  "P-521": ["ES512"],
  "Ed25519": ["EdDSA", "Ed25519"],
};

function keyAuthentication(id: string, auth: AuthSpec, host: Host): sdk.AddClientAuthentication {
  // CI systems often store a key on one line, with \n written out.
  const pem = auth.privateKey!.replaceAll("\\n", "\n").trim();
  const privateKey = attempt(() => ({ ...createPrivateKey(pem).export({ format: "jwk" }) }));
  const notAKey = "private_key under auth is not a private key in PEM without a passphrase";
  if (!privateKey) throw usageError(notAKey, { hint: "give the key's text, from its BEGIN line to its END line" });
  const kind = String(privateKey.crv ?? privateKey.kty);
  const allowed = ALGORITHMS[kind];
  if (!allowed) throw usageError(`private_key is a ${kind} key`, { hint: `use ${Object.keys(ALGORITHMS).join(", ")}` });
  const alg = auth.algorithm || allowed[0];
  const hint = `use ${allowed.join(", ")}`;
  if (!allowed.includes(alg)) throw usageError(`the algorithm ${alg} does not fit the ${kind} key`, { hint });
  const sign = sdk.createPrivateKeyJwtAuth({ issuer: id, subject: id, privateKey, alg });
  return async (headers, params, url, metadata) => {
    await sign(headers, params, url, metadata);
    params.set("client_id", id);
    host.redactor.add(params.get("client_assertion")!, "a client assertion");
  };
}

function secretAuthentication(client: Client, host: Host): sdk.AddClientAuthentication {
  const { client_id: id, client_secret: secret = "" } = client;
  return (headers, params, _url, metadata) => {
    const method = sdk.selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []);
    if (method === "client_secret_basic" && secret) {
      // RFC 6749 has both parts URL-encoded, which the SDK leaves out.
      const basic = btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`);
      host.redactor.add(basic, "the client secret");
      headers.set("authorization", `Basic ${basic}`);
    } else {
      params.set("client_id", id);
      if (method !== "none" && secret) params.set("client_secret", secret);
    }
  };
}

/** The options that the SDK takes for every grant. The key in `auth` signs only for the client that it belongs to. */
export function tokenRequestOptions(target: HttpTarget, auth: AuthSpec, server: AuthServer, client: Client) {
  const hasKey = auth.privateKey && client.client_id === (auth.clientId || auth.clientMetadataUrl);
  const addClientAuthentication = hasKey
    ? keyAuthentication(client.client_id, auth, target.host)
    : secretAuthentication(client, target.host);
  const { metadata, resource: { resource } } = server;
  return { metadata, resource, clientInformation: client, addClientAuthentication, fetchFn: oauthFetch(target) };
}

export function tokenOf({ access_token, token_type, expires_in = 0 }: sdk.OAuthTokens, issuer: string): Token {
  const wrongType = `${issuer} gave a token of the type ${token_type}, and Ocarina sends only Bearer tokens`;
  if (token_type.toLowerCase() !== "bearer") throw oauthError(wrongType);
  if (!isHeaderSafe(access_token)) throw oauthError(`${issuer} gave a token that no HTTP header can carry`);
  const lifetimeMs = expires_in * 1000;
  const renewAt = Math.round(Date.now() + lifetimeMs - Math.min(lifetimeMs / 10, MAX_RENEWAL_MARGIN_MS));
  return { access_token, renew_at: lifetimeMs > 0 && Number.isSafeInteger(renewAt) ? renewAt : undefined };
}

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
    const provider = new sdk.ClientCredentialsProvider({ clientId, clientSecret: "", expectedIssuer: issuer, scope });
    const tokens = await sdk.fetchToken(Object.assign(provider, { addClientAuthentication }), issuer, request);
    return tokenOf(tokens, issuer);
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

/** The errors that mean that a login is over. After any other, it may work the next time. */
const FINAL_ERRORS = /^(invalid_(grant|client|scope|target|token|request)|unauthorized_client|access_denied)$/;

/** Replaces a stale login and saves it. A refresh token may be good only once, so runs take turns under a lock. */
export async function refresh(target: HttpTarget, auth: AuthSpec, challenge: Challenge, stale: Login): Promise<Login> {
  const { givenUrl } = target;
  const { resource_metadata = stale.resource_metadata } = challenge;
  const server = await discover(target, { resource_metadata, pinned: auth.issuer, preferred: stale.issuer });
  const { issuer } = server;
  const file = new TokenFile(givenUrl, target.host);
  return await file.locked(async () => {
    const { login, problem } = file.read();
    if (!login) throw loginNeededError(givenUrl, problem ?? "the login was removed during this run");
    if (!sameIssuer(login.issuer, issuer)) {
      throw loginNeededError(givenUrl, `the login is from ${login.issuer}, and ${target.server} now names ${issuer}`);
    }
    const refreshToken = login.refresh_token;
    if (replacesToken(login, stale) || !refreshToken) return login;
    const request = tokenRequestOptions(target, auth, server, login);
    const tokens = await sdk.refreshAuthorization(issuer, { ...request, refreshToken }).catch((error) => {
      const [{ oauthError = "", message }] = failuresOf(error);
      if (FINAL_ERRORS.test(oauthError)) throw loginNeededError(givenUrl, `the login has ended: ${message}`);
      rethrowSdkError(error, `refresh the login at ${issuer}`);
    });
    const refreshed = { ...login, ...tokenOf(tokens, issuer), refresh_token: tokens.refresh_token || refreshToken };
    file.write(refreshed);
    return refreshed;
  });
}
