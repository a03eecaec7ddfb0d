/** `prompt`. */
import { type JsonObject, textOf } from "../../base/json.ts";
import { promptOutput } from "../../mcp/protocol/result_text.ts";
import { promptSchema } from "../../schema/prompt.ts";
import { viewOf } from "../../schema/view.ts";
import { expand } from "../expr/template.ts";
import { expandValue } from "../expr/template_value.ts";
import { nonEmpty } from "../field.ts";
import { findTypo } from "../v1/typos.ts";
import { Value } from "../value.ts";
import { argumentSpans, type CallType, type NamedTarget, prepareRequest } from "./call_type.ts";

/** A prompt's arguments are strings in the protocol, so a list or map is sent as JSON text. */
function asStrings(args: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [name, textOf(value!)]));
}

export const prompt: CallType<NamedTarget<"prompt">> = {
  field: nonEmpty("text", "Gets this prompt."),
  takes: ["args"],
  compile(node, compiler, step) {
    const argsNode = step.get("args")?.value;
    const args = argsNode && compiler.value(argsNode, "text");
    return { kind: "prompt", name: compiler.template(node), args, argSpans: argumentSpans(argsNode) };
  },
  async prepare(target, { connect, variables, expectsError, requestOptions }) {
    const session = await connect();
    const name = expand(target.name, variables);
    const args = target.args && asStrings(expandValue(target.args, variables) as JsonObject);
    const params = { name, arguments: args };
    const prepared = prepareRequest(
      session,
      "prompts/get",
      params,
      (result) => ({ output: Value.fromResult(promptOutput(result)) }),
    );
    if (!expectsError) return prepared;
    const listing = await session.list("prompts", requestOptions).catch(() => undefined);
    if (!listing || listing.error || listing.incomplete) return prepared;
    const prompts = new Map(listing.items.map((item) => [textOf(item.name ?? null), item]));
    const call = { kind: target.kind, name, args: Object.keys(args ?? {}) };
    prepared.typo = findTypo(
      call,
      [...prompts.keys()],
      (listed) => viewOf(promptSchema(prompts.get(listed)!.arguments)),
    );
    if (!prompts.has(name)) prepared.remark = "the server lists no such prompt";
    return prepared;
  },
};
