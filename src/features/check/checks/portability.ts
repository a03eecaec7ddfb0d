/** What the specification allows, but popular clients or model APIs reject. Each source is a report of the error. */
import { isObject, type JsonObject } from "../../../base/json.ts";
import { subschemas } from "../../../schema/subschemas.ts";
import { type ConformanceCheck, defineChecks } from "../check.ts";
import { listItems } from "../lists.ts";
import { FOR_TOOLS } from "./tools.ts";

/** `findProblems` words each problem to follow "the tool NAME has". */
function forEachTool(findProblems: (tool: { name: string; schema: JsonObject }) => string[]): ConformanceCheck["run"] {
  return async (server, assert) => {
    for (const tool of await listItems(server, "tools")) {
      const schema = isObject(tool.value.inputSchema) ? tool.value.inputSchema : {};
      const problems = findProblems({ name: tool.key, schema });
      assert.none(tool, problems.map((problem) => `the tool "${tool.key}" has ${problem}`));
    }
  };
}

export const PORTABILITY = defineChecks(FOR_TOOLS, [{
  id: "portable-name-characters",
  should: "Use only letters, digits, `_` and `-` in tool names: OpenAI's API refuses any other character, even a dot.",
  source: "https://github.com/openai/codex/issues/8174",
  run: forEachTool(({ name }) => (/[^\w-]/u.exec(name) ?? []).map((character) => `a "${character}" in its name`)),
}, {
  id: "portable-name-length",
  should: "Limit tool names to 64 characters, and leave room for a client's prefix: OpenAI's API refuses a longer one.",
  source: "https://github.com/nanbingxyz/5ire/issues/403",
  run: forEachTool(({ name }) => name.length > 64 ? [`a name of ${name.length} characters`] : []),
}, {
  id: "portable-root-combinator",
  should: "Do not use `anyOf`, `oneOf` or `allOf` at the top of an `inputSchema`: Anthropic's API refuses them there.",
  source: "https://github.com/anthropics/claude-code/issues/40075",
  run: forEachTool(({ schema }) =>
    ["anyOf", "oneOf", "allOf"].filter((key) => key in schema).map((key) => `${key} at its top level`)
  ),
}, {
  id: "portable-root-properties",
  should: "Give an `inputSchema` its `properties`, even if empty: OpenAI's API refuses a schema without them.",
  source: "https://github.com/openai/openai-agents-python/issues/449",
  run: forEachTool(({ schema }) => "properties" in schema ? [] : ['no "properties" in its inputSchema']),
}, {
  id: "portable-argument-names",
  should: "Name arguments with 1 to 64 letters, digits, `_`, `.` and `-`: Anthropic's API refuses any other name.",
  source: "https://github.com/twilio-labs/mcp/issues/56",
  run: forEachTool(({ schema }) => {
    const names = isObject(schema.properties) ? Object.keys(schema.properties) : [];
    return names.filter((name) => !/^[\w.-]{1,64}$/.test(name)).map((name) => `the argument "${name}"`);
  }),
}, {
  id: "portable-array-items",
  should: "Give each array in an `inputSchema` its `items`: VS Code and OpenAI's API refuse a tool without them.",
  source: "https://github.com/ruvnet/ruflo/issues/1404",
  run: forEachTool(({ schema }) =>
    subschemas(schema).filter(([, { type, items }]) => [type].flat().includes("array") && items === undefined)
      .map(([pointer]) => `an array without items at ${pointer}`)
  ),
}]);
