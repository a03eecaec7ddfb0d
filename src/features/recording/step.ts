/** An exchange as a step. */
import { runError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, sortedJson } from "../../base/json.ts";
import {
  completionOutput,
  isErrorResult,
  joined,
  promptOutput,
  resourceBlocks,
  toolOutput,
} from "../../engine/output.ts";
import { CODE } from "../../mcp/protocol/messages.ts";
import type { Exchange } from "./exchange.ts";
import { respondOf } from "./respond.ts";

/** A rondo nests 100 levels at most, and a step's arguments begin some levels down. */
const DEEPEST = 90;

/** A step before it is written. */
export interface Step {
  /** The action, `args` and `respond`. Its secrets are still there. */
  sent: JsonObject;
  /** The error that came back, as a check. */
  expect?: JsonObject;
  /** The output, as playing would have it. Its secrets are still there too. */
  output: string;
}

const isName = (value: Json | undefined): value is string => typeof value === "string" && value.trim() !== "";
const areTexts = (value: Json | undefined): boolean =>
  value === undefined || (isObject(value) && Object.values(value).every((each) => typeof each === "string"));

function nestsWithin(value: Json | undefined, levels: number): boolean {
  if (!isObject(value) && !Array.isArray(value)) return true;
  return levels > 0 && Object.values(value).every((item) => nestsWithin(item, levels - 1));
}

type Action = [fields: JsonObject, output: (result: JsonObject) => string];

function completion({ ref, argument, context = {} }: JsonObject): Action | undefined {
  if (!isObject(ref) || !isObject(argument) || !isObject(context) || !areTexts(context.arguments)) return undefined;
  const [kind, name] = ref.type === "ref/prompt"
    ? ["prompt", ref.name]
    : ["resource", ref.type === "ref/resource" && ref.uri];
  if (!isName(name) || !isName(argument.name) || typeof argument.value !== "string") return undefined;
  const fields = { [kind]: name, argument: argument.name, value: argument.value, context: context.arguments };
  return [{ complete: fields }, completionOutput];
}

/** A request that its own action could not send as it was, such as one without a name, goes as `request`. */
function actionOf({ method, params }: Exchange): Action {
  const { name, uri, arguments: args } = params;
  if (method === "tools/call" && isName(name) && isObject(args ?? {})) return [{ tool: name, args }, toolOutput];
  if (method === "prompts/get" && isName(name) && areTexts(args)) return [{ prompt: name, args }, promptOutput];
  if (method === "resources/read" && isName(uri)) {
    return [{ resource: uri }, (result) => joined(resourceBlocks(result))];
  }
  return (method === "completion/complete" && completion(params)) || [{ request: method, args: params }, sortedJson];
}

/** The step that makes this call again. Throws, saying why, where no step can. */
export function stepOf(exchange: Exchange, roots: Json[] | undefined): Step {
  const { method, params, questions = [], result, error } = exchange;
  if (!result && !error) throw runError("it got no valid reply");
  if (params.task !== undefined) throw runError("it ran as a task");
  if (error?.code === CODE.wrongRevision || error?.code === CODE.headerMismatch) throw runError(error.message);
  const [fields, outputOf] = actionOf(exchange), respond = { ...respondOf(questions), ...roots && { roots } };
  const sent = { ...fields, respond: Object.keys(respond).length > 0 ? respond : undefined };
  if (!nestsWithin(sent, DEEPEST)) throw runError(`its arguments nest deeper than ${DEEPEST} levels`);
  const output = result ? outputOf(result) : error!.message;
  const isError = method === "tools/call" && result && isErrorResult(result);
  const expect = error ? { error: { code: error.code } } : isError ? { is_error: true } : undefined;
  return { sent, expect, output };
}
