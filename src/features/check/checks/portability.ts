/** What the specification allows, but popular clients or model APIs reject. Each source is a report of the error. */
import { isObject, type JsonObject, objectOrEmpty } from "../../../base/json.ts";
import { subschemas } from "../../../schema/subschemas.ts";
import { check, forEach, type RunCheck, withDefaults } from "../check.ts";
import { listed } from "../lists.ts";
import { FOR_TOOLS } from "./tools.ts";

/** `findProblems` words each problem to follow "the tool NAME has". */
function forEachTool(findProblems: (tool: { name: string; schema: JsonObject }) => string[]): RunCheck {
  return forEach(listed("tools"), (tool, assert) => {
    const schema = objectOrEmpty(tool.value.inputSchema);
    const problems = findProblems({ name: tool.key, schema });
    assert.none(tool, problems.map((problem) => `the tool "${tool.key}" has ${problem}`));
  });
}

export const PORTABILITY = withDefaults(FOR_TOOLS, [
  check("portable-name-characters", "https://github.com/openai/codex/issues/8174", {
    advice: "Use only letters, digits, `_` and `-` in tool names: OpenAI's API refuses all others, even a dot.",
    run: forEachTool(({ name }) => (/[^\w-]/u.exec(name) ?? []).map((character) => `a "${character}" in its name`)),
  }),
  check("portable-name-length", "https://github.com/nanbingxyz/5ire/issues/403", {
    advice: "Limit tool names to 64 characters, with room for a client's prefix: OpenAI's API refuses a longer one.",
    run: forEachTool(({ name }) => name.length > 64 ? [`a name of ${name.length} characters`] : []),
  }),
  check("portable-root-combinator", "https://github.com/anthropics/claude-code/issues/40075", {
    advice: "Do not use `anyOf`, `oneOf` or `allOf` at the top of an `inputSchema`: Anthropic's API refuses that.",
    run: forEachTool(({ schema }) =>
      ["anyOf", "oneOf", "allOf"].filter((key) => key in schema).map((key) => `${key} at its top level`)
    ),
  }),
  check("portable-root-properties", "https://github.com/openai/openai-agents-python/issues/449", {
    advice: "Give an `inputSchema` its `properties`, even if empty: OpenAI's API refuses a schema without them.",
    run: forEachTool(({ schema }) => "properties" in schema ? [] : ['no "properties" in its inputSchema']),
  }),
  check("portable-argument-names", "https://github.com/twilio-labs/mcp/issues/56", {
    advice: "Name arguments with 1 to 64 letters, digits, `_`, `.` and `-`: Anthropic's API refuses any other name.",
    run: forEachTool(({ schema }) => {
      const names = isObject(schema.properties) ? Object.keys(schema.properties) : [];
      return names.filter((name) => !/^[\w.-]{1,64}$/.test(name)).map((name) => `the argument "${name}"`);
    }),
  }),
  check("portable-array-items", "https://github.com/ruvnet/ruflo/issues/1404", {
    advice: "Give each array in an `inputSchema` its `items`: VS Code and OpenAI's API refuse a tool without them.",
    run: forEachTool(({ schema }) =>
      subschemas(schema).filter(([, { type, items }]) => [type].flat().includes("array") && items === undefined)
        .map(([pointer]) => `an array without items at ${pointer}`)
    ),
  }),
]);
