/** Prompts, and the completion of their arguments and of templates' variables. */
import type { JsonObject } from "../../../base/json.ts";
import { CODE } from "../../../mcp/protocol/messages.ts";
import { defineChecks, INVALID_PARAMS, UNKNOWN_NAME } from "../check.ts";
import { objectsIn } from "../exchange.ts";
import { limitItems, type ListItem, listItems } from "../lists.ts";
import { templateVariables } from "./resources.ts";

function argumentsOf(prompt: ListItem): JsonObject[] {
  return objectsIn(prompt.value.arguments).filter(({ name }) => typeof name === "string");
}

function requiredArguments(prompt: ListItem): string[] {
  return argumentsOf(prompt).filter(({ required }) => required === true).map(({ name }) => String(name));
}

export const PROMPTS = defineChecks({ capability: "prompts" }, [{
  id: "prompts-get",
  must: "Answer `prompts/get` for each listed prompt.",
  source: "server/prompts#getting-a-prompt",
  skipReason: "the server lists no prompt that accepts made-up arguments",
  async run(server, assert) {
    for (const prompt of limitItems(server, await listItems(server, "prompts"), "prompts")) {
      const required = requiredArguments(prompt);
      const args = Object.fromEntries(required.map((name) => [name, "1"]));
      const exchange = await server.request("prompts/get", { name: prompt.key, arguments: args });
      if (exchange.declined && (required.length > 0 || exchange.code === CODE.missingCapability)) continue;
      const mayHaveReason = exchange.declined && exchange.code !== INVALID_PARAMS;
      (mayHaveReason ? assert.orWarn : assert).result(exchange, `the prompt "${prompt.key}"`);
    }
  },
}, {
  id: "prompts-unknown",
  should: "Refuse a prompt that does not exist with -32602.",
  source: "server/prompts#error-handling",
  async run(server, assert) {
    assert.error(await server.request("prompts/get", { name: UNKNOWN_NAME }), "an unknown prompt", INVALID_PARAMS);
  },
}, {
  id: "prompts-missing-argument",
  should: "Refuse a prompt that lacks a required argument with -32602.",
  source: "server/prompts#error-handling",
  skipReason: "no prompt requires an argument",
  async run(server, assert) {
    const prompts = (await listItems(server, "prompts")).filter((prompt) => requiredArguments(prompt).length > 0);
    for (const { key: name } of limitItems(server, prompts, "prompts with arguments")) {
      const exchange = await server.request("prompts/get", { name, arguments: {} });
      assert.error(exchange, `the prompt "${name}" without its arguments`, INVALID_PARAMS);
    }
  },
}, {
  id: "completion",
  from: "2025-03-26",
  capability: "completions",
  must: "Answer `completion/complete` for the arguments of prompts and the variables of templates.",
  source: "server/utilities/completion#requesting-completions",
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
      if (!exchange.declined) assert.result(exchange, "completion/complete");
    }
  },
}, {
  id: "completion-unknown",
  from: "2025-03-26",
  capability: "completions",
  should: "Refuse a completion for a prompt that does not exist with -32602.",
  source: "server/utilities/completion#error-handling",
  async run(server, assert) {
    const params = { ref: { type: "ref/prompt", name: UNKNOWN_NAME }, argument: { name: "name", value: "" } };
    const exchange = await server.request("completion/complete", params);
    assert.error(exchange, "a completion for an unknown prompt", INVALID_PARAMS);
  },
}]);
