/** What is kept of a step's result until the reports are written. */
import type { Note } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import type { CaseResult } from "../../results/result.ts";
import type { StepResult } from "../../engine/run.ts";

const MAX_DETAIL_LENGTH = 20_000;

/** A row as it ends the names of its steps. */
export function rowSuffix(row: ReadonlyMap<string, string>, index: number, count: number): string {
  const cells = [...row.keys()].sort().map((name) => `${name}=${row.get(name)}`);
  return ` (row ${index + 1}/${count} ${cells.join(",")})`;
}

function detailsOf({ method, exchange }: StepResult, shorten: (text: string) => string): Note[] {
  const { params, reply } = exchange ?? {};
  const parts: [string, Json | undefined][] = [
    ["request", exchange && { method, params }],
    ["reply", reply?.result ?? (reply?.error && { error: reply.error })],
    ["notifications", reply?.notifications.length ? reply.notifications : undefined],
    ["questions", reply?.requests.length ? reply.requests : undefined],
  ];
  return parts.flatMap(([label, value]) =>
    value === undefined ? [] : { label, text: shorten(JSON.stringify(value, null, 2)) }
  );
}

/** A result without its replies, so that a long run stays small. With `details`, the start of each is kept as text. */
export function caseOf(result: StepResult, details: boolean, redactor: Redactor): CaseResult {
  const { name, path, row, status, recovered, failures, message, startedAt, durationMs } = result;
  const { server, protocol, method, tool, resource, file, line, spanId } = result;
  const kept = {
    name,
    path,
    row,
    status,
    recovered,
    failures,
    message,
    startedAt,
    durationMs,
    server,
    protocol,
    method,
    tool,
    resource,
    file,
    line,
    spanId,
  };
  if (!details) return kept;
  // The copy lets go of the long text that a slice would keep alive.
  const shorten = (text: string): string =>
    structuredClone(redactor.shorten(text, { maxLength: MAX_DETAIL_LENGTH, forExport: true }));
  return { ...kept, output: result.output && shorten(result.output), details: detailsOf(result, shorten) };
}
