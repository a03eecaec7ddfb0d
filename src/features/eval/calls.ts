/** Answers one of the model's calls: with the server's reply, or with an error if the call must not be sent. */
import { EXIT, type Failure, failuresOf } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { isErrorResult, joinBlocks, resourceBlocks, toolResultText } from "../../mcp/protocol/result_text.ts";
import type { RequestOptions } from "../../mcp/protocol/types.ts";
import { findViolations } from "../../schema/validate.ts";
import { violationText } from "../../schema/violation.ts";
import type { RequestedCall } from "./completion.ts";
import type { FunctionCatalog, ModelFunction } from "./functions.ts";
import { parseUntrustedJson } from "./parse_json.ts";
import { type FunctionCall, matches, type Trial } from "./trial.ts";

/** `functions` is the list that the model chose from in this turn. */
type TurnContext = { trial: Trial; catalog: FunctionCatalog; functions: ModelFunction[]; options: RequestOptions };

type CallEnding = Pick<FunctionCall, "outcome" | "textForModel" | "output" | "rpcError">;

/** Only a failure with a known cause is the fault of the model or the server. Any other must not count in a score. */
export function stopsEvaluation({ exit, code }: Failure): boolean {
  return exit !== EXIT.failed || code === "failed" || code === "internal";
}

function errorEnding(outcome: FunctionCall["outcome"], message: string): CallEnding {
  return { outcome, textForModel: `Error: ${message}` };
}

async function listResources({ catalog: { session }, options }: TurnContext): Promise<CallEnding> {
  const resources = await session.list("resources", options);
  const templates = await session.list("resource_templates", options);
  if (resources.error && templates.items.length === 0) return errorEnding("error", resources.error.message);
  const textForModel = JSON.stringify({ resources: resources.items, templates: templates.items });
  const output = resources.error ? undefined : JSON.stringify(resources.items.map(({ uri }) => uri));
  return { outcome: "ok", textForModel, output };
}

async function send({ kind, name, schema }: ModelFunction, args: JsonObject, turn: TurnContext): Promise<CallEnding> {
  // A schema that cannot be evaluated is not the model's fault, so the server decides in that case.
  const violations = await findViolations(schema, args).then((found) => found.map(violationText), () => []);
  if (violations.length > 0) return errorEnding("invalid", `invalid arguments: ${violations.join("; ")}`);
  if (kind === "list_resources") return listResources(turn);
  const { session } = turn.catalog;
  const { result, error } = kind === "tool"
    ? await session.request("tools/call", { name, arguments: args }, turn.options)
    : await session.request("resources/read", { uri: args.uri }, turn.options);
  if (!result) return { ...errorEnding("error", error!.message), rpcError: error };
  const output = kind === "tool" ? toolResultText(result) : joinBlocks(resourceBlocks(result));
  if (isErrorResult(result)) return { ...errorEnding("error", output), output };
  return { outcome: "ok", output, textForModel: output || "(no output)" };
}

/** Adds the call to the trial and returns the text for the model. Throws if the server is gone. */
export async function answerCall(requested: RequestedCall, context: TurnContext): Promise<string> {
  const { functions, trial, catalog } = context;
  // The server's instructions and descriptions use a tool's own name, and a model may follow them.
  const target = functions.find(({ functionName }) => functionName === requested.name) ??
    functions.find(({ name }) => name === requested.name);
  const args = requested.argumentsText.trim() === "" ? {} : parseUntrustedJson(requested.argumentsText);
  const call: FunctionCall = {
    turn: trial.turns,
    name: target?.name ?? requested.name,
    kind: target?.kind,
    args: isObject(args) ? args : undefined,
    outcome: "error",
    textForModel: "",
  };
  trial.calls.push(call);

  async function sendIfAllowed(): Promise<CallEnding> {
    const isForbidden = trial.question.forbidden.some((pattern) => matches(call, pattern));
    if (isForbidden) return errorEnding("forbidden", "this call is not allowed");
    const noSuchTool = `there is no tool named ${JSON.stringify(requested.name)}`;
    if (!target) return errorEnding("invalid", noSuchTool);
    if (!target.offered || !await catalog.mayStillRun(target)) return errorEnding("forbidden", noSuchTool);
    if (!call.args) return errorEnding("invalid", `the arguments are not a JSON object: ${requested.argumentsText}`);
    return send(target, call.args, context);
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
