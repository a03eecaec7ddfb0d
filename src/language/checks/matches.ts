/** `matches` and `not_matches`. */
import { loadRegex, type Regex } from "../../base/regex.ts";
import type { Compiler } from "../compile/compiler.ts";
import { constantOf, type Template, type Variables } from "../expr/template.ts";
import { nonEmpty } from "../field.ts";
import type { Node } from "../yaml/nodes.ts";
import { checkFailure, type CheckType, expandSearchText, searchDetails } from "./check_type.ts";

function compile(node: Node, compiler: Compiler): Template {
  const template = compiler.template(node, "strict");
  // A bad pattern without templates is found before any server starts.
  if (constantOf(template) !== undefined) compiler.pattern(node);
  return template;
}

async function expandPattern(template: Template, variables: Variables): Promise<Regex> {
  const compileRegex = await loadRegex();
  return compileRegex(expandSearchText(template, variables));
}

export const matches: CheckType<Template> = {
  field: nonEmpty("text", "This RE2 pattern is found in the output."),
  subject: "output",
  compile,
  wantedText: (template) => template,
  async run(template, { output, variables }) {
    const regex = await expandPattern(template, variables);
    if (regex.test(output.text)) return [];
    return [checkFailure(`expected the output to match ${regex.source}`, searchDetails(regex.source, output.text))];
  },
};

export const notMatches: CheckType<Template> = {
  field: nonEmpty("text", "This RE2 pattern is not found in the output."),
  subject: "output",
  compile,
  async run(template, { output, variables }) {
    const regex = await expandPattern(template, variables);
    if (!regex.test(output.text)) return [];
    return [checkFailure(`expected the output not to match ${regex.source}`, { actual: output.text })];
  },
};
