import { refreshAuthorization } from "@modelcontextprotocol/client";
import { failuresOf } from "../../base/errors.ts";
import type { AuthSpec } from "../protocol/types.ts";
import type { HttpTarget } from "../transport/http/target.ts";
import type { Challenge } from "./challenge.ts";
import { discover } from "./discovery.ts";
import { loginNeededError, rethrowSdkError } from "./errors.ts";
import { type Login, replacesToken, sameIssuer, TokenFile } from "./token_file.ts";
import { tokenOf, tokenRequestOptions } from "./token_request.ts";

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
    const tokens = await refreshAuthorization(issuer, { ...request, refreshToken }).catch((error) => {
      const [{ oauthError = "", message }] = failuresOf(error);
      if (FINAL_ERRORS.test(oauthError)) throw loginNeededError(givenUrl, `the login has ended: ${message}`);
      rethrowSdkError(error, `refresh the login at ${issuer}`);
    });
    const refreshed = { ...login, ...tokenOf(tokens, issuer), refresh_token: tokens.refresh_token || refreshToken };
    file.write(refreshed);
    return refreshed;
  });
}
