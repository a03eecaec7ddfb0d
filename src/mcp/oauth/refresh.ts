/** Refreshes a login. A refresh token may be good only once, so runs take turns. */
import { refreshAuthorization } from "@modelcontextprotocol/client";
import { failuresOf } from "../../base/errors.ts";
import type { Endpoint } from "../transport/http/endpoint.ts";
import type { AuthSpec } from "../protocol/types.ts";
import type { Challenge } from "./challenge.ts";
import { clientAuthentication } from "./client_auth.ts";
import { isNewer, loginNeeded, sameIssuer } from "./credentials.ts";
import { discover } from "./discovery.ts";
import { explained, oauthFetch } from "./oauth_fetch.ts";
import { tokenOf } from "./provider.ts";
import type { Login, TokenFile } from "./token_file.ts";

/** The errors that say that a login is over. After any other, it may work the next time. */
const ENDED = /^(invalid_(grant|client|scope|target|token|request)|unauthorized_client|access_denied)$/;

/** Gives the login that follows `stale`, from another run or from the issuer, and keeps it. */
export async function refresh(
  endpoint: Endpoint,
  file: TokenFile,
  stale: Login,
  { resource_metadata = stale.resource_metadata }: Challenge,
  auth: AuthSpec,
): Promise<Login> {
  const authority = await discover(endpoint, { resource_metadata, pinned: auth.issuer, preferred: stale.issuer });
  const { issuer, metadata, resource } = authority;
  return await file.locked(async () => {
    const { login, fault } = file.read();
    if (!login) throw loginNeeded(endpoint, fault ?? "the login was removed during this run");
    if (!sameIssuer(login.issuer, issuer)) {
      throw loginNeeded(endpoint, `the login is from ${login.issuer}, and ${endpoint.server} now names ${issuer}`);
    }
    if (isNewer(login, stale) || !login.refresh_token) return login;
    const tokens = await refreshAuthorization(issuer, {
      metadata,
      clientInformation: login,
      refreshToken: login.refresh_token,
      resource: resource.resource,
      addClientAuthentication: clientAuthentication(login, auth, endpoint.host),
      fetchFn: oauthFetch(endpoint),
    }).catch((error) => {
      const [{ oauthError = "", message }] = failuresOf(error);
      if (ENDED.test(oauthError)) throw loginNeeded(endpoint, `the login has ended: ${message}`);
      throw explained(error, `refresh the login at ${issuer}`);
    });
    const next = {
      ...login,
      ...tokenOf(tokens, authority),
      refresh_token: tokens.refresh_token || login.refresh_token,
    };
    file.write(next);
    return next;
  });
}
