/** HTTP requests to an OpenAI-compatible endpoint, with bounded retries. */
import { formatDuration } from "../../base/duration.ts";
import { OcarinaError, unreachableError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { bodyText } from "../../mcp/transport/http/body.ts";
import { fetchSettings } from "../../mcp/transport/http/fetch_settings.ts";
import { networkFault } from "../../mcp/transport/http/network_error.ts";
import type { Host } from "../../process/host.ts";
import { parseUntrustedJson } from "./parse_json.ts";

export interface ModelEndpoint {
  /** Such as `http://127.0.0.1:8080/v1`. */
  baseUrl: URL;
  apiKey?: string;
  /** The timeout of one request. */
  timeoutMs: number;
  host: Host;
  startedByUs: boolean;
  /** Throws if the runtime that we started has exited. */
  assertRunning?(): void;
}

export interface ApiResponse {
  status: number;
  headers: Headers;
  text: string;
  json: Json | undefined;
}

const MAX_ATTEMPTS = 5;
const MAX_BODY_BYTES = 32 * MIB;
const MAX_RETRY_WAIT_MS = 120_000;

/** The address for messages and reports. It omits the query, which may contain a key. */
export function addressOf({ baseUrl }: ModelEndpoint): string {
  return baseUrl.origin + baseUrl.pathname;
}

/** Sends a GET, or a POST if there is a body. Redirects are not followed, because they could leak the key. */
export async function send(endpoint: ModelEndpoint, path: string, body?: JsonObject): Promise<ApiResponse> {
  const { host, baseUrl, apiKey, timeoutMs } = endpoint;
  const address = addressOf(endpoint);
  const url = new URL(path + baseUrl.search, address.replace(/\/*$/, "/"));
  const deadline = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...apiKey && { authorization: `Bearer ${apiKey}` } },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([host.signal, deadline]),
      ...fetchSettings(baseUrl, endpoint.startedByUs)(),
    });
    const text = await bodyText(response, MAX_BODY_BYTES);
    if (text === undefined) {
      throw unreachableError(`the model at ${address} sent more than the limit of ${MAX_BODY_BYTES / MIB} MiB`);
    }
    return { status: response.status, headers: response.headers, text, json: parseUntrustedJson(text) };
  } catch (error) {
    host.signal.throwIfAborted();
    if (error instanceof OcarinaError) throw error;
    endpoint.assertRunning?.();
    if (deadline.aborted) {
      throw unreachableError(`the model at ${address} did not answer in ${formatDuration(timeoutMs)}`, {
        hint: "raise --timeout, or limit its replies with --max-tokens",
        code: "timeout",
      });
    }
    const { why, hint } = networkFault(error);
    throw unreachableError(`cannot reach the model at ${address}: ${why}`, { code: "connection", hint });
  }
}

/** Whether {@link send} threw because the connection was refused or lost. */
export function isConnectionError(error: unknown): boolean {
  return error instanceof OcarinaError && error.failures[0].code === "connection";
}

/** The message in an error response, or else its whole body. */
export function errorMessageOf({ json, text }: ApiResponse): string {
  const body = Array.isArray(json) ? json[0] : json;
  const error = isObject(body) ? body.error ?? body : undefined;
  const message = isObject(error) ? error.message : error;
  return typeof message === "string" ? message : text;
}

/** Reads a `Retry-After` header, which gives either seconds or a date. */
export function retryAfterMs(header: string | null | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const waitMs = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

type ResponseTest = (response: ApiResponse) => boolean;

/** Retries after a 429, a 5xx or a lost connection, unless `isFinal` says that the error would only repeat. */
export async function postChat(endpoint: ModelEndpoint, body: JsonObject, isFinal: ResponseTest): Promise<ApiResponse> {
  const { clock, signal } = endpoint.host;
  for (let attempt = 1; attempt < MAX_ATTEMPTS; attempt++) {
    const response = await send(endpoint, "chat/completions", body).catch((error) => {
      if (!isConnectionError(error)) throw error;
    });
    if (response && ((response.status !== 429 && response.status < 500) || isFinal(response))) return response;
    const waitMs = retryAfterMs(response?.headers.get("retry-after"), clock.now()) ?? 250 * 2 ** attempt;
    const problem = `the model's endpoint ${response ? `answered ${response.status}` : "dropped the connection"}`;
    if (response && waitMs > MAX_RETRY_WAIT_MS) {
      throw unreachableError(`${problem}, and asks to wait ${formatDuration(waitMs)}`, {
        notes: [{ label: "it said", text: errorMessageOf(response) }],
        hint: `the longest wait is ${formatDuration(MAX_RETRY_WAIT_MS)}; run again later`,
      });
    }
    endpoint.host.warn(`${problem}; trying again in ${formatDuration(waitMs)}`);
    await clock.sleep(waitMs, signal);
  }
  return send(endpoint, "chat/completions", body);
}
