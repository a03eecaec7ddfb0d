/** What the specification allows, and popular clients or model APIs reject. Each source is a report with the error. */
import { isObject, type JsonObject } from "../../../base/json.ts";
import { type Check, seen } from "../check.ts";
import { itemsOf } from "../listings.ts";
import { subschemas } from "../subschemas.ts";
import { OF_TOOLS } from "./tools.ts";

function portable(
  id: string,
  rule: string,
  source: string,
  faults: (schema: JsonObject, name: string) => string[],
): Check {
  return {
    id: `portable-${id}`,
    level: "SHOULD",
    ...OF_TOOLS,
    rule,
    source,
    run: async (probe) =>
      (await itemsOf(probe, "tools")).flatMap((tool) => {
        const { key, value: { inputSchema } } = tool;
        const found = faults(isObject(inputSchema) ? inputSchema : {}, key);
        return [seen(tool), ...found.map((fault) => seen(tool, `the tool "${key}" ${fault}`))];
      }),
  };
}

/** The checks. */
export const PORTABILITY: Check[] = [
  portable(
    "name-characters",
    "Keep tool names to letters, digits, `_` and `-`: OpenAI's API refuses a request with any other, a dot too.",
    "https://github.com/openai/codex/issues/8174",
    (_, name) => (/[^\w-]/u.exec(name) ?? []).map((other) => `has a "${other}" in its name`),
  ),
  portable(
    "name-length",
    "Keep tool names to 64 characters, and leave room for a client's prefix: OpenAI's API refuses a longer one.",
    "https://github.com/nanbingxyz/5ire/issues/403",
    (_, name) => name.length > 64 ? [`has a name of ${name.length} characters`] : [],
  ),
  portable(
    "root-combinator",
    "Keep `anyOf`, `oneOf` and `allOf` out of the top of an `inputSchema`: Anthropic's API refuses them there.",
    "https://github.com/anthropics/claude-code/issues/40075",
    (schema) => ["anyOf", "oneOf", "allOf"].filter((key) => key in schema).map((key) => `has ${key} at its top level`),
  ),
  portable(
    "root-properties",
    "Give an `inputSchema` its `properties`, if only `{}`: OpenAI's API refuses a schema without them.",
    "https://github.com/openai/openai-agents-python/issues/449",
    (schema) => "properties" in schema ? [] : ['has no "properties" in its inputSchema'],
  ),
  portable(
    "argument-names",
    "Name arguments with 1 to 64 letters, digits, `_`, `.` and `-`: Anthropic's API refuses any other name.",
    "https://github.com/twilio-labs/mcp/issues/56",
    ({ properties }) =>
      Object.keys(isObject(properties) ? properties : {}).filter((key) => !/^[\w.-]{1,64}$/.test(key))
        .map((key) => `has the argument "${key}"`),
  ),
  portable(
    "array-items",
    "Give each array in an `inputSchema` its `items`: VS Code and OpenAI's API refuse a tool without them.",
    "https://github.com/ruvnet/ruflo/issues/1404",
    (schema) =>
      subschemas(schema).filter(([, each]) => [each.type].flat().includes("array") && each.items === undefined)
        .map(([pointer]) => `has an array without items at ${pointer}`),
  ),
];
