/** What is kept of a step's result until the reports are written. */
import type { Json } from "../../base/json.ts";
import type { StepResult } from "../../engine/run.ts";
import type { CaseResult } from "../../results/result.ts";
import type { Redactor } from "../../secrets/redactor.ts";

const MAX_DETAIL_LENGTH = 20_000;

/** The text that follows the name of each step in a row. */
export function rowSuffix(
  row: ReadonlyMap<string, string>,
  index: number,
  count: number,
  sortedColumns: string[],
): string {
  let cells = "";
  for (const name of sortedColumns) if (row.has(name)) cells += `${cells && ","}${name}=${row.get(name)}`;
  return ` (row ${index + 1}/${count} ${cells})`;
}

/** A result without its output, its reply and the engine's own fields, so that a long run stays small. */
export function caseOf(result: StepResult): CaseResult {
  const { name, status, failures, startedAt, durationMs, server, protocol, method, tool, file, line } = result;
  const { row, path, items, recovered, message, resource, spanId } = result;
  const kept = { name, status, failures, startedAt, durationMs, server, protocol, method, tool, file, line, row };
  // Most steps have none of these, and even an undefined field takes memory.
  const hasMore = (path ?? items ?? recovered ?? message ?? resource ?? spanId) !== undefined;
  return hasMore ? { ...kept, path, items, recovered, message, resource, spanId } : kept;
}

/** As {@link caseOf}, but the beginning of the output and of each message is kept as text. */
export function caseWithDetails(result: StepResult, redactor: Redactor): CaseResult {
  // A slice would keep the whole of a long text in memory, and its copy does not.
  const shorten = (text: string): string =>
    structuredClone(redactor.shorten(text, { maxLength: MAX_DETAIL_LENGTH, forExport: true }));
  const { params, reply } = result.exchange ?? {};
  const messages: Record<string, Json | undefined> = {
    request: result.exchange && { method: result.method, params },
    reply: reply?.result ?? (reply?.error && { error: reply.error }),
    task: reply?.task,
    notifications: reply?.notifications.length ? reply.notifications : undefined,
    questions: reply?.requests.length ? reply.requests : undefined,
  };
  const details = Object.entries(messages).filter(([, value]) => value !== undefined)
    .map(([label, value]) => ({ label, text: shorten(JSON.stringify(value, null, 2)) }));
  return { ...caseOf(result), output: result.output && shorten(result.output), details };
}
