/** What the grants share: how a client authenticates at the token endpoint, and how the response is read. */
import { createPrivateKey } from "node:crypto";
import type { AddClientAuthentication, OAuthTokens } from "@modelcontextprotocol/client";
import { createPrivateKeyJwtAuth, selectClientAuthMethod } from "@modelcontextprotocol/client";
import { usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { AuthSpec } from "../protocol/types.ts";
import type { HttpTarget } from "../transport/http/target.ts";
import type { AuthServer } from "./discovery.ts";
import { oauthError } from "./errors.ts";
import { oauthFetch } from "./oauth_fetch.ts";
import { type Client, isHeaderSafe, type Token } from "./token_file.ts";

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

function jwkOf(pem: string): Record<string, unknown> {
  try {
    // CI systems often store a key on one line, with \n written out.
    return { ...createPrivateKey(pem.replaceAll("\\n", "\n").trim()).export({ format: "jwk" }) };
  } catch {
    const hint = "give the key's text, from its BEGIN line to its END line";
    throw usageError("private_key under auth is not a private key in PEM without a passphrase", { hint });
  }
}

function keyAuthentication(id: string, auth: AuthSpec, host: Host): AddClientAuthentication {
  const privateKey = jwkOf(auth.privateKey!);
  const kind = String(privateKey.crv ?? privateKey.kty);
  const allowed = ALGORITHMS[kind];
  if (!allowed) throw usageError(`private_key is a ${kind} key`, { hint: `use ${Object.keys(ALGORITHMS).join(", ")}` });
  const alg = auth.algorithm || allowed[0];
  if (!allowed.includes(alg)) {
    throw usageError(`the algorithm ${alg} does not fit the ${kind} key`, { hint: `use ${allowed.join(", ")}` });
  }
  const sign = createPrivateKeyJwtAuth({ issuer: id, subject: id, privateKey, alg });
  return async (headers, params, url, metadata) => {
    await sign(headers, params, url, metadata);
    params.set("client_id", id);
    host.redactor.add(params.get("client_assertion")!, "a client assertion");
  };
}

function secretAuthentication(client: Client, host: Host): AddClientAuthentication {
  const { client_id: id, client_secret: secret = "" } = client;
  return (headers, params, _url, metadata) => {
    const method = selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []);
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
  return {
    metadata: server.metadata,
    resource: server.resource.resource,
    clientInformation: client,
    addClientAuthentication: hasKey
      ? keyAuthentication(client.client_id, auth, target.host)
      : secretAuthentication(client, target.host),
    fetchFn: oauthFetch(target),
  };
}

export function tokenOf({ access_token, token_type, expires_in = 0 }: OAuthTokens, issuer: string): Token {
  if (token_type.toLowerCase() !== "bearer") {
    throw oauthError(`${issuer} gave a token of the type ${token_type}, and Ocarina sends only Bearer tokens`);
  }
  if (!isHeaderSafe(access_token)) throw oauthError(`${issuer} gave a token that no HTTP header can carry`);
  const lifetimeMs = expires_in * 1000;
  const renewAt = Math.round(Date.now() + lifetimeMs - Math.min(lifetimeMs / 10, MAX_RENEWAL_MARGIN_MS));
  return { access_token, renew_at: lifetimeMs > 0 && Number.isSafeInteger(renewAt) ? renewAt : undefined };
}
