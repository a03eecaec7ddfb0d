/** Sends a run to an OpenTelemetry collector, as OTLP/HTTP JSON with OpenTelemetry's conventions for MCP. */
import { unescape } from "node:querystring";
import { messageOf } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { randomId } from "../base/random_id.ts";
import { plural, truncate } from "../base/text.ts";
import { parseTraceparent } from "../base/traceparent.ts";
import { VERSION } from "../base/version.ts";
import type { Env, Host } from "../process/host.ts";
import { type CaseResult, type RunResult, type SuiteResult, verdictOf } from "../results/result.ts";
import { maskRun } from "./masking.ts";
import { messageOfCase } from "./outcome.ts";

const REQUEST_TIMEOUT_MS = 1800;
const MAX_SPANS_PER_REQUEST = 1000;
const MAX_TEXT_LENGTH = 2000;
const KIND = { internal: 1, client: 3 } as const;
const STATUS_CODES = { skipped: 0, ok: 1, failed: 2 } as const;

type AttributeValues = Record<string, string | number | undefined>;

const cut = (text: string): string => truncate(text, MAX_TEXT_LENGTH).toWellFormed();

function attributesOf(values: AttributeValues): JsonObject[] {
  return Object.entries(values).flatMap(([key, value]): JsonObject[] => {
    if (value === undefined) return [];
    return [{ key, value: typeof value === "string" ? { stringValue: cut(value) } : { intValue: String(value) } }];
  });
}

function times({ startedAt, durationMs }: CaseResult | SuiteResult): JsonObject {
  const nanoseconds = (ms: number): string => `${Math.round(ms * 1000)}000`;
  return { startTimeUnixNano: nanoseconds(startedAt), endTimeUnixNano: nanoseconds(startedAt + durationMs) };
}

function statusOf(status: CaseResult["status"], failureMessage: string): JsonObject {
  return { code: STATUS_CODES[status], message: status === "failed" ? cut(failureMessage) : undefined };
}

function caseValues(result: CaseResult): AttributeValues {
  return {
    "ocarina.status": result.status,
    "ocarina.recovered": result.recovered,
    "mcp.server": result.server,
    "mcp.tool": result.tool,
    "mcp.method.name": result.method,
    "mcp.protocol.version": result.protocol,
    "mcp.resource.uri": result.resource,
    "gen_ai.tool.name": result.tool,
    "gen_ai.operation.name": result.tool && "execute_tool",
    "error.type": result.status === "failed" ? result.failures[0]?.cause ?? "_OTHER" : undefined,
    "code.file.path": result.file,
    "code.line.number": result.line,
  };
}

/** Each suite's root span, under the span that `traceparent` names, and then its cases' spans. */
function* spansOf(run: RunResult, traceparent: string | undefined): Generator<JsonObject> {
  const { traceId: parentTrace, spanId: parentSpan } = parseTraceparent(traceparent);
  for (const suite of run.suites) {
    const traceId = suite.traceId ?? parentTrace ?? randomId(16);
    const rootId = randomId(8);
    const { exit: _, ...counts } = verdictOf([suite]);
    const status = counts.failed > 0 ? "failed" : "ok";
    const values = Object.entries({ status, ...counts }).map(([name, value]) => [`ocarina.${name}`, value]);
    yield {
      traceId,
      spanId: rootId,
      parentSpanId: traceId === parentTrace ? parentSpan : undefined,
      name: cut(`run ${suite.name}`),
      kind: KIND.internal,
      ...times(suite),
      attributes: attributesOf(Object.fromEntries(values)),
      status: statusOf(status, `${counts.failed} of ${counts.total} failed`),
    };
    for (const result of suite.cases) {
      yield {
        traceId,
        spanId: result.spanId ?? randomId(8),
        parentSpanId: rootId,
        name: cut(result.name),
        kind: result.method ? KIND.client : KIND.internal,
        ...times(result),
        attributes: attributesOf(caseValues(result)),
        status: statusOf(result.status, messageOfCase(result) ?? "failed"),
      };
    }
  }
}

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
    // A redirect would carry the headers, which contain credentials, to an address that nobody gave us.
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
