/** An exchange as a step, with the client's answers as its `respond`. */
import { runError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, objectOrEmpty, sortedJson } from "../../base/json.ts";
import { ERROR_CODE, nestsBeyond } from "../../mcp/protocol/messages.ts";
import * as results from "../../mcp/protocol/result_text.ts";
import { type Question, type RecordedExchange, SUBSCRIBE, UNSUBSCRIBE } from "./exchange.ts";

/** A rondo nests 100 levels at most, and a step's arguments begin some levels down. */
const MAX_STEP_DEPTH = 90;

/** `fields` are the action, `args` and `respond`. `output` is as `play` would compute it. Nothing is masked yet. */
export type RecordedStep = { fields: JsonObject; expect?: JsonObject; output: string };
type RecordedAction = { fields: JsonObject; outputOf(result: JsonObject): string };

const isName = (value: Json | undefined): value is string => typeof value === "string" && value.trim() !== "";

function isStringMap(value: Json = {}): boolean {
  return isObject(value) && Object.values(value).every((item) => typeof item === "string");
}

function completeFields({ ref, argument, context = {} }: JsonObject): JsonObject | undefined {
  if (!isObject(ref) || !isObject(argument) || !isObject(context) || !isStringMap(context.arguments)) return undefined;
  if (!isName(argument.name) || typeof argument.value !== "string") return undefined;
  const fields = { argument: argument.name, value: argument.value, context: context.arguments };
  if (ref.type === "ref/prompt" && isName(ref.name)) return { prompt: ref.name, ...fields };
  if (ref.type === "ref/resource" && isName(ref.uri)) return { resource: ref.uri, ...fields };
}

/** Whether a call was refused with a task, or without one that it needs. A `tool` step would make another choice. */
function isTaskRefusal({ params, task, result }: RecordedExchange, taskOnlyTools: ReadonlySet<unknown>): boolean {
  if (params.task !== undefined) return true;
  return !task && taskOnlyTools.has(params.name) && (!result || results.isErrorResult(result));
}

/** A request that its own action could not send as it was, such as one without a name, becomes a `request` step. */
function actionOf(exchange: RecordedExchange, taskOnlyTools: ReadonlySet<unknown>): RecordedAction {
  const { method, params, task } = exchange;
  const { name, uri, arguments: args } = params;
  if (method === "tools/call" && isName(name) && isObject(args ?? {}) && !isTaskRefusal(exchange, taskOnlyTools)) {
    // Where the server chose the task, it is free to choose otherwise next time.
    const fields = { tool: name, args, task: task === "requested" || undefined };
    return { fields, outputOf: results.toolResultText };
  }
  if (method === SUBSCRIBE && isName(uri)) return { fields: { subscribe: uri }, outputOf: () => "{}" };
  if (method === UNSUBSCRIBE && isName(uri)) return { fields: { unsubscribe: uri }, outputOf: () => "{}" };
  if (method === "prompts/get" && isName(name) && isStringMap(args)) {
    return { fields: { prompt: name, args }, outputOf: (result) => sortedJson(results.promptOutput(result)) };
  }
  if (method === "resources/read" && isName(uri)) {
    return { fields: { resource: uri }, outputOf: (result) => results.joinBlocks(results.resourceBlocks(result)) };
  }
  const complete = method === "completion/complete" && completeFields(params);
  if (complete) return { fields: { complete }, outputOf: (result) => sortedJson(results.completionOutput(result)) };
  return { fields: { request: method, args: params }, outputOf: sortedJson };
}

/** A field that the client left out is written as null, or `play` would fill its default in. */
function elicitationScript({ requestedSchema: schema }: JsonObject, { action, content }: JsonObject): JsonObject {
  if (action === "decline" || action === "cancel") return { action };
  if (action !== "accept") throw runError("the client's answer to an elicitation has no action");
  const given = objectOrEmpty(content);
  const omitted = Object.entries(objectOrEmpty(objectOrEmpty(schema).properties))
    .filter(([name, field]) => isObject(field) && field.default !== undefined && !Object.hasOwn(given, name));
  const all = { ...given, ...Object.fromEntries(omitted.map(([name]) => [name, null])) };
  return { action, content: Object.keys(all).length > 0 ? all : undefined };
}

function samplingScript({ content, model, stopReason }: JsonObject): JsonObject {
  const [block, secondBlock] = [content].flat();
  const text = isObject(block) && !secondBlock ? block.text : undefined;
  if (typeof text !== "string") throw runError("the client's answer to a sampling request is not one text");
  const reason = stopReason === "endTurn" ? undefined : String(stopReason ?? "");
  return { text, model: typeof model === "string" ? model : undefined, stop_reason: reason };
}

/** Throws where a rondo cannot give one of the answers. */
function respondOf(questions: readonly Question[], roots: Json[] | undefined): JsonObject | undefined {
  const respond: JsonObject = {};
  for (const { method, params, answer } of questions) {
    if (method === "roots/list") continue;
    const isElicitation = method === "elicitation/create";
    if (!isElicitation && method !== "sampling/createMessage") throw runError(`a rondo cannot answer ${method}`);
    if (!answer) throw runError(`the client did not answer ${method}`);
    const field = isElicitation ? "elicitation" : "sampling";
    const script = isElicitation ? elicitationScript(params, answer) : samplingScript(answer);
    respond[field] = respond[field] ? [respond[field], script].flat() : script;
  }
  if (roots) respond.roots = roots;
  return Object.keys(respond).length > 0 ? respond : undefined;
}

/** The step that makes this call again. Throws the reason where no step can. */
export function stepOf(
  exchange: RecordedExchange,
  roots: Json[] | undefined,
  taskOnlyTools: ReadonlySet<unknown>,
): RecordedStep {
  const { method, questions = [], result, error } = exchange;
  if (!result && !error) {
    throw runError(
      exchange.task ? "its task was cancelled, or the client did not get its result" : "it got no valid reply",
    );
  }
  if (error?.code === ERROR_CODE.wrongRevision || error?.code === ERROR_CODE.headerMismatch) {
    throw runError(error.message);
  }
  const action = actionOf(exchange, taskOnlyTools);
  const fields = { ...action.fields, respond: respondOf(questions, roots) };
  if (nestsBeyond(fields, MAX_STEP_DEPTH)) throw runError(`its arguments nest deeper than ${MAX_STEP_DEPTH} levels`);
  if (error) return { fields, expect: { error: { code: error.code } }, output: error.message };
  const isError = method === "tools/call" && results.isErrorResult(result!);
  return { fields, expect: isError ? { is_error: true } : undefined, output: action.outputOf(result!) };
}
