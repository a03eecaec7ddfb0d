/** `contains` and `not_contains`. */
import { isCollection, type Json } from "../../base/json.ts";
import { evaluateTemplate, isWholeTemplate, type Template, type Variables } from "../expr/template.ts";
import { nonEmpty, oneOrMany } from "../field.ts";
import { checkFailure, type CheckType, expandSearchText, searchDetails, stringsIn } from "./check_type.ts";
import { decodeOutput, textsOfReply } from "./decoded.ts";

/** The two texts look the same, so the failure would otherwise show no difference. */
const OTHER_NORMAL_FORM =
  "the output has this text in another Unicode normal form: its accents are encoded differently";

export const contains: CheckType<Template> = {
  field: nonEmpty(oneOrMany("text"), "The output has this text, or each of these."),
  subject: "output",
  takesList: true,
  compile: (node, compiler) => compiler.template(node, "strict"),
  wantedText: (template) => template,
  run(template, input) {
    const { output, variables } = input;
    const text = expandSearchText(template, variables);
    if (output.text.includes(text)) return [];
    const decoded = decodeOutput(input, { keepsInnerQuotes: true });
    if (decoded.includes(text)) return [];
    const hint = decoded.normalize().includes(text.normalize()) ? OTHER_NORMAL_FORM : undefined;
    return [checkFailure(`expected the output to contain "${text}"`, { ...searchDetails(text, output.text), hint })];
  },
};

/** The strings of a result that are data. The protocol's own keys, its block types and `resultType` are not. */
function* dataStringsIn(value: Json | undefined, depth = 0): Generator<string> {
  if (!isCollection(value)) return yield* stringsIn(value);
  for (const [key, item] of Object.entries(value)) {
    if ((key === "type" && depth === 2) || (key === "resultType" && depth === 0)) continue;
    yield* key === "structuredContent" ? stringsIn(item) : dataStringsIn(item, depth + 1);
  }
}

/** A variable with a list of texts stands for each of them, since the list's JSON would hardly ever be found. */
function forbiddenTexts(template: Template, variables: Variables): string[] {
  const whole = expandSearchText(template, variables);
  const list = isWholeTemplate(template) ? evaluateTemplate(template, variables).collection : undefined;
  const items = Array.isArray(list) ? list.filter((item) => typeof item === "string") : [];
  return [whole, ...items.filter((item) => item !== "")];
}

export const notContains: CheckType<Template> = {
  field: nonEmpty(oneOrMany("text"), "The output lacks this text, or each of these."),
  subject: "output",
  takesList: true,
  compile(node, compiler) {
    compiler.build.warnOfLineEnd(node);
    return compiler.template(node, "strict");
  },
  run(template, input) {
    const { output, attempt, variables } = input;
    const forbidden = forbiddenTexts(template, variables);
    const places: Iterable<string>[] = [stringsIn(output.text), textsOfReply(input)];
    if (output === attempt.output) places.push(dataStringsIn(attempt.reply.result ?? attempt.reply.error));
    for (const actual of places.values().flatMap((strings) => strings)) {
      const found = forbidden.find((text) => actual.includes(text));
      if (found) return [checkFailure(`expected the output not to contain "${found}"`, { actual })];
    }
    return [];
  },
};
