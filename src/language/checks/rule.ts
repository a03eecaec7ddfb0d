/** `rule`: a CEL expression over the output and the reply. */
import { constantTemplate, expandForDisplay, type Template } from "../expr/template.ts";
import { evaluateCondition, explain, type Expression, readsNotifications } from "../expression.ts";
import { nonEmpty, oneOrMany } from "../field.ts";
import { checkFailure, type CheckType } from "./check_type.ts";

export const rule: CheckType<{ condition: Expression; message?: Template }> = {
  field: nonEmpty(oneOrMany("text"), "This CEL expression, or each of these, is true."),
  subject: "output",
  takesList: true,
  compile(node, compiler, siblings, span) {
    const message = siblings.get("message")?.value;
    return { condition: compiler.expression(node, span), message: message && compiler.template(message, "loose") };
  },
  needsNotifications: ({ condition }) => readsNotifications(condition),
  wantedText: ({ condition }) => constantTemplate(condition.cel.source),
  run({ condition, message }, { attempt: { reply, durationMs }, output, variables }) {
    const outcome = { output, reply, durationMs };
    if (evaluateCondition(condition, variables, outcome)) return [];
    const text = message ? expandForDisplay(message, variables) : `the rule is false: ${condition.cel.source.trim()}`;
    return [checkFailure(text, { notes: explain(condition, variables, outcome) })];
  },
};
