/** HTTP requests to an OpenAI-compatible endpoint, with bounded retries. */
import { formatDuration } from "../../base/duration.ts";
import { OcarinaError, unreachableError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { bodyText } from "../../mcp/transport/http/body.ts";
import { fetchSettings } from "../../mcp/transport/http/fetch_settings.ts";
import { classifyNetworkError } from "../../mcp/transport/http/network_error.ts";
import type { Host } from "../../process/host.ts";
import { parseUntrustedJson } from "./parse_json.ts";

export interface ModelEndpoint {
  /** Such as `http://127.0.0.1:8080/v1`. */
  baseUrl: URL;
  apiKey?: string;
  /** The timeout of one chat request. */
  timeoutMs: number;
  host: Host;
  /** The command line of the runtime, if it is one that we start. */
  runtime?: string[];
  /** Set when that runtime has exited. */
  exitError?: OcarinaError;
}

type ApiRequest = { path: string; body?: JsonObject; timeoutMs: number };

export type ApiResponse = { status: number; headers: Headers; text: string; json: Json | undefined };

const MAX_ATTEMPTS = 5;
const MAX_BODY_MIB = 32;
const MAX_RETRY_WAIT_MS = 120_000;

/** The address for messages and reports. It omits the query, which may contain a key. */
export const addressOf = ({ baseUrl }: ModelEndpoint): string => baseUrl.origin + baseUrl.pathname;

/** Sends a GET, or a POST if there is a body. Redirects are not followed, because they could leak the key. */
export async function send(endpoint: ModelEndpoint, { path, body, timeoutMs }: ApiRequest): Promise<ApiResponse> {
  const { host, baseUrl, apiKey } = endpoint;
  const subject = `the model at ${addressOf(endpoint)}`;
  const url = new URL(path + baseUrl.search, addressOf(endpoint).replace(/\/*$/, "/"));
  const deadline = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...apiKey && { authorization: `Bearer ${apiKey}` } },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([host.signal, deadline]),
      ...fetchSettings(baseUrl, endpoint.runtime !== undefined)(),
    });
    const text = await bodyText(response, MAX_BODY_MIB * MIB);
    if (text === undefined) throw unreachableError(`${subject} sent more than the limit of ${MAX_BODY_MIB} MiB`);
    return { status: response.status, headers: response.headers, text, json: parseUntrustedJson(text) };
  } catch (error) {
    host.signal.throwIfAborted();
    if (error instanceof OcarinaError) throw error;
    if (endpoint.exitError) throw endpoint.exitError;
    if (deadline.aborted) {
      const hint = "raise --timeout, or limit its replies with --max-tokens";
      throw unreachableError(`${subject} did not answer in ${formatDuration(timeoutMs)}`, { code: "timeout", hint });
    }
    const { reason, hint } = classifyNetworkError(error);
    throw unreachableError(`cannot reach ${subject}: ${reason}`, { code: "connection", hint });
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

const TOO_LONG = /context[_ ](size|length|window)|prompt is too long|too many (input )?tokens|input token count/i;
/** llama.cpp and Groq parse the model's calls themselves, and answer with an error if they cannot. */
export const UNPARSED_CALL = /failed to parse (input|tool call)|tool_use_failed/i;

export function isModelFault({ status, text }: ApiResponse): boolean {
  if (status === 400 || status === 422) return TOO_LONG.test(text) || UNPARSED_CALL.test(text);
  // A 500 that only mentions the context, such as a failure to allocate it, is the runtime's fault.
  if (status === 500) return (TOO_LONG.test(text) && /exceed/i.test(text)) || UNPARSED_CALL.test(text);
  return status === 413;
}

/** Retries after a 429, a 5xx or a lost connection, but not after a fault of the model, which would only repeat. */
export async function postChat(endpoint: ModelEndpoint, body: JsonObject): Promise<ApiResponse> {
  const { clock, signal } = endpoint.host;
  const request = { path: "chat/completions", body, timeoutMs: endpoint.timeoutMs };
  for (let attempt = 1; attempt < MAX_ATTEMPTS; attempt++) {
    const response = await send(endpoint, request).catch((error) => {
      if (!isConnectionError(error)) throw error;
    });
    if (response && ((response.status !== 429 && response.status < 500) || isModelFault(response))) return response;
    const waitMs = retryAfterMs(response?.headers.get("retry-after"), clock.now()) ?? 250 * 2 ** attempt;
    const problem = `the model's endpoint ${response ? `answered ${response.status}` : "dropped the connection"}`;
    if (response && waitMs > MAX_RETRY_WAIT_MS) {
      const notes = [{ label: "it said", text: errorMessageOf(response) }];
      const hint = `the longest wait is ${formatDuration(MAX_RETRY_WAIT_MS)}; run again later`;
      throw unreachableError(`${problem}, and asks to wait ${formatDuration(waitMs)}`, { notes, hint });
    }
    endpoint.host.warn(`${problem}; trying again in ${formatDuration(waitMs)}`);
    await clock.sleep(waitMs, signal);
  }
  return send(endpoint, request);
}
