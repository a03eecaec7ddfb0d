/** `cancel_after`, and the fields that make no sense beside it: a cancelled call has no result to look at. */
import { formatDuration } from "../../base/duration.ts";
import { entriesOf, isOn } from "../yaml/nodes.ts";
import { type Build, durationOf, type Entries } from "./compiler.ts";

const FIELDS_FOR_A_RESULT = ["retry", "result", "paginate"];
const CHECKS_WITHOUT_A_RESULT = ["rule", "message", "no_secrets", "max_duration"];
const HINT = "a cancelled call has no result; let a later step look at what the server did";

/** The step's `cancel_after` in milliseconds, if it has one. */
export function compileCancelAfter(step: Entries, build: Build): number | undefined {
  const entry = step.get("cancel_after");
  if (!entry) return undefined;
  const ms = durationOf(entry.value);
  if (ms === 0) build.error(entry, "cancel_after must be longer than 0", "the call has to reach the server first");
  const timeout = step.get("timeout");
  const timeoutMs = timeout ? durationOf(timeout.value) : 0;
  if (timeoutMs > 0 && timeoutMs <= ms) {
    build.error(entry, `the step times out after ${formatDuration(timeoutMs)}, before it cancels`, "raise timeout");
  }
  const fields = FIELDS_FOR_A_RESULT.flatMap((name) => step.get(name) ?? []);
  const snapshot = step.get("snapshot");
  if (snapshot && (snapshot.value.kind === "map" || isOn(snapshot.value))) fields.push(snapshot);
  const checks = [...entriesOf(step.get("expect")?.value).values()];
  fields.push(...checks.filter(({ name }) => !CHECKS_WITHOUT_A_RESULT.includes(name)));
  for (const field of fields) build.error(field, `a step with cancel_after cannot use ${field.name}`, HINT);
  return ms;
}
