/** How a client proves itself at the token endpoint. */
import { createPrivateKey, type KeyObject } from "node:crypto";
import {
  type AddClientAuthentication,
  createPrivateKeyJwtAuth,
  selectClientAuthMethod,
} from "@modelcontextprotocol/client";
import { usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { AuthSpec } from "../protocol/types.ts";
import type { Client } from "./token_file.ts";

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
    // CI systems often hold a key on one line, with \n written out.
    const key: KeyObject = createPrivateKey(pem.replaceAll("\\n", "\n").trim());
    return { ...key.export({ format: "jwk" }) };
  } catch {
    throw usageError("private_key under auth is not a private key in PEM without a passphrase", {
      hint: "give the key's text, from its BEGIN line to its END line",
    });
  }
}

function withKey(id: string, pem: string, algorithm: string | undefined, host: Host): AddClientAuthentication {
  const privateKey = jwkOf(pem), kind = String(privateKey.crv ?? privateKey.kty), fitting = ALGORITHMS[kind];
  if (!fitting) throw usageError(`private_key is a ${kind} key`, { hint: `use ${Object.keys(ALGORITHMS).join(", ")}` });
  const alg = algorithm || fitting[0];
  if (!fitting.includes(alg)) {
    throw usageError(`the algorithm ${alg} does not fit the ${kind} key`, { hint: `use ${fitting.join(", ")}` });
  }
  const sign = createPrivateKeyJwtAuth({ issuer: id, subject: id, privateKey, alg });
  return async (headers, params, url, metadata) => {
    await sign(headers, params, url, metadata);
    params.set("client_id", id);
    host.redactor.add(params.get("client_assertion")!, "a client assertion");
  };
}

/** Signs with the key in `auth` where that is this client's, and else sends the secret as the issuer takes it. */
export function clientAuthentication(client: Client, auth: AuthSpec, host: Host): AddClientAuthentication {
  const { client_id: id, client_secret: secret = "" } = client;
  if (auth.privateKey && id === (auth.clientId || auth.clientMetadataUrl)) {
    return withKey(id, auth.privateKey, auth.algorithm, host);
  }
  return (headers, params, _url, metadata) => {
    const method = selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []);
    if (method === "client_secret_basic" && secret) {
      // RFC 6749 has both parts URL-encoded, which the SDK leaves out.
      const pair = btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`);
      host.redactor.add(pair, "the client secret");
      return headers.set("authorization", `Basic ${pair}`);
    }
    params.set("client_id", id);
    if (method !== "none" && secret) params.set("client_secret", secret);
  };
}
