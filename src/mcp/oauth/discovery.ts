/** From a server to its authorization server. */
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  type OAuthProtectedResourceMetadata,
} from "@modelcontextprotocol/client";
import { noteOf, OcarinaError } from "../../base/errors.ts";
import type { Endpoint } from "../transport/http/endpoint.ts";
import { sameIssuer } from "./credentials.ts";
import { explained, oauthFailure, oauthFetch } from "./oauth_fetch.ts";

/** Who issues a server's tokens. */
export interface Authority {
  issuer: string;
  metadata: AuthorizationServerMetadata;
  /** The server's own metadata. For one of 2025-03-26, which has none, it is made from its URL. */
  resource: OAuthProtectedResourceMetadata;
}

/** What is known before discovery. */
export interface Leads {
  /** The URL of the server's metadata, from its challenge. */
  resource_metadata?: string;
  /** The only issuer that will do. */
  pinned?: string;
  /** The issuer to take where the server names several. */
  preferred?: string;
}

async function resourceOf(endpoint: Endpoint, named: string | undefined, misses: string[]) {
  const fetch = oauthFetch(endpoint, misses), url = new URL(endpoint.url);
  url.search = url.hash = "";
  const resourceMetadataUrl = named && new URL(named, url);
  let found = false;
  const noting: typeof fetch = async (input, init) => {
    const response = await fetch(input, init);
    found ||= response.ok;
    return response;
  };
  try {
    return await discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, noting);
  } catch (error) {
    if (found || error instanceof OcarinaError || misses.length === 0) throw error;
    if (named) throw oauthFailure(`the OAuth metadata that ${endpoint.server} names is missing: ${misses.at(-1)}`);
    return { resource: url.href };
  }
}

/** Finds the authorization server. One that is not the pinned issuer is sent nothing. */
export async function discover(endpoint: Endpoint, leads: Leads): Promise<Authority> {
  const { server, url } = endpoint, { pinned } = leads, wanted = pinned || leads.preferred, misses: string[] = [];
  const resource: OAuthProtectedResourceMetadata = await resourceOf(endpoint, leads.resource_metadata, misses)
    .catch((error) => Promise.reject(explained(error, `read the OAuth metadata of ${server}`)));
  if (!checkResourceAllowed({ requestedResource: url, configuredResource: resource.resource })) {
    throw oauthFailure(
      `the OAuth metadata of ${url} is for another resource, ${resource.resource}`,
      "use the URL that the server knows itself by",
    );
  }
  const named = resource.authorization_servers ?? [];
  const chosen = named.find((each) => wanted && sameIssuer(each, wanted)) ?? named[0] ??
    (wanted || new URL(url).origin);
  if (pinned && !sameIssuer(chosen, pinned)) {
    throw oauthFailure(
      `${server} names the authorization server ${named.join(" and ")}, and the issuer must be ${pinned}`,
      "nothing was sent there; if you trust it, change the issuer",
    );
  }
  if (named.length > 0) misses.length = 0;
  const metadata = await discoverAuthorizationServerMetadata(chosen, { fetchFn: oauthFetch(endpoint, misses) })
    .catch((error) => Promise.reject(explained(error, `use the metadata of the authorization server ${chosen}`)));
  if (metadata) return { issuer: metadata.issuer, metadata, resource };
  const message = named.length > 0 || wanted
    ? `the authorization server ${chosen} has no metadata`
    : `${server} offers no OAuth: it names no authorization server`;
  const hint = named.length > 0 || wanted ? undefined : "if it takes a fixed token, give that as a header";
  throw oauthFailure(message, hint, noteOf("tried", misses.join("\n")));
}
