/** `prompt`. */
import { type JsonObject, textOf } from "../../base/json.ts";
import { promptOutput } from "../../mcp/protocol/result_text.ts";
import { promptSchema } from "../../schema/prompt.ts";
import { viewOf } from "../../schema/view.ts";
import { expand } from "../expr/template.ts";
import { expandValue } from "../expr/template_value.ts";
import { nonEmpty } from "../field.ts";
import { findTypo, type Signature } from "../v1/typos.ts";
import { Value } from "../value.ts";
import { type CallType, compileNamed, type NamedTarget, prepareRequest } from "./call_type.ts";

/** A list or map among the arguments is sent as JSON text. */
function asStrings(args: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [name, textOf(value!)]));
}

const readPrompt = (result: JsonObject): { output: Value } => ({ output: Value.fromResult(promptOutput(result)) });

export const prompt: CallType<NamedTarget<"prompt">> = {
  field: nonEmpty("text", "Gets this prompt."),
  takes: ["args"],
  compile: (_node, compiler, step) => compileNamed("prompt", compiler, step),
  async prepare(target, { connect, variables, expectsError, listOptions }) {
    const session = await connect();
    const name = expand(target.name, variables);
    const args = target.args && asStrings(expandValue(target.args, variables) as JsonObject);
    const prepared = prepareRequest(session, "prompts/get", { name, arguments: args }, readPrompt);
    if (!expectsError) return prepared;
    const listing = await session.list("prompts", listOptions).catch(() => undefined);
    if (!listing || listing.error || listing.incomplete) return prepared;
    const prompts = new Map(listing.items.map((item) => [textOf(item.name ?? null), item]));
    const call = { kind: target.kind, name, args: Object.keys(args ?? {}) };
    const signatureOf = (listed: string): Signature => viewOf(promptSchema(prompts.get(listed)!.arguments));
    prepared.typo = findTypo(call, [...prompts.keys()], signatureOf);
    if (!prompts.has(name)) prepared.remark = "the server lists no such prompt";
    return prepared;
  },
};
