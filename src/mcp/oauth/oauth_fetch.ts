import { noteOf, OcarinaError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isObject, tryParseJson } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import { BODY_EXCERPT, bodyText } from "../transport/http/body.ts";
import { fetchSettings } from "../transport/http/fetch_settings.ts";
import { classifyNetworkError } from "../transport/http/network_error.ts";
import type { HttpTarget } from "../transport/http/target.ts";
import { issuerError, oauthError } from "./errors.ts";

const TIMEOUT_S = 30;
const SECRET_FIELDS = ["access_token", "refresh_token", "id_token", "client_secret", "registration_access_token"];

async function fetchText(target: HttpTarget, url: URL, init: RequestInit): Promise<[Response, string]> {
  if (!/^https?:$/.test(url.protocol)) throw oauthError(`${url} is not an http or https URL`);
  // The user's headers go to the MCP server's own origin alone.
  const isOwnOrigin = url.origin === new URL(target.url).origin;
  const headers = new Headers(isOwnOrigin ? target.spec.headers : undefined);
  if (!headers.has("user-agent")) headers.set("user-agent", `ocarina/${VERSION}`);
  new Headers(init.headers).forEach((value, name) => headers.set(name, value));
  const signal = AbortSignal.timeout(TIMEOUT_S * 1000);
  try {
    const settings = fetchSettings(url, isOwnOrigin && target.spec.start !== undefined)();
    // Nothing is gained by keeping these connections, and a refresh that met a closed one could not be sent again.
    const response = await fetch(url, { ...init, headers, signal, ...settings, keepalive: false });
    const text = await bodyText(response, MIB);
    if (text === undefined) throw oauthError(`${url} sent more than the limit of 1 MiB`);
    return [response, text];
  } catch (error) {
    if (error instanceof OcarinaError) throw error;
    if (signal.aborted) throw oauthError(`cannot reach ${url} for OAuth: no answer in ${TIMEOUT_S}s`);
    const { reason, hint } = classifyNetworkError(error);
    throw oauthError(`cannot reach ${url} for OAuth: ${reason}`, hint);
  }
}

/**
 * The `fetch` for the SDK's OAuth functions. It limits time and size, registers tokens as secrets, and lets the SDK
 * follow redirects within an origin only. A POST that is refused throws at once, so that the SDK neither repeats it nor
 * hides the reason. A GET that finds no document becomes a 404, and adds a line to `misses`.
 */
export function oauthFetch(target: HttpTarget, misses: string[] = []) {
  const { redactor } = target.host;
  return async (input: string | URL, init: RequestInit = {}): Promise<Response> => {
    const url = new URL(input);
    const isPost = init.method === "POST";
    const [{ status, ok, headers }, text] = await fetchText(target, url, init);
    const location = status >= 300 && status < 400 && headers.get("location");
    const staysAtOrigin = location && URL.parse(location, url.href)?.origin === url.origin;
    if (staysAtOrigin) return new Response(null, { status, headers });
    const value = tryParseJson(text);
    const body = isObject(value) ? value : undefined;
    for (const name of SECRET_FIELDS) {
      if (typeof body?.[name] === "string") redactor.add(body[name], "an OAuth token");
    }
    if (ok && body && !(isPost && body.error)) return new Response(text);
    const problem = location
      ? `${url} redirects (${status}) to ${location}, which is another origin; nothing was sent there`
      : `${url} answered HTTP ${status}${ok ? " without a JSON object" : ""}`;
    if (!isPost && (status < 500 || status === 502)) {
      misses.push(problem);
      return new Response(null, { status: 404 });
    }
    if (typeof body?.error === "string") throw issuerError(`${url} refused`, body.error, body.error_description);
    // A successful response in another format may contain tokens, so it is not shown.
    throw oauthError(problem, undefined, noteOf("body", ok ? "" : redactor.shorten(text, BODY_EXCERPT)));
  };
}
