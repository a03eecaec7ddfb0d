/** Writes a chat request in the form that one endpoint takes. */
import { type JsonObject, objectsIn } from "../../base/json.ts";
import { flattenDefinition, withoutKeywords } from "./looser_schemas.ts";
import type { Trial } from "./trial.ts";

/** What may differ between endpoints in a request for the same conversation. */
export interface RequestForm {
  /** The fields beside the model, the messages and the tools. */
  readonly settings: JsonObject;
  /** The settings that the user has set or removed. We never change those. */
  readonly pinned: readonly string[];
  /** Fields that the endpoint writes in the model's messages and calls, and refuses to take back. */
  readonly omittedFields: readonly string[];
  /** The `content` of a message that has only calls. Without this, it goes back as the endpoint wrote it. */
  readonly emptyContent?: "" | null;
  readonly flatSchemas: boolean;
  /** Keywords of JSON Schema that the endpoint does not know. */
  readonly omittedKeywords: readonly string[];
  /** A warning for each change that may affect the score. */
  readonly warnings: readonly string[];
}

export type Conversation = Pick<Trial, "messages" | "toolDefinitions">;

/** These make a score repeatable, but a model can do without them. */
export const OPTIONAL_SETTINGS = { temperature: 0, seed: 1 };

export function without(object: JsonObject, names: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
}

/** A null in `params` removes that setting. */
export function firstForm(maxTokens: number | undefined, params: JsonObject): RequestForm {
  const all = Object.entries({ ...OPTIONAL_SETTINGS, max_tokens: maxTokens ?? null, ...params });
  const settings = Object.fromEntries(all.filter(([, value]) => value !== null));
  const pinned = Object.keys(params);
  return { settings, pinned, omittedFields: [], flatSchemas: false, omittedKeywords: [], warnings: [] };
}

export function callsOf({ tool_calls }: JsonObject): JsonObject[] {
  return objectsIn(tool_calls);
}

function messageInForm(message: JsonObject, { omittedFields, emptyContent }: RequestForm): JsonObject {
  const copy = without(message, omittedFields);
  if (!copy.tool_calls) return copy;
  copy.tool_calls = callsOf(message).map((call) => without(call, omittedFields));
  if (!copy.content && emptyContent !== undefined) copy.content = emptyContent;
  return copy;
}

export function toolsInForm({ toolDefinitions }: Conversation, form: RequestForm): JsonObject[] {
  const definitions = form.flatSchemas ? toolDefinitions.map(flattenDefinition) : toolDefinitions;
  return definitions.map((definition) => withoutKeywords(definition, form.omittedKeywords));
}

export function requestBody(model: string | undefined, conversation: Conversation, form: RequestForm): JsonObject {
  const messages = conversation.messages.map((message) => messageInForm(message, form));
  const tools = toolsInForm(conversation, form);
  // A server may withdraw its last tool during a conversation, and APIs refuse an empty list.
  return { model, messages, tools: tools.length > 0 ? tools : undefined, ...form.settings };
}
