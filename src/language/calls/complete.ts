/** `complete`: asks for the values that an argument of a prompt or a resource template can take. */
import { completionOutput } from "../../mcp/protocol/result_text.ts";
import { constantTemplate, expand, type Template } from "../expr/template.ts";
import { expandValue, type ValueTemplate } from "../expr/template_value.ts";
import { type Fields, nonEmpty, optional, required } from "../field.ts";
import { entriesOf, fieldOf, isDamaged, scalarText } from "../yaml/nodes.ts";
import { type CallType, prepareRequest, readJson } from "./call_type.ts";
import { listPrompts, requireListedPrompt } from "./prompt_list.ts";

interface CompleteTarget {
  kind: "complete";
  of: "prompt" | "resource";
  name: Template;
  argument: Template;
  value: Template;
  context?: ValueTemplate;
}

const FIELDS: Fields = {
  prompt: optional("text", "The prompt whose argument to complete."),
  resource: optional("text", "The resource template whose argument to complete."),
  argument: required("text", "The argument's name."),
  value: optional("text", "What was typed so far."),
  context: optional({ map: "text" }, "The other arguments."),
};

export const complete: CallType<CompleteTarget> = {
  field: nonEmpty({ fields: FIELDS }, "Asks for completions."),
  takes: ["unchecked"],
  compile(node, compiler, step) {
    const prompt = fieldOf(node, "prompt");
    const resource = fieldOf(node, "resource");
    if (Boolean(prompt) === Boolean(resource) && !isDamaged(node)) {
      compiler.build.error(step.get("complete")!, "complete takes exactly one of prompt and resource");
    }
    const context = fieldOf(node, "context");
    return {
      kind: "complete",
      of: prompt ? "prompt" : "resource",
      name: compiler.template(prompt ?? resource ?? node),
      argument: compiler.templateAt(node, "argument")!,
      value: compiler.templateAt(node, "value") ?? constantTemplate(""),
      context: context && compiler.value(context, "text"),
    };
  },
  label(node) {
    const entries = [...entriesOf(node).values()].filter(({ name }) => name !== "value");
    return entries.map(({ value }) => scalarText(value)).filter(Boolean).join(" ");
  },
  async prepare(target, callContext) {
    const { connect, variables, checksNames } = callContext;
    const session = await connect();
    const name = expand(target.name, variables);
    const ref = target.of === "prompt" ? { type: "ref/prompt", name } : { type: "ref/resource", uri: name };
    const argument = { name: expand(target.argument, variables), value: expand(target.value, variables) };
    const prompts = checksNames && target.of === "prompt" ? await listPrompts(session, callContext) : undefined;
    if (prompts) requireListedPrompt(prompts, { name, args: [argument.name] }, callContext);
    const context = target.context && { arguments: expandValue(target.context, variables) };
    return prepareRequest(session, "completion/complete", { ref, argument, context }, readJson(completionOutput));
  },
};
