/** The OAuth token of one server, shared by every connection to it. The SDK is loaded only to get a new one. */
import { failuresOf, unreachableError, usageError } from "../../base/errors.ts";
import type { Endpoint } from "../transport/http/endpoint.ts";
import type { AuthSpec } from "../protocol/types.ts";
import { type Challenge, challengeOf, scopeUnion, widens } from "./challenge.ts";
import { type Login, type Token, TokenFile } from "./token_file.ts";

/** How often one request is sent again, whatever the causes. */
const MOST_ATTEMPTS = 5;

/** For this long after a renewal failed, requests get its failure, so that a load does not fall on the issuer. */
const FAILURE_KEPT_MS = 1000;

/** What has been tried for one request. */
export interface Attempts {
  count: number;
  renewed?: boolean;
}

/** Whether two issuers are one. People add or drop the last slash. */
export const sameIssuer = (a: string, b: string): boolean => a.replace(/\/$/, "") === b.replace(/\/$/, "");

/** The command that logs in to a server, ready to paste. */
export function loginCommand(url: string, scope?: string): string {
  const word = (text: string): string => /^[\w:/.@%+=,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  return `ocarina login ${word(url)}${scope ? ` --scope ${word(scope)}` : ""}`;
}

/** Gets tokens by the client-credentials grant where `auth` has a secret or a key, and else from a login. */
export class Credentials {
  /** Whether a person is at the browser now. */
  inBrowser = false;
  #token?: Token;
  #renewal?: Promise<void>;
  #failure?: { error: unknown; until: number };
  /** A server that refused a new token would refuse the next one too. */
  #futileUntil = 0;
  /** A browser login that failed is not begun again. */
  #browserFailure?: unknown;
  readonly #file?: TokenFile;

  constructor(private readonly auth: AuthSpec, { givenUrl, host }: Endpoint) {
    if ((auth.clientSecret || auth.privateKey) && !auth.interactive) return;
    this.#file = new TokenFile(givenUrl, host);
    const { login } = this.#file.read();
    if (login && !this.#foreignIssuer(login)) this.#token = login;
  }

  /** The `Authorization` header for now, if there is one. */
  authorization(): string | undefined {
    return this.#token && `Bearer ${this.#token.access_token}`;
  }

  /** Renews a token that is about to expire. Where that fails the old one is sent, and the server decides. */
  ready(endpoint: Endpoint): Promise<void> | undefined {
    const token = this.#token;
    if (token?.renew_at === undefined || Date.now() < token.renew_at || this.inBrowser) return;
    return this.#shared(() => this.#next(endpoint, {}, false)).catch(() => {}).then(() => {
      if (this.#token === token) this.#token = { ...token, renew_at: undefined };
    });
  }

  /** Meets a 401 or 403 to a request that carried `sent`, and says whether to send it again. */
  async renew(endpoint: Endpoint, response: Response, sent: string | undefined, attempts: Attempts): Promise<boolean> {
    const challenge = challengeOf(response.headers.get("www-authenticate"));
    const lacksScope = challenge.error === "insufficient_scope";
    if ((response.status === 403 && !lacksScope) || ++attempts.count > MOST_ATTEMPTS) return false;
    while (this.#renewal) await this.#renewal.catch(() => {});
    if (this.authorization() !== sent) return true;
    if (lacksScope && sent) {
      const mayAsk = this.#file ? this.auth.interactive : !this.auth.scope;
      if (!mayAsk || !widens(this.#token?.scope, challenge.scope)) return false;
      await this.#shared(() => this.#file ? this.#logIn(endpoint, challenge) : this.#next(endpoint, challenge, false));
      return true;
    }
    if (attempts.renewed && sent) this.#futileUntil = performance.now() + FAILURE_KEPT_MS;
    if (attempts.renewed || performance.now() < this.#futileUntil) return false;
    attempts.renewed = true;
    const before = this.#token;
    await this.#shared(() => this.#next(endpoint, challenge, this.auth.interactive === true));
    return this.#token !== undefined && this.#token !== before;
  }

  /** Resolves when no refresh is under way: to end during one would lose the login. */
  async settled(): Promise<void> {
    if (this.#file && !this.inBrowser) await this.#renewal?.catch(() => {});
  }

  /** What to do about a 401 or 403 that stands. */
  hint({ givenUrl }: Endpoint, response: Response): string | undefined {
    const { error, scope, resource_metadata } = challengeOf(response.headers.get("www-authenticate"));
    const token = this.#token;
    if (error === "insufficient_scope" && token) {
      if (!widens(token.scope, scope)) return "the authorization server did not grant the scope that this needs";
      const wanted = scopeUnion(token.scope, scope);
      return this.#file ? `run: ${loginCommand(givenUrl, wanted)}` : `set the scope under auth to "${wanted}"`;
    }
    if (response.status !== 401) return undefined;
    if (!this.#file) return "it refuses a token that was just issued: check the audience and issuer that it expects";
    const empty = this.auth.clientSecret === "" ? "client_secret" : this.auth.privateKey === "" && "private_key";
    const login = `run: ${loginCommand(givenUrl)}`;
    if (empty) return `${empty} under auth is empty: set it, or ${login}`;
    if (token || resource_metadata) return login;
    return `give a fixed token with -H 'Authorization: Bearer …' or under headers; for OAuth, ${login}`;
  }

  /** One renewal at a time, for all who wait. */
  #shared(renew: () => Promise<Token | undefined>): Promise<void> {
    if (this.#failure && performance.now() < this.#failure.until) return Promise.reject(this.#failure.error);
    return this.#renewal ??= renew().then((token) => void (this.#token = token), (error) => {
      this.#failure = { error, until: performance.now() + FAILURE_KEPT_MS };
      throw error;
    }).finally(() => this.#renewal = undefined);
  }

  async #next(endpoint: Endpoint, given: Challenge, mayOpenBrowser: boolean): Promise<Token | undefined> {
    const challenge = { ...given, resource_metadata: given.resource_metadata ?? this.#token?.resource_metadata };
    if (!this.#file) {
      const scope = this.auth.scope || scopeUnion(this.#token?.scope, challenge.scope);
      return (await import("./client_grant.ts")).clientGrant(endpoint, this.auth, { ...challenge, scope });
    }
    try {
      const token = await this.#fromFile(this.#file, endpoint, challenge);
      if (!mayOpenBrowser || (token && token !== this.#token)) return token;
    } catch (error) {
      if (failuresOf(error)[0].code !== "login_needed" || !this.auth.interactive) throw error;
      if (!mayOpenBrowser) return this.#token;
    }
    return this.#logIn(endpoint, challenge);
  }

  async #fromFile(file: TokenFile, endpoint: Endpoint, challenge: Challenge): Promise<Token | undefined> {
    const { login, fault = login && this.#foreignIssuer(login) } = file.read();
    if (fault) throw loginNeeded(endpoint, fault);
    if (!login || isNewer(login, this.#token)) return login;
    if (!login.refresh_token) return this.#token;
    return await (await import("./refresh.ts")).refresh(endpoint, file, login, challenge, this.auth);
  }

  async #logIn(endpoint: Endpoint, challenge: Challenge): Promise<Token> {
    if (this.#browserFailure) throw this.#browserFailure;
    const scope = challenge.error === "insufficient_scope"
      ? scopeUnion(this.auth.scope, this.#token?.scope, challenge.scope)
      : this.auth.scope || challenge.scope;
    this.inBrowser = true;
    try {
      return await (await import("./browser_login.ts")).browserLogin(endpoint, this.auth, { ...challenge, scope });
    } catch (error) {
      throw this.#browserFailure = error;
    } finally {
      this.inBrowser = false;
    }
  }

  #foreignIssuer({ issuer }: Login): string | undefined {
    const pinned = this.auth.issuer;
    if (pinned && !sameIssuer(pinned, issuer)) return `the login is from ${issuer}, and the issuer must be ${pinned}`;
  }
}

/** Whether a login has another token than the one that we hold, and one that is still good. */
export function isNewer(login: Login, held?: Token): boolean {
  return login.access_token !== held?.access_token && Date.now() < (login.renew_at ?? Infinity);
}

/** The failure of a login that cannot be used any more. */
export function loginNeeded({ givenUrl }: Endpoint, why: string): Error {
  return unreachableError(why, { code: "login_needed", hint: `log in again: ${loginCommand(givenUrl)}` });
}

const shared = new Map<string, Credentials>();

/** The credentials of an endpoint. One that has an `Authorization` header of the user's has none. */
export function credentialsFor(endpoint: Endpoint, hasOwnHeader: boolean): Credentials | undefined {
  const { auth = {} } = endpoint.spec, { clientId, clientSecret, privateKey, issuer, interactive } = auth;
  if (hasOwnHeader && (clientSecret || privateKey || interactive)) {
    throw usageError(`${endpoint.server} cannot use OAuth: it has an Authorization header, or a user in its URL`, {
      hint: "a request carries only one of them: drop the other",
    });
  }
  if (hasOwnHeader) return undefined;
  if (clientSecret && privateKey) throw usageError("auth takes a client_secret or a private_key, not both");
  if ((clientSecret || privateKey) && !clientId && !(privateKey && auth.clientMetadataUrl)) {
    throw usageError(`a ${clientSecret ? "client secret" : "private key"} needs a client id`);
  }
  if (issuer && !/^https?:$/.test(URL.parse(issuer)?.protocol ?? "")) {
    throw usageError(`the issuer "${issuer}" is not an http or https URL`);
  }
  const key = JSON.stringify([endpoint.givenUrl, auth]);
  if (!shared.has(key)) shared.set(key, new Credentials(auth, endpoint));
  return shared.get(key);
}
