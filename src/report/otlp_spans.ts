/** A run as OTLP spans, with OpenTelemetry's conventions for MCP. */
import type { JsonObject } from "../base/json.ts";
import { randomId } from "../base/random_id.ts";
import { truncate } from "../base/text.ts";
import { parentOf } from "../base/traceparent.ts";
import { type CaseResult, type RunResult, type SuiteResult, verdictOf } from "../results/result.ts";
import { messageOfCase } from "./outcome.ts";

const MAX_TEXT_LENGTH = 2000;
const KIND = { internal: 1, client: 3 } as const;
const STATUS_CODES = { skipped: 0, ok: 1, failed: 2 } as const;

type AttributeValues = Record<string, string | number | undefined>;

const cut = (text: string): string => truncate(text, MAX_TEXT_LENGTH).toWellFormed();

export function attributesOf(values: AttributeValues): JsonObject[] {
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
export function* spansOf(run: RunResult, traceparent: string | undefined): Generator<JsonObject> {
  const { traceId: parentTrace, spanId: parentSpan } = parentOf(traceparent);
  for (const suite of run.suites) {
    const traceId = suite.traceId ?? parentTrace ?? randomId(16);
    const rootId = randomId(8);
    const { total, passed, failed, skipped } = verdictOf([suite]);
    const status = failed > 0 ? "failed" : "ok";
    yield {
      traceId,
      spanId: rootId,
      parentSpanId: traceId === parentTrace ? parentSpan : undefined,
      name: cut(`run ${suite.name}`),
      kind: KIND.internal,
      ...times(suite),
      attributes: attributesOf({
        "ocarina.status": status,
        "ocarina.total": total,
        "ocarina.passed": passed,
        "ocarina.failed": failed,
        "ocarina.skipped": skipped,
      }),
      status: statusOf(status, `${failed} of ${total} failed`),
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
