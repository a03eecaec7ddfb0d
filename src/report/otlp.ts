/** Sends a run to an OpenTelemetry collector, as OTLP/HTTP JSON. */
import { unescape } from "node:querystring";
import { messageOf } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { plural } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import type { Env, Host } from "../process/host.ts";
import type { RunResult } from "../results/result.ts";
import { maskRun } from "./masking.ts";
import { attributesOf, spansOf } from "./otlp_spans.ts";

const REQUEST_TIMEOUT_MS = 1800;
const MAX_SPANS_PER_REQUEST = 1000;

function endpointOf({ env, redactor }: Host): URL {
  const text = (env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT || "").trim();
  redactor.addUrlPasswords(text);
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) throw new Error(`"${text}" is not an http or https URL`);
  const url = new URL(text);
  if (!env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) url.pathname = `${url.pathname.replace(/\/+$/, "")}/v1/traces`;
  return url;
}

/** Reads `key=value,key=value`, whose values are percent-encoded. */
function parsePairs(list = ""): Record<string, string> {
  const pairs = list.split(",").map((pair) => /^([^=]+)=(.*)$/s.exec(pair.trim())).filter((match) => match !== null);
  return Object.fromEntries(pairs.map(([, key, value]) => [key.trim(), unescape(value.trim())]));
}

/** The request's headers. Credentials in the URL move to one, since `fetch` refuses them there. */
function headersOf(url: URL, { env, redactor }: Host): Headers {
  const given = { ...parsePairs(env.OTEL_EXPORTER_OTLP_HEADERS), ...parsePairs(env.OTEL_EXPORTER_OTLP_TRACES_HEADERS) };
  if (url.username || url.password) {
    given.authorization = `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString("base64")}`;
    url.username = "";
    url.password = "";
  }
  redactor.addNamed(given);
  const headers = new Headers(given);
  headers.set("content-type", "application/json");
  return headers;
}

function bodyOf(spans: JsonObject[], env: Env): string {
  const given = parsePairs(env.OTEL_RESOURCE_ATTRIBUTES);
  const name = env.OTEL_SERVICE_NAME || given["service.name"] || "ocarina";
  const resource = { attributes: attributesOf({ ...given, "service.name": name }) };
  const scope = { name: "ocarina", version: VERSION };
  return JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ scope, spans }] }] });
}

async function send(url: URL, headers: Headers, body: string): Promise<void> {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  try {
    // A redirect would carry the headers, which hold credentials, to an address that nobody gave us.
    const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "manual" });
    const text = await response.text();
    if (!response.ok) throw new Error(`HTTP ${response.status} ${text}`);
    const rejected = Number(/"rejectedSpans"\s*:\s*"?(\d+)/.exec(text)?.[1] ?? 0);
    if (rejected > 0) throw new Error(`it rejected ${plural(rejected, "span")}: ${text}`);
  } catch (error) {
    throw new Error(`${url.origin}${url.pathname}: ${signal.aborted ? "no answer in time" : messageOf(error)}`);
  }
}

/** Sends a root span for each suite and a span for each case. A failure to send is only a warning. */
export async function exportTraces(run: RunResult, host: Host): Promise<void> {
  const { env, redactor } = host;
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === "true" || env.OTEL_TRACES_EXPORTER === "none") return;
  try {
    const url = endpointOf(host);
    const headers = headersOf(url, host);
    let batch: JsonObject[] = [];
    for (const span of spansOf(maskRun(run, redactor), env.TRACEPARENT)) {
      batch.push(span);
      if (batch.length < MAX_SPANS_PER_REQUEST) continue;
      await send(url, headers, bodyOf(batch, env));
      batch = [];
    }
    if (batch.length > 0) await send(url, headers, bodyOf(batch, env));
  } catch (error) {
    host.warn(`cannot send traces: ${redactor.shorten(messageOf(error), { maxLength: 400, oneLine: true })}`);
  }
}
