/** What the grants share of the SDK's `auth()`. */
import type { OAuthClientProvider, OAuthTokens } from "@modelcontextprotocol/client";
import type { Host } from "../../process/host.ts";
import type { Authority } from "./discovery.ts";
import { oauthFailure } from "./oauth_fetch.ts";
import { isSendable, type Token } from "./token_file.ts";

/** A token is renewed with a tenth of its life left, and this much at most. */
const LONGEST_MARGIN_MS = 30_000;

/** The parts of a provider that hand over what was discovered, and keep the SDK from reading tokens or logging. */
export function providerFor({ issuer, metadata, resource }: Authority) {
  return {
    discoveryState: () => ({
      authorizationServerUrl: issuer,
      authorizationServerMetadata: metadata,
      resourceMetadata: resource,
    }),
    tokens: () => undefined,
    sdkLogger: {},
  } satisfies Partial<OAuthClientProvider>;
}

/** The token in a token endpoint's answer. */
export function tokenOf({ access_token, token_type, expires_in }: OAuthTokens, { issuer }: Authority): Token {
  if (token_type.toLowerCase() !== "bearer") {
    throw oauthFailure(`${issuer} gave a token of the type ${token_type}, and Ocarina sends only Bearer tokens`);
  }
  if (!isSendable(access_token)) throw oauthFailure(`${issuer} gave a token that no HTTP header can carry`);
  const life = (expires_in ?? 0) * 1000,
    renewAt = Math.round(Date.now() + life - Math.min(life / 10, LONGEST_MARGIN_MS));
  return { access_token, renew_at: life > 0 && Number.isSafeInteger(renewAt) ? renewAt : undefined };
}

/** Warns that the server chose who gets the client's secret. */
export function warnUnpinned({ issuer }: Authority, host: Host): void {
  host.warn(`no issuer is pinned, so the server chose who gets the client's credentials; pin issuer: ${issuer}`);
}
