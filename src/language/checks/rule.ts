/** `rule`: a CEL expression over the output and the reply. */
import type { Failure } from "../../base/errors.ts";
import { constantTemplate, expandForDisplay, type Template, type Variables } from "../expr/template.ts";
import { type CallOutcome, evaluateCondition, explain, type Expression, readsNotifications } from "../expression.ts";
import { nonEmpty, oneOrMany } from "../field.ts";
import { checkFailure, type CheckType } from "./check_type.ts";

type Rule = { condition: Expression; message?: Template };

/** Checks a `rule` or an `assert` step. `noun` names it in the failure, unless it has a message of its own. */
export function checkCondition(noun: string, rule: Rule, variables: Variables, outcome?: CallOutcome): Failure[] {
  const { condition, message } = rule;
  if (evaluateCondition(condition, variables, outcome)) return [];
  const text = message ? expandForDisplay(message, variables) : `the ${noun} is false: ${condition.cel.source.trim()}`;
  return [checkFailure(text, { span: condition.span, notes: explain(condition, variables, outcome) })];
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
  wantedText: ({ condition }) => constantTemplate(condition.cel.source),
  run: (rule, { attempt: { reply, durationMs }, output, variables }) =>
    checkCondition("rule", rule, variables, { output, reply, durationMs }),
};
