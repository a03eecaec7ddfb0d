/** HTTP requests to one server: the user's headers, redirects, credentials, and what went wrong in plain words. */
import { type Note, noteOf, type OcarinaError, runError, unreachableError, usageError } from "../../../base/errors.ts";
import type { Host } from "../../../process/host.ts";
import { oneLine } from "../../../base/text.ts";
import { VERSION } from "../../../base/version.ts";
import { MESSAGE_LIMIT } from "../lines.ts";
import { serverName, TOO_LARGE } from "../../protocol/messages.ts";
import { type Attempts, type Credentials, credentialsFor, loginCommand } from "../../oauth/credentials.ts";
import type { HttpSpec } from "../../protocol/types.ts";
import { unlessAborted } from "../../../base/waiting.ts";
import { bodyText } from "./body.ts";
import { fetchSettings } from "./fetch_settings.ts";
import { networkFault, proxyNote } from "./network_error.ts";
import { hasPlace, plainGet } from "./standing_streams.ts";
import { userHeaders } from "./user_headers.ts";

const MOST_REDIRECTS = 5;

/** One request. Header names are in lower case. */
export interface HttpRequest {
  method: "GET" | "POST" | "DELETE" | "OPTIONS";
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  /** Another URL than the endpoint's own, on its origin. */
  url?: string;
  /** It opens a stream that stays until `signal` aborts. */
  standing?: boolean;
}

function parseUrl(spec: HttpSpec): URL {
  const url = URL.parse(spec.url);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw usageError(`"${spec.url}" is not an http or https URL`, { hint: "write it like http://127.0.0.1:8080/mcp" });
}

/** A response's media type. */
export function mediaType(response: Response): string {
  return (response.headers.get("content-type") ?? "").split(";")[0].trim().toLowerCase();
}

/** Lets go of a body that will not be read. */
export function discard(response: Response): void {
  response.body?.cancel().catch(() => {});
}

/** A server's URL, and all that goes with each request to it. */
export class Endpoint {
  /** Follows redirects on its origin. */
  url: string;
  /** The URL before any redirect, without a user or password. */
  readonly givenUrl: string;
  /** Where the `Authorization` header comes from, when it is not the user's own. */
  credentials?: Credentials;
  readonly server: string;
  readonly #headers: Record<string, string>;
  readonly #settings: () => RequestInit;

  constructor(readonly spec: HttpSpec, readonly host: Host) {
    const url = parseUrl(spec);
    this.#headers = userHeaders(spec, url, host);
    this.url = this.givenUrl = url.href;
    this.server = serverName(spec);
    this.#settings = fetchSettings(url, spec.start !== undefined);
    this.credentials = credentialsFor(this, "authorization" in this.#headers);
  }

  /** Makes a request, and gives its response whatever the status. No request ever leaves the server's origin. */
  async fetch({ method, headers: ours, body, signal, url: other, standing }: HttpRequest): Promise<Response> {
    let url = other ?? this.url;
    const headers: Record<string, string> = { "user-agent": `ocarina/${VERSION}`, ...ours, ...this.#headers };
    if (ours.accept && headers.accept !== ours.accept) {
      const missing = ours.accept.split(", ").filter((type) => !headers.accept.toLowerCase().includes(type));
      headers.accept = [headers.accept, ...missing].join(", ");
    }
    // OPTIONS only asks whether a server is up.
    const credentials = method === "OPTIONS" ? undefined : this.credentials, attempts: Attempts = { count: 0 };
    const renewal = credentials?.ready(this);
    if (renewal) await unlessAborted(renewal, signal);
    for (let redirects = 0;;) {
      const authorization = credentials?.authorization();
      if (authorization) headers.authorization = authorization;
      let response: Response;
      try {
        response = await (standing && !hasPlace(signal)
          ? plainGet(url, headers, signal, this.spec.start ? {} : this.host.env)
          : fetch(url, { method, headers, body, signal, ...this.#settings() }));
      } catch (error) {
        throw this.networkError(error);
      }
      const { status } = response;
      if (status < 300) return response;
      const location = status < 400 && response.headers.get("location");
      if (location) {
        discard(response);
        url = this.#redirect(url, location, status, ++redirects);
        // A GET may well be sent on to a page for people.
        if (!other && method === "POST") this.url = url;
      } else if ((status === 401 || status === 403) && credentials && method !== "DELETE") {
        const again = await unlessAborted(credentials.renew(this, response, authorization, attempts), signal)
          .catch((error) => {
            discard(response);
            throw error;
          });
        if (!again) return response;
        discard(response);
      } else return response;
    }
  }

  /** Reads a whole body, up to the limit of one message. */
  async text(response: Response): Promise<string> {
    let text: string | undefined;
    try {
      text = await bodyText(response, MESSAGE_LIMIT);
    } catch (error) {
      throw this.networkError(error);
    }
    if (text === undefined) throw this.tooLarge();
    return text;
  }

  /** The failure for a message over the limit. */
  tooLarge(): OcarinaError {
    return runError(`${this.server} ${TOO_LARGE}`, { code: "message_too_large" });
  }

  /** The failure for an error below HTTP. */
  networkError(error: unknown): OcarinaError {
    const { kind, why, hint } = networkFault(error);
    if (kind === "closed") {
      return runError(`${this.server} closed the connection before its reply`, { code: "stream_broke" });
    }
    const details = { connectionRefused: kind === "refused", hint, notes: this.#proxyNote() };
    return unreachableError(`cannot reach ${this.url}: ${why}`, { code: "unreachable", ...details });
  }

  /** The failure for a response that holds no reply: its status, and the start of its body. */
  statusError(response: Response, body: string, what = ""): OcarinaError {
    const { status, statusText, headers } = response;
    const message = `${this.server} answered HTTP ${`${status} ${statusText}`.trim()}${what} at ${this.url}`;
    const details = {
      code: "http_status" as const,
      httpStatus: status,
      notes: [
        ...noteOf("body", oneLine(this.host.redactor.mask(body), 400)),
        ...["WWW-Authenticate", "Retry-After"].flatMap((name) => noteOf(name, headers.get(name) ?? "")),
        ...[403, 407, 502, 503, 504].includes(status) ? this.#proxyNote() : [],
      ],
    };
    if (status !== 401 && status !== 403 && status !== 407) return runError(message, details);
    return unreachableError(message, { ...details, hint: this.#accessHint(response) });
  }

  /** What to do about a response that turns our credentials down. */
  #accessHint(response: Response): string | undefined {
    if (this.credentials) return this.credentials.hint(this, response);
    if (response.status !== 401) return undefined;
    return `check the Authorization header, or drop it and run: ${loginCommand(this.givenUrl)}`;
  }

  #proxyNote(): Note[] {
    return this.spec.start ? [] : proxyNote(this.url, this.host.env);
  }

  #redirect(from: string, location: string, status: number, count: number): string {
    const to = URL.parse(location, from);
    const refuse = (why: string, hint?: string): Error =>
      unreachableError(`${from} redirects (${status}) to ${to?.href ?? location}, ${why}`, { code: "redirect", hint });
    if (to?.origin !== new URL(from).origin) {
      throw refuse("which is another origin; nothing was sent there", "if you trust it, use that URL");
    }
    if (status === 303) throw refuse("where our request cannot be sent again");
    if (count > MOST_REDIRECTS) throw refuse(`after ${MOST_REDIRECTS} redirects already`);
    return to.href;
  }
}
