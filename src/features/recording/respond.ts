/** A client's answers as a step's `respond`. */
import { runError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import type { Question } from "./exchange.ts";

/** A field that the client left out is written as null, or playing would fill its default in. */
function elicitation({ params: { requestedSchema: schema } }: Question, { action, content }: JsonObject): JsonObject {
  if (action === "decline" || action === "cancel") return { action };
  if (action !== "accept") throw runError("the client's answer to an elicitation has no action");
  const given = isObject(content) ? content : {};
  const leftOut = Object.entries(isObject(schema) && isObject(schema.properties) ? schema.properties : {})
    .filter(([name, field]) => isObject(field) && field.default !== undefined && !Object.hasOwn(given, name));
  const all = { ...given, ...Object.fromEntries(leftOut.map(([name]) => [name, null])) };
  return { action, content: Object.keys(all).length > 0 ? all : undefined };
}

function sampling(_question: Question, { content, model, stopReason = "" }: JsonObject): JsonObject {
  const [block, more] = [content].flat();
  if (more || !isObject(block) || typeof block.text !== "string") {
    throw runError("the client's answer to a sampling request is not one text");
  }
  return {
    text: block.text,
    model: typeof model === "string" ? model : undefined,
    stop_reason: stopReason === "endTurn" ? undefined : String(stopReason ?? ""),
  };
}

const KINDS = new Map([
  ["elicitation/create", { field: "elicitation", script: elicitation }],
  ["sampling/createMessage", { field: "sampling", script: sampling }],
]);

/** The roots that a client gave, as `respond` takes them. */
export function rootsOf(roots: Json | undefined): Json[] {
  return (Array.isArray(roots) ? roots : []).filter(isObject).filter(({ uri }) => typeof uri === "string" && uri)
    .map(({ uri, name }) => typeof name === "string" ? { uri, name } : uri!);
}

/** The answers but for roots. Throws where a rondo cannot give one of them. */
export function respondOf(questions: readonly Question[]): JsonObject {
  const scripts: Record<string, Json[]> = {};
  for (const question of questions) {
    const { method, answer } = question, kind = KINDS.get(method);
    if (method === "roots/list") continue;
    if (!kind) throw runError(`a rondo cannot answer ${method}`);
    if (!answer) throw runError(`the client did not answer ${method}`);
    (scripts[kind.field] ??= []).push(kind.script(question, answer));
  }
  return Object.fromEntries(Object.entries(scripts).map(([field, all]) => [field, all.length === 1 ? all[0] : all]));
}
