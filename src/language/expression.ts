/** Evaluates CEL over a run's variables, and explains a condition that is false. */
import type { Failure, Note } from "../base/errors.ts";
import { createFailure, EXIT, failuresOf, OcarinaError, runError, warningText } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import type { Span } from "../base/source.ts";
import type { Reply } from "../mcp/protocol/types.ts";
import type { Cel } from "./expr/cel.ts";
import type { Variables } from "./expr/template.ts";
import { outputForCel, variableForCel } from "./v1/text_view.ts";
import type { Value } from "./value.ts";

export type Expression = { cel: Cel; span: Span };

/** What `rule` and `until` see of a call, as `output` and `reply`. */
export type CallOutcome = { output: Value; reply: Reply; durationMs: number };

/** The names that only `rule` and `until` have. */
export const OUTCOME_NAMES = ["output", "reply"];

function readName(name: string, variables: Variables, outcome?: CallOutcome): Json | undefined {
  if (outcome && name === "output") return outputForCel(outcome.output);
  const variable = variables.isPending(name) ? undefined : variables.get(name);
  if (variable) return variableForCel(variable);
  if (!outcome || name !== "reply") return undefined;
  const { result = null, error = null, notifications, requests } = outcome.reply;
  return { result, error, duration_ms: outcome.durationMs, notifications, requests };
}

/** The value of each name in an expression. A pending one is left out, since `a || b` may never need it. */
function bindNames({ cel, span }: Expression, variables: Variables, outcome?: CallOutcome): Map<string, Json> {
  const bindings = new Map<string, Json>();
  function bind(name: string): void {
    const value = readName(name, variables, outcome);
    if (value !== undefined) bindings.set(name, value);
  }
  for (const name of cel.names) {
    const sizeBefore = bindings.size;
    bind(name);
    // A variable may have a dot in its name, and then stands for `a.b`.
    if (!bindings.has(name)) cel.dotted.filter((each) => each.startsWith(`${name}.`)).forEach(bind);
    if (bindings.size === sizeBefore && !variables.isPending(name)) throw variables.undefinedError(name, span);
  }
  // A name such as `list` is a variable where the file has one, and otherwise CEL's type.
  for (const name of cel.optionalNames) {
    if (variables.isPending(name)) throw variables.undefinedError(name, span);
    bind(name);
  }
  return bindings;
}

/** The value of each name in an expression, to show with a failure. */
export function explain(expression: Expression, variables: Variables, outcome?: CallOutcome): Note[] {
  const bindings = bindNames(expression, variables, outcome);
  return [...bindings].map(([label, value]) => ({ label, text: JSON.stringify(value) }));
}

export function evaluate(expression: Expression, variables: Variables, outcome?: CallOutcome): Json {
  const { cel, span } = expression;
  const warn = (message: string): void => variables.warn(warningText(createFailure(EXIT.failed, message, { span })));
  let bindings: Map<string, Json> | undefined;
  try {
    bindings = bindNames(expression, variables, outcome);
    return cel.evaluate((name) => bindings!.get(name), warn);
  } catch (error) {
    const boundNames = [...bindings?.keys() ?? []].map((name) => name.split(".")[0]);
    const pending = bindings && cel.names.find((name) => !boundNames.includes(name));
    if (pending) throw variables.undefinedError(pending, span);
    const notesOf = ({ notes }: Failure) => notes ?? (bindings && explain(expression, variables, outcome));
    throw new OcarinaError(failuresOf(error, span).map((each) => ({ ...each, notes: notesOf(each) })));
  }
}

export function evaluateCondition(expression: Expression, variables: Variables, outcome?: CallOutcome): boolean {
  const value = evaluate(expression, variables, outcome);
  if (typeof value === "boolean") return value;
  throw runError("this condition is not a boolean", {
    span: expression.span,
    code: "not_a_boolean",
    expected: "true or false",
    actual: JSON.stringify(value),
    hint: typeof value === "string" ? 'a variable is a string: compare it, as in name == "true"' : undefined,
  });
}

/** Whether an expression may look at a call's notifications, so that the server has to be asked for them. */
export const readsNotifications = ({ cel }: Expression): boolean => cel.mayRead("reply", "notifications");
