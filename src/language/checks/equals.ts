/** `equals`. */
import { isNumber, JSON_NUMBER } from "../../base/json.ts";
import { sameJson, sameNumber } from "../../base/json_compare.ts";
import { constantTemplate, evaluateTemplate, isWholeTemplate, type Template } from "../expr/template.ts";
import type { ValueTemplate } from "../expr/template_value.ts";
import { nonEmpty } from "../field.ts";
import { checkFailure, type CheckType } from "./check_type.ts";
import { compareJson } from "./json.ts";

/** A scalar in the file is compared as text, and a list or map as JSON. */
export const equals: CheckType<Template | ValueTemplate> = {
  field: nonEmpty("any", "The output is this, after trimming. A map or list compares as JSON."),
  subject: "output",
  compile(node, compiler) {
    return node.kind === "scalar" ? compiler.template(node, "strict") : compiler.value(node, "argument", "strict");
  },
  wantedText: (template) => "parts" in template ? template : constantTemplate(""),
  run(template, input) {
    if (!("parts" in template)) return compareJson(template, input, "equal");
    const { output, variables } = input;
    const wanted = evaluateTemplate(template, variables);
    const expected = wanted.text.trim();
    const actual = output.text.trim();
    if (expected === actual) return [];
    if (isNumber(output.json) && JSON_NUMBER.test(expected) && sameNumber(expected, actual)) return [];
    if (isWholeTemplate(template) && wanted.collection && sameJson(wanted.collection, output.parsed)) return [];
    return [checkFailure("the output is not what was expected", { expected, actual })];
  },
};
