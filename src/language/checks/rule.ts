/** `rule`: a CEL expression over the output and the reply. */
import type { Failure } from "../../base/errors.ts";
import { constantTemplate, expandForDisplay, type Template } from "../expr/template.ts";
import {
  type Expression,
  type ExpressionContext,
  readsHeaders,
  readsNotifications,
  requireCondition,
} from "../expression.ts";
import { nonEmpty, oneOrMany } from "../field.ts";
import { checkFailure, type CheckType } from "./check_type.ts";

type Rule = { condition: Expression; message?: Template };

/** Checks a `rule` or an `assert` step. `noun` names it in the failure, unless it has a message of its own. */
export function checkCondition(noun: string, rule: Rule, context: ExpressionContext): Failure[] | Promise<Failure[]> {
  const { condition, message } = rule;
  return requireCondition(condition, context, (notes) => {
    const source = condition.cel.source.trim();
    const text = message ? expandForDisplay(message, context.variables) : `the ${noun} is false: ${source}`;
    return checkFailure(text, { span: condition.span, notes });
  });
}

export const rule: CheckType<Rule> = {
  field: nonEmpty(oneOrMany("text"), "This CEL expression, or each of these, is true."),
  subject: "output",
  takesList: true,
  compile(node, compiler, siblings, span) {
    const message = siblings.get("message")?.value;
    return { condition: compiler.expression(node, span), message: message && compiler.template(message, "loose") };
  },
  needsNotifications: ({ condition }) => readsNotifications(condition),
  needsHeaders: ({ condition }) => readsHeaders(condition),
  wantedText: ({ condition }) => constantTemplate(condition.cel.source),
  run: (rule, { attempt: { reply, durationMs }, output, variables, host, signal, timeoutMs }) =>
    checkCondition("rule", rule, { variables, outcome: { output, reply, durationMs }, host, signal, timeoutMs }),
};
