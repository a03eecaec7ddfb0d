/** The `fetch` that the SDK's OAuth functions get: bounded, masked, and with failures in plain words. */
import { messageOf, type Note, noteOf, OcarinaError, unreachableError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isObject, type Json, tryParseJson } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { bodyText } from "../transport/http/body.ts";
import type { Endpoint } from "../transport/http/endpoint.ts";
import { fetchSettings } from "../transport/http/fetch_settings.ts";
import { networkFault } from "../transport/http/network_error.ts";

const TIMEOUT_S = 30;
const SECRET_FIELDS = ["access_token", "refresh_token", "id_token", "client_secret", "registration_access_token"];

const HINTS = new Map([
  ["invalid_client", "check the client's id, and its secret or key"],
  ["unauthorized_client", "allow this grant for the client, at the authorization server"],
  ["invalid_scope", "ask only for scopes that the client may have: scope under auth, or --scope"],
]);

/** A failure to get a token (exit 3). */
export function oauthFailure(message: string, hint?: string, notes?: Note[]): OcarinaError {
  return unreachableError(message, { code: "oauth", hint, notes });
}

/** An authorization server's error in its own words. Its cause is `oauth` and the error's code. */
export function refusal(lead: string, code: string, description?: Json): OcarinaError {
  const message = `${lead}: ${code}${typeof description === "string" && description ? ` (${description})` : ""}`;
  return unreachableError(message, {
    code: "oauth",
    oauthError: /^\w{1,40}$/.test(code) ? code : undefined,
    hint: HINTS.get(code),
  });
}

/** Anything that the SDK threw, as a failure. */
export function explained(error: unknown, doing: string): OcarinaError {
  if (error instanceof OcarinaError) return error;
  const { issues } = error as { issues?: { path: unknown[]; message: string }[] };
  const why = issues?.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; ") ?? messageOf(error);
  return oauthFailure(`cannot ${doing}: ${why}`);
}

/** The user's headers go to the server's own origin alone. */
async function request({ spec, url: own }: Endpoint, url: URL, init: RequestInit): Promise<[Response, string]> {
  if (!/^https?:$/.test(url.protocol)) throw oauthFailure(`${url} is not an http or https URL`);
  const isOwn = url.origin === new URL(own).origin, signal = AbortSignal.timeout(TIMEOUT_S * 1000);
  const headers = new Headers(isOwn ? spec.headers : undefined);
  if (!headers.has("user-agent")) headers.set("user-agent", `ocarina/${VERSION}`);
  new Headers(init.headers).forEach((value, name) => headers.set(name, value));
  try {
    const settings = fetchSettings(url, isOwn && spec.start !== undefined)();
    // Nothing is gained by keeping these connections, and a refresh that met a closed one could not be sent again.
    const response = await fetch(url, { ...init, headers, signal, ...settings, keepalive: false });
    const text = await bodyText(response, MIB);
    if (text === undefined) throw oauthFailure(`${url} sent more than the limit of 1 MiB`);
    return [response, text];
  } catch (error) {
    if (error instanceof OcarinaError) throw error;
    const { why, hint } = signal.aborted ? { why: `no answer in ${TIMEOUT_S}s`, hint: undefined } : networkFault(error);
    throw oauthFailure(`cannot reach ${url} for OAuth: ${why}`, hint);
  }
}

/**
 * Makes the `fetch`. A POST that is refused throws at once, so that the SDK neither repeats it nor hides the reason.
 * `misses` gets a line for each GET that found no document.
 */
export function oauthFetch(endpoint: Endpoint, misses: string[] = []) {
  const { redactor } = endpoint.host;
  return async (input: string | URL, init: RequestInit = {}): Promise<Response> => {
    const url = new URL(input), isPost = init.method === "POST";
    const [{ status, ok, headers }, text] = await request(endpoint, url, init);
    const location = status >= 300 && status < 400 && headers.get("location"), value = tryParseJson(text);
    if (location && URL.parse(location, url.href)?.origin === url.origin) {
      return new Response(null, { status, headers });
    }
    const fields = isObject(value) ? value : undefined;
    for (const name of SECRET_FIELDS) {
      if (typeof fields?.[name] === "string") redactor.add(fields[name], "an OAuth token");
    }
    if (ok && fields && !(isPost && fields.error)) return new Response(text);
    const what = location
      ? `redirects (${status}) to ${location}, which is another origin; nothing was sent there`
      : `answered HTTP ${status}${ok ? " without a JSON object" : ""}`;
    if (!isPost && (status < 500 || status === 502)) {
      misses.push(`${url} ${what}`);
      return new Response(null, { status: 404 });
    }
    if (typeof fields?.error === "string") throw refusal(`${url} refused`, fields.error, fields.error_description);
    // A success in another format may hold tokens.
    throw oauthFailure(`${url} ${what}`, undefined, noteOf("body", ok ? "" : oneLine(redactor.mask(text), 400)));
  };
}
