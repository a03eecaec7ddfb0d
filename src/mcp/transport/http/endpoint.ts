import { noteOf, runError, systemErrorCode, unreachableError } from "../../../base/errors.ts";
import type { Note, OcarinaError } from "../../../base/errors.ts";
import { VERSION } from "../../../base/version.ts";
import { unlessAborted } from "../../../base/waiting.ts";
import type { Host } from "../../../process/host.ts";
import { type Credentials, credentialsFor, type Retries } from "../../oauth/credentials.ts";
import { loginCommand } from "../../oauth/errors.ts";
import { serverName, TOO_LARGE } from "../../protocol/messages.ts";
import type { HttpOptions, HttpSpec } from "../../protocol/types.ts";
import { MAX_MESSAGE_BYTES } from "../lines.ts";
import { BODY_EXCERPT, bodyText, headerMap } from "./body.ts";
import { CookieJar } from "./cookies.ts";
import { fetchSettings } from "./fetch_settings.ts";
import { fetchWithNodeHttp, reserveFetchSlot } from "./long_lived_streams.ts";
import { classifyNetworkError, proxyNote } from "./network_error.ts";
import { type HttpTarget, parseTarget } from "./target.ts";

const MAX_REDIRECTS = 5;

/** How long we wait for the exit of a server whose connection broke. Its status is the better explanation. */
export const EXIT_AFTER_BREAK_MS = 1000;

export const POST_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

export interface HttpRequest {
  method: "GET" | "POST" | "DELETE" | "OPTIONS";
  /** Names are in lower case. Freeze an object that many requests share: it is then joined with the user's only once. */
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  /** A URL on the endpoint's origin, to use in place of its own. */
  url?: string;
  /** It opens a stream that stays open until `signal` aborts. */
  longLived?: boolean;
  /** The cookies of another session than the endpoint's. */
  cookies?: CookieJar;
  http?: HttpOptions;
}

/** Releases a body that will not be read. */
export function discard(response: Response): void {
  response.body?.cancel().catch(() => {});
}

/**
 * Makes the HTTP requests of one connection to a server. It adds the user's headers, cookies and an OAuth token, follows
 * redirects, and turns what went wrong into failures. No request ever leaves the server's origin.
 */
export class Endpoint implements HttpTarget {
  url: string;
  readonly givenUrl: string;
  readonly server: string;
  /** Where the `Authorization` header comes from, unless the user gave one. */
  credentials?: Credentials;
  /** A new session gets a new jar. A late response to the old session then cannot change its cookies. */
  cookies: CookieJar;
  /** The connection was opened for a step that expects a refusal, and no other has used it. So nothing starts a login. */
  expectsRefusal = false;
  readonly #userHeaders: Record<string, string>;
  readonly #settings: () => RequestInit;
  #lastFrozenHeaders?: { ours: Record<string, string>; joined: Record<string, string> };

  constructor(readonly spec: HttpSpec, readonly host: Host) {
    const { url, headers } = parseTarget(spec, host);
    this.url = url.href;
    this.givenUrl = url.href;
    this.server = serverName(spec);
    this.credentials = credentialsFor(this, headers);
    this.cookies = new CookieJar(host);
    this.#userHeaders = headers;
    this.#settings = fetchSettings(url, spec.start !== undefined);
  }

  /** Makes a request, and returns its response whatever the status. */
  async fetch(request: HttpRequest): Promise<Response> {
    const { method, body, signal, http, cookies = this.cookies } = request;
    let headers = this.#joinedHeaders(request.headers);
    // OPTIONS only checks whether a server is up.
    const credentials = method === "OPTIONS" ? undefined : this.credentials;
    const retries: Retries = { count: 0 };
    let url = request.url ?? this.url;
    let redirects = 0;
    const renewal = credentials?.renewIfDue(this);
    if (renewal) await unlessAborted(renewal, signal);
    while (true) {
      const authorization = credentials?.authorization();
      if (authorization) headers = { ...headers, authorization };
      const cookie = cookies.headerFor(url, this.#userHeaders.cookie);
      const sent = cookie === undefined ? headers : { ...headers, cookie };
      let response: Response;
      try {
        response = request.longLived && !reserveFetchSlot(signal)
          ? await fetchWithNodeHttp(url, { method, headers: sent, body, signal }, this.spec.start ? {} : this.host.env)
          : await fetch(url, { ...this.#settings(), method, headers: sent, body, signal });
      } catch (error) {
        throw this.networkError(error);
      }
      cookies.store(response.headers.getSetCookie());
      const { status } = response;
      const location = status >= 300 && status < 400 && response.headers.get("location");
      if (location) {
        discard(response);
        redirects++;
        url = checkedRedirect(url, location, status, redirects);
        // Only a POST moves the endpoint, because a GET may be sent on to a page for people.
        if (!request.url && method === "POST") this.url = url;
        continue;
      }
      http?.onResponse?.(response);
      if ((status !== 401 && status !== 403) || !credentials || method === "DELETE") return response;
      if (http?.expectsRefusal || this.expectsRefusal) return response;
      const recovery = unlessAborted(credentials.recover(this, response, authorization, retries), signal);
      recovery.catch(() => discard(response));
      if (!await recovery) return response;
      discard(response);
    }
  }

  text(response: Response): Promise<string> {
    return bodyText(response, MAX_MESSAGE_BYTES).then(
      (text) => text ?? Promise.reject(this.tooLargeError()),
      (error) => Promise.reject(this.networkError(error)),
    );
  }

  tooLargeError(): OcarinaError {
    return runError(`${this.server} ${TOO_LARGE}`, { code: "message_too_large" });
  }

  networkError(error: unknown): OcarinaError {
    const { kind, reason, hint } = classifyNetworkError(error);
    const closedMessage = `${this.server} closed the connection before its reply`;
    if (kind === "closed") return runError(closedMessage, { code: "stream_broke" });
    const systemCode = systemErrorCode(error);
    const details = { connectionRefused: kind === "refused", systemCode, hint, notes: this.#proxyNote() };
    return unreachableError(`cannot reach ${this.url}: ${reason}`, { code: "unreachable", ...details });
  }

  /** The error for a response without a reply in it: its status, and the start of its body. */
  statusError(response: Response, body: string, detail = ""): OcarinaError {
    const { status, statusText, headers } = response;
    const message = `${this.server} answered HTTP ${`${status} ${statusText}`.trim()}${detail} at ${this.url}`;
    const notes = noteOf("body", this.host.redactor.shorten(body, BODY_EXCERPT));
    for (const name of ["WWW-Authenticate", "Retry-After"]) notes.push(...noteOf(name, headers.get(name) ?? ""));
    if ([403, 407, 502, 503, 504].includes(status)) notes.push(...this.#proxyNote());
    const httpReply = { headers: headerMap(headers), body };
    const details = { code: "http_status", httpStatus: status, httpReply, notes } as const;
    if (![401, 403, 407].includes(status)) return runError(message, details);
    const headerHint = `check the Authorization header, or drop it and run: ${loginCommand(this.givenUrl)}`;
    if (this.spec.withoutLogin && !this.#userHeaders.authorization) {
      const hint =
        "with headers of its own it uses no login; if it is meant to be refused, add expect: {http_status: …}";
      return unreachableError(message, { ...details, hint });
    }
    const hint = !this.credentials && status === 401 ? headerHint : this.credentials?.hint(this, response);
    return unreachableError(message, { ...details, hint });
  }

  #joinedHeaders(ours: Record<string, string>): Record<string, string> {
    if (this.#lastFrozenHeaders?.ours === ours) return this.#lastFrozenHeaders.joined;
    const joined = this.#withUserHeaders(ours);
    if (Object.isFrozen(ours)) this.#lastFrozenHeaders = { ours, joined };
    return joined;
  }

  /** The user's headers replace ours, except that `accept` keeps the types that the transport needs. */
  #withUserHeaders(ours: Record<string, string>): Record<string, string> {
    const headers: Record<string, string> = { "user-agent": `ocarina/${VERSION}`, ...ours, ...this.#userHeaders };
    if (!ours.accept || headers.accept === ours.accept) return headers;
    const missing = ours.accept.split(", ").filter((type) => !headers.accept.toLowerCase().includes(type));
    return { ...headers, accept: [headers.accept, ...missing].join(", ") };
  }

  #proxyNote(): Note[] {
    return this.spec.start ? [] : proxyNote(this.url, this.host.env);
  }
}

/** The URL that a redirect leads to. Throws if we must not follow it. */
function checkedRedirect(from: string, location: string, status: number, count: number): string {
  const to = URL.parse(location, from);
  const refuse = (reason: string, hint?: string): Error =>
    unreachableError(`${from} redirects (${status}) to ${to?.href ?? location}, ${reason}`, { code: "redirect", hint });
  const hint = "if you trust it, use that URL";
  if (to?.origin !== new URL(from).origin) throw refuse("which is another origin; nothing was sent there", hint);
  if (status === 303) throw refuse("where our request cannot be sent again");
  if (count > MAX_REDIRECTS) throw refuse(`after ${MAX_REDIRECTS} redirects already`);
  return to.href;
}
