/** A run as OTLP spans, with OpenTelemetry's conventions for MCP. */
import { causeOf } from "../base/failure_codes.ts";
import { randomId } from "../base/random_id.ts";
import { truncate } from "../base/text.ts";
import { parentOf } from "../base/traceparent.ts";
import { type CaseResult, type RunResult, type SuiteResult, verdictOf } from "../results/result.ts";
import type { Mask } from "./lines.ts";
import { messageOfCase } from "./outcome.ts";

const TEXT_LENGTH = 2000;
const KIND = { internal: 1, client: 3 } as const;
const STATUS = { unset: 0, ok: 1, error: 2 } as const;

type Values = Record<string, string | number | undefined>;
type Attribute = { key: string; value: { stringValue: string } | { intValue: string } };

/** A span as OTLP's JSON spells it. */
export interface OtlpSpan {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  kind: number;
  startTimeUnixNano: string;
  endTimeUnixNano: string;
  attributes: Attribute[];
  status: { code: number; message?: string };
}

/** Texts and whole numbers as OTLP attributes. */
export function attributesOf(values: Values, mask: Mask = (text) => text): Attribute[] {
  return Object.entries(values).flatMap(([key, value]): Attribute[] => {
    if (value === undefined) return [];
    return [{ key, value: typeof value === "string" ? { stringValue: mask(value) } : { intValue: String(value) } }];
  });
}

function times({ startedAt, durationMs }: CaseResult | SuiteResult): Record<`${"start" | "end"}TimeUnixNano`, string> {
  const nanoseconds = (ms: number): string => `${Math.round(ms * 1000)}000`;
  return { startTimeUnixNano: nanoseconds(startedAt), endTimeUnixNano: nanoseconds(startedAt + durationMs) };
}

function caseValues(result: CaseResult): Values {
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
    "error.type": result.status === "failed" ? result.failures.map(causeOf)[0] ?? "_OTHER" : undefined,
    "code.file.path": result.file,
    "code.line.number": result.line,
  };
}

/** Each suite's root span, under the span that `traceparent` names, and then its cases' spans. */
export function* spansOf(run: RunResult, traceparent: string | undefined, redact: Mask): Generator<OtlpSpan> {
  const mask = (text: string): string => truncate(redact(text), TEXT_LENGTH).toWellFormed();
  const { traceId: parentTrace, spanId: parentSpan } = parentOf(traceparent);
  for (const suite of run.suites) {
    const traceId = suite.traceId ?? parentTrace ?? randomId(16), rootId = randomId(8);
    const { total, passed, failed, skipped } = verdictOf([suite]);
    yield {
      traceId,
      spanId: rootId,
      parentSpanId: traceId === parentTrace ? parentSpan : undefined,
      name: mask(`run ${suite.name}`),
      kind: KIND.internal,
      ...times(suite),
      attributes: attributesOf({
        "ocarina.status": failed > 0 ? "failed" : "ok",
        "ocarina.total": total,
        "ocarina.passed": passed,
        "ocarina.failed": failed,
        "ocarina.skipped": skipped,
      }),
      status: failed > 0 ? { code: STATUS.error, message: `${failed} of ${total} failed` } : { code: STATUS.ok },
    };
    for (const result of suite.cases) {
      yield {
        traceId,
        spanId: result.spanId ?? randomId(8),
        parentSpanId: rootId,
        name: mask(result.name),
        kind: result.method ? KIND.client : KIND.internal,
        ...times(result),
        attributes: attributesOf(caseValues(result), mask),
        status: result.status === "failed"
          ? { code: STATUS.error, message: mask(messageOfCase(result) ?? "failed") }
          : { code: result.status === "ok" ? STATUS.ok : STATUS.unset },
      };
    }
  }
}
