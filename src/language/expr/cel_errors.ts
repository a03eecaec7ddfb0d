/** Turns the CEL library's errors into failures that say what to do. */
import { type FailureDetails, messageOf, type OcarinaError, runError, usageError } from "../../base/errors.ts";

const DETAILED = "\0";

/** An error for one of our functions to throw. Only a message survives `&&` and `||`, so the details ride in it. */
export function celFailure(message: string, details: Pick<FailureDetails, "hint" | "actual"> = {}): Error {
  return new Error(DETAILED + JSON.stringify([message, details]));
}

function syntaxHint(source: string): string | undefined {
  const code = source.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, '""');
  if (code.includes("{{")) return "an expression reads a variable by its bare name, without {{ }}";
  if (/\b(?:and|or|not)\b/.test(code)) return "write &&, || and ! for and, or and not";
  if (/[^=!<>]=[^=]|===|!==/.test(code)) return "compare with == and !=";
  return /\\[dswDSWb.]/.test(source) ? 'write a pattern as a raw string: r"\\d+"' : undefined;
}

/** The mistake for an expression that the parser refused. */
export function syntaxMistake(source: string, error: unknown): OcarinaError {
  const reason = error instanceof RangeError ? "it nests too deeply" : messageOf(error).replace(/^<input>:/, "at ");
  return usageError(`bad CEL expression: ${reason}`, { hint: syntaxHint(source) });
}

/** The failure for an evaluation that read `values` and ended in an error with the message `reason`. */
export function evaluationFailure(reason: string, values: ReadonlyMap<string, unknown>): OcarinaError {
  if (reason.startsWith(DETAILED)) return runError(...JSON.parse(reason.slice(1)) as [string, FailureDetails]);
  const message = reason
    .replace(/^field not found: ([^]*)/, 'there is no key "$1"')
    .replace(/^Failed to parse timestamp[^]*/, "timestamp() takes text like 2025-01-31T12:00:00Z, with its zone")
    .replace(/^Failed to parse duration[^]*/, "duration() takes text like 1m30s")
    .replace(
      /^type mismatch: iterable vs (.*)/,
      "all(), exists(), map() and filter() go over a list or a map, not a $1",
    )
    .replace(/^index (\S+) out of bounds.*/, "there is no item $1")
    .replace(/^found no matching overload for '?[_@]?(.+?)_?'? applied to '(.*)'$/, "$1 does not work on $2");
  const holdsJson = [...values].find(([, value]) => typeof value === "string" && /^\s*[[{]/.test(value))?.[0];
  if (holdsJson) {
    return runError(message, { hint: `${holdsJson} is text; json(${holdsJson}) gives the value that it spells` });
  }
  const selectsText = reason.startsWith("field not found") && typeof values.get("output") === "string";
  return runError(message, { hint: selectsText ? "output is plain text here, not JSON" : undefined });
}
