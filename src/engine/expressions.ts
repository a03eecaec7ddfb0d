/** Evaluates CEL over a run's variables, and explains a condition that is false. */
import { failuresOf, type Note, OcarinaError, runError } from "../base/errors.ts";
import { type Json, tryParseJson } from "../base/json.ts";
import type { Reply } from "../mcp/protocol/types.ts";
import type { Expression } from "../language/plan.ts";
import type { Scope } from "./scope.ts";

/** The cause of a condition that is neither true nor false. Nothing recovers that. */
export const NOT_BOOLEAN = "not_a_boolean";

/** A call's answer as CEL sees it. */
export interface Seen {
  output: string;
  reply: Reply;
  durationMs: number;
}

function outputValue(text: string): Json {
  return /^\s*[[{]/.test(text) ? tryParseJson(text) ?? text : text;
}

function replyValue({ reply, durationMs }: Seen): Json {
  const { result = null, error = null, notifications, requests } = reply;
  return { result, error, duration_ms: durationMs, notifications, requests };
}

function valuesOf({ cel, span }: Expression, scope: Scope, seen?: Seen): Map<string, Json> {
  const values = new Map<string, Json>();
  for (const name of cel.names) {
    const value = seen && name === "output"
      ? outputValue(seen.output)
      : scope.get(name) ?? (seen && name === "reply" ? replyValue(seen) : undefined);
    const found = value !== undefined ? [[name, value] as const] : cel.dotted.flatMap((dotted) => {
      const text = dotted.startsWith(`${name}.`) ? scope.get(dotted) : undefined;
      return text === undefined ? [] : [[dotted, text] as const];
    });
    for (const [key, each] of found) values.set(key, each);
    if (found.length === 0 && !scope.plan.writes.has(name)) throw scope.undefinedError(name, span);
  }
  return values;
}

function notesOf(values: ReadonlyMap<string, Json>): Note[] {
  return [...values].map(([label, value]) => ({ label, text: JSON.stringify(value) }));
}

/** The value of each name in an expression, for a failure. */
export function explain(expression: Expression, scope: Scope, seen?: Seen): Note[] {
  return notesOf(valuesOf(expression, scope, seen));
}

/** An expression's value. */
export function evaluate(expression: Expression, scope: Scope, seen?: Seen): Json {
  const { cel, span } = expression;
  let values: Map<string, Json> | undefined;
  try {
    values = valuesOf(expression, scope, seen);
    return cel.evaluate((name) => values!.get(name));
  } catch (error) {
    const unset = values && cel.names.find((name) => ![...values!.keys()].some((key) => key.split(".")[0] === name));
    if (unset) throw scope.undefinedError(unset, span);
    throw new OcarinaError(
      failuresOf(error, span).map((each) => ({ ...each, notes: each.notes ?? (values && notesOf(values)) })),
    );
  }
}

/** Whether a condition is true. */
export function evaluateCondition(expression: Expression, scope: Scope, seen?: Seen): boolean {
  const value = evaluate(expression, scope, seen);
  if (typeof value === "boolean") return value;
  throw runError("this condition is not a boolean", {
    span: expression.span,
    code: NOT_BOOLEAN,
    expected: "true or false",
    actual: JSON.stringify(value),
    hint: typeof value === "string" ? 'a variable is a string: compare it, as in name == "true"' : undefined,
  });
}
