/** `tool`. Before it is called, the tool must exist, be allowed, and get its required arguments. */
import { EXIT, failuresOf, messageOf, runError } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { closest } from "../../base/suggest.ts";
import { plural } from "../../base/text.ts";
import * as results from "../../mcp/protocol/result_text.ts";
import type { Session, Tools } from "../../mcp/protocol/types.ts";
import { schemaProblem } from "../../schema/validate.ts";
import { requiredWithoutDefault } from "../../schema/required.ts";
import { type SchemaView, viewOf } from "../../schema/view.ts";
import { expand, type Variables } from "../expr/template.ts";
import { nonEmpty } from "../field.ts";
import { findMistypedArgument, findTypo } from "../v1/typos.ts";
import { Value } from "../value.ts";
import { expandArguments } from "./arguments.ts";
import type { CallContext, CallResponse, CallType, NamedTarget, PreparedCall } from "./call_type.ts";
import { argumentNames, compileNamed, prepareRequest, unsafeError } from "./call_type.ts";
import { unknownArgumentError, unknownArguments, unlistedError } from "./listed_names.ts";

/** The server's tools. If it cannot list them, the call goes ahead without a schema, unless it has to be safe. */
export async function listTools(session: Session, name: string, context: CallContext): Promise<Tools | undefined> {
  const options = context.listOptions;
  try {
    const tools = await session.tools(options);
    // Not every server announces a new tool.
    return tools.has(name) ? tools : await session.tools({ ...options, fresh: true });
  } catch (error) {
    const [{ exit, code }] = failuresOf(error);
    // A server that refuses the list may still let the call through, which is what such a step is there to find.
    if (code === "http_status" && options.http?.expectsRefusal && !context.safe) return undefined;
    if (!session.alive || options.signal?.aborted || exit !== EXIT.failed || code === "timeout") throw error;
    if (context.safe) throw unsafeError(`the server's tools cannot be listed: ${messageOf(error)}`);
    context.variables.warn(`arguments and output are not validated against any schema: ${messageOf(error)}`);
  }
}

/** Throws unless the tool may be called. */
export function requireTool(tools: Tools | undefined, name: string, context: CallContext): void {
  if (!tools) return;
  const { safe, checksNames, unchecked, expectsError } = context;
  const mustBeListed = safe || checksNames || !(unchecked || expectsError);
  if (mustBeListed && !tools.has(name)) throw unlistedError("tool", name, tools.keys(), expectsError && !safe);
  if (safe && !results.isReadOnly(tools.get(name))) throw unsafeError(`the tool "${name}" is not marked read-only`);
}

function requireArguments(name: string, view: SchemaView, given: readonly string[]): void {
  if (view.required.every((argument) => given.includes(argument))) return;
  const missing = requiredWithoutDefault(view).filter((argument) => !given.includes(argument));
  if (missing.length === 0) return;
  const typo = findMistypedArgument(view, given);
  const takes = `it takes ${view.propertyNames.join(", ")}`;
  const hint = typo ? `did you mean "${typo.intended}" for "${typo.given}"?` : takes;
  const message = `the tool "${name}" lacks ${plural(missing.length, "required argument")}: ${missing.join(", ")}`;
  throw runError(message, { hint, code: "missing_argument" });
}

function refuseUnknownArguments(name: string, view: SchemaView, given: string[], target: NamedTarget<"tool">): void {
  const [unknown] = unknownArguments(view, given);
  if (unknown !== undefined) throw unknownArgumentError(`the tool "${name}"`, unknown, view, target.argSpans);
}

function warnOfMistypedOptions(name: string, view: SchemaView, given: string[], variables: Variables): void {
  const { propertyNames } = view;
  for (const unknown of given) {
    if (propertyNames.includes(unknown)) continue;
    const required = requiredWithoutDefault(view);
    const unused = propertyNames.filter((argument) => !given.includes(argument) && !required.includes(argument));
    const intended = closest(unknown, unused);
    if (intended) variables.warn(`the tool "${name}" names no argument "${unknown}"; did you mean "${intended}"?`);
  }
}

const inspectedTools = new WeakSet<JsonObject>();

function warnOfUnusableSchema(definition: JsonObject, variables: Variables): void {
  if (inspectedTools.has(definition) || definition.inputSchema === undefined) return;
  inspectedTools.add(definition);
  const problem = schemaProblem(definition.inputSchema);
  if (problem) variables.warn(`the input schema of the tool "${definition.name}" is not usable: ${problem}`);
}

export function describeToolError(result: JsonObject, output: Value): { message: string } {
  const reason = results.joinBlocks(results.contentBlocks(result)) || output.text;
  return { message: `the tool returned an error${reason && `: ${reason}`}` };
}

/** A wrapped list or map counts as a text output. Any other string stays a JSON string: `"123"` is no number. */
function structuredOutput(structured: Json): Value {
  const wrapped = results.wrappedJsonText(structured);
  if (wrapped === undefined) return Value.fromResult(structured);
  const text = Value.fromText(wrapped, "reply");
  return text.collection ? text : Value.fromJson(wrapped, "reply");
}

/** The output is the structured content where there is any, and otherwise the content blocks. */
function readToolResult(result: JsonObject): Omit<CallResponse, "reply"> {
  const structured = result.structuredContent ?? undefined;
  const blocks = structured === undefined ? results.contentBlocks(result) : undefined;
  const output = blocks ? Value.fromText(results.joinBlocks(blocks), "reply") : structuredOutput(structured!);
  const isError = results.isErrorResult(result);
  return { output, blocks, isError, describeError: () => describeToolError(result, output) };
}

export const tool: CallType<NamedTarget<"tool">> = {
  field: nonEmpty("text", "Calls this tool."),
  takes: ["args", "unchecked"],
  compile: (_node, compiler, step) => compileNamed("tool", compiler, step),
  async prepare(target, context) {
    const { variables, expectsError, checksNames, unchecked } = context;
    const session = await context.connect();
    const name = expand(target.name, variables);
    const cached = session.cachedTools?.(context.listOptions);
    const tools = cached?.has(name) ? cached : await listTools(session, name, context);
    requireTool(tools, name, context);
    const definition = tools?.get(name);
    const args = expandArguments(target, definition?.inputSchema, context) ?? {};
    const given = argumentNames(target, args);
    if (definition && !unchecked) {
      warnOfUnusableSchema(definition, variables);
      const view = viewOf(definition.inputSchema);
      if (checksNames) refuseUnknownArguments(name, view, given, target);
      if (!expectsError) requireArguments(name, view, Object.keys(args));
      if (!checksNames) warnOfMistypedOptions(name, view, given, variables);
    }
    const prepared = prepareRequest(session, "tools/call", { name, arguments: args }, readToolResult);
    prepared.tool = { definition, revision: session.discovery.protocolVersion };
    if (target.paginate) {
      const { sendPages } = await import("./paginate.ts");
      const preparePage = (page: JsonObject): PreparedCall =>
        prepareRequest(session, "tools/call", { name, arguments: page }, readToolResult);
      const paged = { paginate: target.paginate, args, definition, preparePage };
      prepared.send = (options) => sendPages(paged, context, options);
    }
    if (tools && expectsError && !checksNames && !unchecked) {
      const call = { kind: target.kind, name, args: given };
      prepared.typo = findTypo(call, [...tools.keys()], (listed) => viewOf(tools.get(listed)!.inputSchema));
      if (!definition) prepared.remark = "the server lists no such tool";
    }
    return prepared;
  },
};
