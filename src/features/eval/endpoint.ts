/** HTTP to an OpenAI-compatible endpoint, with bounded retries. */
import { formatDuration } from "../../base/duration.ts";
import { OcarinaError, unreachableError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import type { Host } from "../../process/host.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { bodyText } from "../../mcp/transport/http/body.ts";
import { fetchSettings } from "../../mcp/transport/http/fetch_settings.ts";
import { networkFault } from "../../mcp/transport/http/network_error.ts";
import { readableJson } from "./readable_json.ts";

/** Where the model is. */
export interface Endpoint {
  /** Such as `http://127.0.0.1:8080/v1`. */
  baseUrl: URL;
  apiKey?: string;
  /** For one request. */
  timeoutMs: number;
  host: Host;
  /** It is a runtime that we start. */
  ours: boolean;
  /** Throws where the runtime that we started has ended. */
  assertRunning?(): void;
}

/** A whole HTTP response. */
export interface Answered {
  status: number;
  headers: Headers;
  text: string;
  json: Json | undefined;
}

const ATTEMPTS = 5;
const BODY_LIMIT = 32 * MIB;
const LONGEST_WAIT_MS = 120_000;

/** The URL of a path beside the base URL's last segment (`../props`) or under it. The query stays. */
function urlOf({ baseUrl }: Endpoint, path: string): URL {
  const url = new URL(path, baseUrl.origin + baseUrl.pathname.replace(/\/*$/, "/"));
  url.search = baseUrl.search;
  return url;
}

/** The endpoint's address without its query, which may hold a key. */
export function addressOf({ baseUrl }: Endpoint): string {
  return baseUrl.origin + baseUrl.pathname;
}

/** One request: a POST where there is a body. No response is exit 3. A redirect is not followed, for the key's sake. */
export async function send(endpoint: Endpoint, path: string, body?: JsonObject): Promise<Answered> {
  const { host, apiKey, timeoutMs } = endpoint;
  const deadline = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(urlOf(endpoint, path), {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...apiKey && { authorization: `Bearer ${apiKey}` } },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([host.signal, deadline]),
      ...fetchSettings(endpoint.baseUrl, endpoint.ours)(),
    });
    const text = await bodyText(response, BODY_LIMIT);
    if (text === undefined) {
      throw unreachableError(`the model at ${addressOf(endpoint)} sent more than the limit of ${BODY_LIMIT / MIB} MiB`);
    }
    return { status: response.status, headers: response.headers, text, json: readableJson(text) };
  } catch (error) {
    host.signal.throwIfAborted();
    if (error instanceof OcarinaError) throw error;
    endpoint.assertRunning?.();
    if (deadline.aborted) {
      throw unreachableError(`the model at ${addressOf(endpoint)} did not answer in ${formatDuration(timeoutMs)}`, {
        hint: "raise --timeout, or bound its replies with --max-tokens",
        code: "timeout",
      });
    }
    const { why, hint } = networkFault(error);
    throw unreachableError(`cannot reach the model at ${addressOf(endpoint)}: ${why}`, { code: "connection", hint });
  }
}

/** Whether an error from {@link send} says that the connection was refused or lost. */
export function isConnectionError(error: unknown): error is OcarinaError {
  return error instanceof OcarinaError && error.failures[0].code === "connection";
}

/** What an error response says: its message where it has one, else its body. */
export function complaintOf({ json, text }: Answered): string {
  const body = Array.isArray(json) ? json[0] : json;
  const error = isObject(body) ? body.error ?? body : undefined;
  const message = isObject(error) ? error.message : error;
  return typeof message === "string" ? message : text;
}

/** The wait that a `Retry-After` header asks for, in seconds or as a date. */
export function retryAfterMs(header: string | null, now: number): number | undefined {
  if (!header) return undefined;
  const wait = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/**
 * Sends a request again after 429, 5xx or a lost connection, and gives the last response. `isFinal` picks out errors
 * that another try would only repeat.
 */
export async function sendWithRetries(
  endpoint: Endpoint,
  path: string,
  body: JsonObject,
  isFinal: (answered: Answered) => boolean,
): Promise<Answered> {
  const { clock, signal } = endpoint.host;
  for (let attempt = 1;; attempt++) {
    const answered = await send(endpoint, path, body).catch((error) => {
      if (attempt === ATTEMPTS || !isConnectionError(error)) throw error;
    });
    if (answered) {
      const passing = answered.status === 429 || answered.status >= 500;
      if (!passing || attempt === ATTEMPTS || isFinal(answered)) return answered;
    }
    const wait = retryAfterMs(answered?.headers.get("retry-after") ?? null, clock.now()) ?? 250 * 2 ** attempt;
    if (answered && wait > LONGEST_WAIT_MS) {
      throw unreachableError(
        `the model's endpoint answered ${answered.status}, and asks to wait ${formatDuration(wait)}`,
        {
          notes: [{ label: "it said", text: complaintOf(answered) }],
          hint: `the longest wait is ${formatDuration(LONGEST_WAIT_MS)}; run again later`,
        },
      );
    }
    const what = answered ? `answered ${answered.status}` : "dropped the connection";
    endpoint.host.warn(`the model's endpoint ${what}; trying again in ${formatDuration(wait)}`);
    await clock.sleep(wait, signal);
  }
}
