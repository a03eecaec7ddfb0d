import * as sdk from "@modelcontextprotocol/client";
import { noteOf, OcarinaError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { HttpTarget } from "../transport/http/target.ts";
import { oauthError, rethrowSdkError } from "./errors.ts";
import { oauthFetch } from "./oauth_fetch.ts";
import { sameIssuer } from "./token_file.ts";

type ResourceMetadata = sdk.OAuthProtectedResourceMetadata;

/** The authorization server that issues an MCP server's tokens. */
export interface AuthServer {
  issuer: string;
  metadata: sdk.AuthorizationServerMetadata;
  /** The MCP server's own metadata. A server of 2025-03-26 has none, so it is made from the URL. */
  resource: ResourceMetadata;
}

/** Only the `pinned` issuer is acceptable. The `preferred` one is chosen if the server names several. */
type DiscoveryOptions = { resource_metadata?: string; pinned?: string; preferred?: string };

async function fetchResource(target: HttpTarget, misses: string[], named?: string): Promise<ResourceMetadata> {
  const url = new URL(target.url.replace(/[?#].*/s, ""));
  const resourceMetadataUrl = named && new URL(named, url);
  // The SDK throws a plain error both for a missing document and for an invalid one.
  let found = false;
  try {
    return await sdk.discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, async (input, init) => {
      const response = await oauthFetch(target, misses)(input, init);
      found ||= response.ok;
      return response;
    });
  } catch (error) {
    if (found || error instanceof OcarinaError || misses.length === 0) throw error;
    if (named) throw oauthError(`the OAuth metadata that ${target.server} names is missing: ${misses.at(-1)}`);
    return { resource: url.href };
  }
}

/** Finds the authorization server. One that is not the pinned issuer is sent nothing. */
export async function discover(target: HttpTarget, options: DiscoveryOptions): Promise<AuthServer> {
  const { server, url } = target;
  const { pinned } = options;
  const misses: string[] = [];
  const resource = await fetchResource(target, misses, options.resource_metadata)
    .catch((error) => rethrowSdkError(error, `read the OAuth metadata of ${server}`));
  if (!sdk.checkResourceAllowed({ requestedResource: url, configuredResource: resource.resource })) {
    const hint = "use the URL that the server knows itself by";
    throw oauthError(`the OAuth metadata of ${url} is for another resource, ${resource.resource}`, hint);
  }
  const named = resource.authorization_servers ?? [];
  const wanted = pinned || options.preferred;
  const fallback = named[0] ?? (wanted || new URL(url).origin);
  const chosen = named.find((issuer) => wanted && sameIssuer(issuer, wanted)) ?? fallback;
  if (pinned && !sameIssuer(chosen, pinned)) {
    const message = `${server} names the authorization server ${named.join(" and ")}, and the issuer must be ${pinned}`;
    throw oauthError(message, "nothing was sent there; if you trust it, change the issuer");
  }
  if (named.length > 0) misses.length = 0;
  const metadata = await sdk.discoverAuthorizationServerMetadata(chosen, { fetchFn: oauthFetch(target, misses) })
    .catch((error) => rethrowSdkError(error, `use the metadata of the authorization server ${chosen}`));
  if (metadata) return { issuer: metadata.issuer, metadata, resource };
  const tried = noteOf("tried", misses.join("\n"));
  const isChosen = named.length > 0 || wanted;
  if (isChosen) throw oauthError(`the authorization server ${chosen} has no metadata`, undefined, tried);
  const hint = "if it takes a fixed token, give that as a header";
  throw oauthError(`${server} offers no OAuth: it names no authorization server`, hint, tried);
}

export function warnUnpinned({ issuer }: AuthServer, host: Host): void {
  host.warn(`no issuer is pinned, so the server chose who gets the client's credentials; pin issuer: ${issuer}`);
}
