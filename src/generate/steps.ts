/** Steps made from a server's definitions, for `init` to try and for `docs` to show. */
import { isObject, type JsonObject } from "../base/json.ts";
import { isReadOnly } from "../engine/tool_gate.ts";
import { sampleArguments } from "../mcp/schema_sample.ts";

const unlessEmpty = (args: JsonObject): JsonObject | undefined => Object.keys(args).length > 0 ? args : undefined;

/** A call of a tool with its required arguments. */
export function toolStep(tool: JsonObject): JsonObject {
  const args = sampleArguments(tool.inputSchema);
  // The one path that is sure to exist. It is no example for a tool that writes or deletes.
  if (args.path === "example" && isReadOnly(tool)) args.path = ".";
  return { tool: tool.name, args: unlessEmpty(args) };
}

/** A prompt's arguments. */
export function promptArguments(prompt: JsonObject): JsonObject[] {
  return Array.isArray(prompt.arguments) ? prompt.arguments.filter(isObject) : [];
}

/** A request for a prompt with its required arguments. */
export function promptStep(prompt: JsonObject): JsonObject {
  const required = promptArguments(prompt).filter((each) => each.required === true).map(({ name }) => String(name));
  return { prompt: prompt.name, args: unlessEmpty(sampleArguments({ required })) };
}
