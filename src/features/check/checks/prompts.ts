/** Prompts, and the completion of their arguments and of templates' variables. */
import { type JsonObject, objectsIn } from "../../../base/json.ts";
import { ERROR_CODE } from "../../../mcp/protocol/messages.ts";
import { check, UNKNOWN_NAME, withDefaults } from "../check.ts";
import { limitItems, type ListItem, listItems } from "../lists.ts";
import { templateVariables } from "./resources.ts";

const argumentsOf = ({ value }: ListItem) => objectsIn(value.arguments).filter(({ name }) => typeof name === "string");

function requiredArguments(prompt: ListItem): string[] {
  return argumentsOf(prompt).filter(({ required }) => required === true).map(({ name }) => String(name));
}

export const PROMPTS = withDefaults({ capability: "prompts" }, [
  check("prompts-get", "server/prompts#getting-a-prompt", {
    must: "Answer `prompts/get` for each listed prompt.",
    skipReason: "the server lists no prompt that accepts made-up arguments",
    async run(server, assert) {
      for (const prompt of limitItems(server, await listItems(server, "prompts"), "prompts")) {
        const required = requiredArguments(prompt);
        const args = Object.fromEntries(required.map((name) => [name, "1"]));
        const exchange = await server.request("prompts/get", { name: prompt.key, arguments: args });
        if (exchange.declined && (required.length > 0 || exchange.code === ERROR_CODE.missingCapability)) continue;
        // An error may have a good reason, such as a prompt that needs one of its optional arguments.
        (exchange.declined ? assert.orWarn : assert).result(exchange, `the prompt "${prompt.key}"`);
      }
    },
  }),
  check("prompts-unknown", "server/prompts#error-handling", {
    should: "Refuse a prompt that does not exist with -32602.",
    async run(server, assert) {
      assert.error(
        await server.request("prompts/get", { name: UNKNOWN_NAME }),
        "an unknown prompt",
        ERROR_CODE.invalidParams,
      );
    },
  }),
  check("prompts-missing-argument", "server/prompts#error-handling", {
    should: "Refuse a prompt that lacks a required argument with -32602.",
    skipReason: "no prompt requires an argument",
    async run(server, assert) {
      const prompts = (await listItems(server, "prompts")).filter((prompt) => requiredArguments(prompt).length > 0);
      for (const { key: name } of limitItems(server, prompts, "prompts with arguments")) {
        const exchange = await server.request("prompts/get", { name, arguments: {} });
        assert.error(exchange, `the prompt "${name}" without its arguments`, ERROR_CODE.invalidParams);
      }
    },
  }),
  check("completion", "server/utilities/completion#requesting-completions", {
    from: "2025-03-26",
    capability: "completions",
    must: "Answer `completion/complete` for the arguments of prompts and the variables of templates.",
    skipReason: "no prompt or template has an argument that the server completes",
    async run(server, assert) {
      const requests: JsonObject[] = [];
      for (const prompt of await listItems(server, "prompts")) {
        const name = argumentsOf(prompt)[0]?.name;
        const ref = { type: "ref/prompt", name: prompt.key };
        if (name !== undefined) requests.push({ ref, argument: { name, value: "" } });
      }
      for (const { key: uri } of await listItems(server, "resourceTemplates")) {
        const name = templateVariables(uri)?.[0];
        if (name) requests.push({ ref: { type: "ref/resource", uri }, argument: { name, value: "" } });
      }
      for (const params of limitItems(server, requests, "completions")) {
        const exchange = await server.request("completion/complete", params);
        // A server need not complete every argument.
        if (!exchange.declined) assert.result(exchange);
      }
    },
  }),
  check("completion-unknown", "server/utilities/completion#error-handling", {
    from: "2025-03-26",
    capability: "completions",
    should: "Refuse a completion for a prompt that does not exist with -32602.",
    async run(server, assert) {
      const params = { ref: { type: "ref/prompt", name: UNKNOWN_NAME }, argument: { name: "name", value: "" } };
      const exchange = await server.request("completion/complete", params);
      assert.error(exchange, "a completion for an unknown prompt", ERROR_CODE.invalidParams);
    },
  }),
]);
