/** The checks on a reply as a whole: errors, time, the output schema and secrets. */
import { formatDuration } from "../base/duration.ts";
import { createFailure, EXIT, type Failure, type FailureDetails, failuresOf } from "../base/errors.ts";
import type { Json, JsonObject } from "../base/json.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { Span } from "../base/source.ts";
import { isMockMiss } from "../mcp/protocol/messages.ts";
import { schemaViolations } from "../schema/validate.ts";
import type { Reply, RpcError } from "../mcp/protocol/types.ts";
import type { Expect } from "../language/plan.ts";
import { needle, stringsIn } from "./checks.ts";
import { contentBlocks, joined } from "./output.ts";
import type { Scope } from "./scope.ts";
import type { Answer } from "./targets.ts";

const red = (message: string, details: FailureDetails): Failure =>
  createFailure(EXIT.failed, message, { code: "check_failed", ...details });

function rpcFailure({ code, message, data }: RpcError, span: Span, hint?: string): Failure {
  const notes = data === undefined ? undefined : [{ label: "data", text: JSON.stringify(data) }];
  return red(`the server answered with error ${code}: ${message}`, {
    span,
    notes,
    hint,
    code: "rpc_error",
    rpcCode: code,
  });
}

/** The error in an answer that the step does not expect. `span` is the step's. */
export function unexpectedError(
  { reply, output, isError, blocks, blame }: Answer,
  outcome: Expect["outcome"],
  span: Span,
): Failure | undefined {
  if (reply.error) {
    if (outcome?.error && !isMockMiss(reply.error)) return undefined;
    const hint = outcome?.isError ? "this is a JSON-RPC error, not isError: expect it with error: true" : undefined;
    return rpcFailure(reply.error, outcome?.span ?? span, hint);
  }
  if (!isError || outcome?.isError) return undefined;
  if (blame) return red(blame.message, { span, notes: blame.notes, code: "tool_error" });
  const text = blocks ? output : joined(contentBlocks(reply.result!)) || output;
  const hint = outcome?.error ? "this is isError, not a JSON-RPC error: expect it with is_error: true" : undefined;
  return red(`the tool returned an error${text && `: ${text}`}`, {
    span: outcome?.span ?? span,
    hint,
    code: "tool_error",
  });
}

/** Whether the error that the step expects came, and is the right one. */
export function expectedError(
  { reply, output, isError }: Answer,
  outcome: NonNullable<Expect["outcome"]>,
  scope: Scope,
): Failure[] {
  const { span, error: wanted } = outcome;
  if (outcome.isError && !isError) return [red("expected isError, but the call succeeded", { span, actual: output })];
  if (!wanted) return [];
  if (!reply.error) return [red("expected a JSON-RPC error, but the call succeeded", { span, actual: output })];
  const { code, message } = reply.error;
  const lacking = wanted.contains.map((text) => needle(text, scope)).filter((text) => !message.includes(text));
  return [
    ...(wanted.codes.length === 0 || wanted.codes.includes(code) ? [] : [
      red("the error has another code", {
        span,
        expected: wanted.codes.join(" or "),
        actual: `${code} (${message})`,
      }),
    ]),
    ...lacking.map((text) => red(`expected the error to contain "${text}"`, { span, actual: message })),
  ];
}

/** `max_duration`. */
export function tooSlow(durationMs: number, { ms, span }: NonNullable<Expect["maxDuration"]>): Failure[] {
  if (durationMs <= ms) return [];
  return [
    red("the call took too long", {
      span,
      expected: `at most ${formatDuration(ms)}`,
      actual: formatDuration(durationMs),
    }),
  ];
}

/** `output_schema`, for a tool that declares one. */
export async function schemaFailures(schema: Json, result: JsonObject, span: Span): Promise<Failure[]> {
  const hint = "output_schema: false under expect turns this check off";
  const structured = result.structuredContent;
  if (structured === undefined) {
    return [red("the tool declares an outputSchema, and returned no structuredContent", { span, hint })];
  }
  try {
    const violations = await schemaViolations(schema, structured);
    if (violations.length === 0) return [];
    const notes = violations.slice(0, 20).map((text) => ({ label: "violation", text }));
    return [
      red(`the structuredContent does not fit the tool's outputSchema: ${violations[0]}`, {
        span,
        hint,
        notes: notes.slice(1),
        actual: JSON.stringify(structured),
      }),
    ];
  } catch (error) {
    return failuresOf(error, span).map((each) => ({ ...each, hint }));
  }
}

/** `no_secrets`. It names what leaked and where, never the value. */
export function leakFailures(reply: Reply, redactor: Redactor, span: Span): Failure[] {
  const places: [string, Json | undefined][] = [
    ["the reply", reply.result ?? reply.error],
    ["a notification", reply.notifications],
    ["a question from the server", reply.requests],
    ["the server's stderr", reply.stderr],
  ];
  return places.flatMap(([place, value]) => {
    const texts = [JSON.stringify(value ?? null), ...stringsIn(value, true)];
    const found = new Set(texts.flatMap((text) => redactor.leaks(text).map(({ what }) => what)));
    const actual = redactor.mask(typeof value === "string" ? value : texts[0], true);
    return [...found].map((what) =>
      red(`a secret leaked: ${place} holds ${what}`, { span, actual, code: "secret_leaked" })
    );
  });
}
