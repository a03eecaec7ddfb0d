/** Answers one of the model's calls: with the server's reply, or with an error if the call must not be sent. */
import { EXIT, type Failure, failuresOf } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { isErrorResult, joinBlocks, resourceBlocks, toolResultText } from "../../mcp/protocol/result_text.ts";
import type { RequestOptions } from "../../mcp/protocol/types.ts";
import { findViolations } from "../../schema/validate.ts";
import { violationText } from "../../schema/violation.ts";
import type { RequestedCall } from "./chat.ts";
import type { FunctionCatalog, ModelFunction } from "./functions.ts";
import { parseUntrustedJson } from "./parse_json.ts";
import type { CallPattern } from "./question.ts";
import { type Conversation, type FunctionCall, matches } from "./trial.ts";

interface TurnContext {
  conversation: Conversation;
  catalog: FunctionCatalog;
  /** The list that the model chose from in this turn. */
  functions: readonly ModelFunction[];
  forbidden: readonly CallPattern[];
  requestOptions: RequestOptions;
}

type CallEnding = Pick<FunctionCall, "outcome" | "textForModel" | "output" | "rpcError">;

/** Only a failure with a known cause is the fault of the model or the server. Any other must not count in a score. */
export function stopsEvaluation({ exit, code }: Failure): boolean {
  return exit !== EXIT.failed || code === "failed";
}

function errorEnding(outcome: FunctionCall["outcome"], message: string): CallEnding {
  return { outcome, textForModel: `Error: ${message}` };
}

async function listResources({ catalog: { session }, requestOptions }: TurnContext): Promise<CallEnding> {
  const resources = await session.list("resources", requestOptions);
  const templates = await session.list("resource_templates", requestOptions);
  if (resources.error && templates.items.length === 0) return errorEnding("error", resources.error.message);
  return {
    outcome: "ok",
    textForModel: JSON.stringify({ resources: resources.items, templates: templates.items }),
    output: resources.error ? undefined : JSON.stringify(resources.items.map(({ uri }) => uri)),
  };
}

async function sendCall(target: ModelFunction, args: JsonObject, context: TurnContext): Promise<CallEnding> {
  const { kind, name, schema } = target;
  // A schema that cannot be evaluated is not the model's fault, so the server decides in that case.
  const violations = await findViolations(schema, args).catch(() => []);
  if (violations.length > 0) {
    return errorEnding("invalid", `invalid arguments: ${violations.map(violationText).join("; ")}`);
  }
  if (kind === "list_resources") return listResources(context);
  const { session } = context.catalog;
  const { result, error } = kind === "tool"
    ? await session.request("tools/call", { name, arguments: args }, context.requestOptions)
    : await session.request("resources/read", { uri: args.uri }, context.requestOptions);
  if (!result) return { ...errorEnding("error", error!.message), rpcError: error };
  const output = kind === "tool" ? toolResultText(result) : joinBlocks(resourceBlocks(result));
  if (isErrorResult(result)) return { ...errorEnding("error", output), output };
  return { outcome: "ok", output, textForModel: output || "(no output)" };
}

/** Adds the call to the conversation and returns the text for the model. Throws if the server is gone. */
export async function answerCall(requested: RequestedCall, context: TurnContext): Promise<string> {
  const { functions, conversation, catalog, forbidden } = context;
  // The server's instructions and descriptions use a tool's own name, and a model may follow them.
  const target = functions.find(({ functionName }) => functionName === requested.name) ??
    functions.find(({ name }) => name === requested.name);
  const args = requested.argumentsText.trim() === "" ? {} : parseUntrustedJson(requested.argumentsText);
  const call: FunctionCall = {
    turn: conversation.turns,
    name: target?.name ?? requested.name,
    kind: target?.kind,
    args: isObject(args) ? args : undefined,
    outcome: "error",
    textForModel: "",
  };
  conversation.calls.push(call);

  async function sendIfAllowed(): Promise<CallEnding> {
    if (forbidden.some((pattern) => matches(call, pattern))) {
      return errorEnding("forbidden", "this call is not allowed");
    }
    const noSuchTool = `there is no tool named ${JSON.stringify(requested.name)}`;
    if (!target) return errorEnding("invalid", noSuchTool);
    if (!target.offered || !await catalog.mayStillRun(target)) return errorEnding("forbidden", noSuchTool);
    if (!call.args) return errorEnding("invalid", `the arguments are not a JSON object: ${requested.argumentsText}`);
    return sendCall(target, call.args, context);
  }

  try {
    Object.assign(call, await sendIfAllowed());
  } catch (error) {
    const [failure] = failuresOf(error);
    if (stopsEvaluation(failure) || !catalog.session.alive) throw error;
    Object.assign(call, errorEnding("error", failure.message));
  }
  return call.textForModel;
}
