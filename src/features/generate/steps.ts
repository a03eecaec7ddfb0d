/** Steps with their required arguments, made from a server's definitions, for `init` to try and for `docs` to show. */
import type { JsonObject } from "../../base/json.ts";
import { isReadOnly } from "../../mcp/protocol/result_text.ts";
import { promptSchema } from "../../schema/prompt.ts";
import { sampleArguments } from "../../schema/sample.ts";

const unlessEmpty = (args: JsonObject): JsonObject | undefined => Object.keys(args).length > 0 ? args : undefined;

export function toolStep(tool: JsonObject): JsonObject {
  const args = sampleArguments(tool.inputSchema);
  // This is the one path that is sure to exist. It is a bad example for a tool that writes or deletes.
  if (args.path === "example" && isReadOnly(tool)) args.path = ".";
  return { tool: tool.name, args: unlessEmpty(args) };
}

export function promptStep(prompt: JsonObject): JsonObject {
  return { prompt: prompt.name, args: unlessEmpty(sampleArguments(promptSchema(prompt.arguments))) };
}
