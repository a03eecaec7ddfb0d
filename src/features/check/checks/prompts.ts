/** Prompts, and the completion of their arguments and of templates' variables. */
import type { JsonObject } from "../../../base/json.ts";
import { CODE } from "../../../mcp/protocol/messages.ts";
import { type Check, inTurn, INVALID_PARAMS, seen, UNKNOWN_NAME, wantError, wantResult } from "../check.ts";
import { codeOf, type Exchange, objectsIn } from "../exchange.ts";
import { firstFew, type Item, itemsOf } from "../listings.ts";
import type { Probe } from "../probe.ts";
import { variablesOf } from "./resources.ts";

const argumentsOf = ({ value }: Item): JsonObject[] =>
  objectsIn(value.arguments).filter(({ name }) => typeof name === "string");
const requiredOf = (prompt: Item): string[] =>
  argumentsOf(prompt).filter(({ required }) => required === true).map(({ name }) => String(name));

function complete(probe: Probe, ref: JsonObject, name: string): Promise<Exchange> {
  return probe.ask("completion/complete", { ref, argument: { name, value: "" } });
}

/** The checks. */
export const PROMPTS: Check[] = [{
  id: "prompts-get",
  level: "MUST",
  needs: "prompts",
  rule: "Answer `prompts/get` for each listed prompt.",
  source: "server/prompts#getting-a-prompt",
  without: "the server lists no prompt that takes made-up arguments",
  run: async (probe) =>
    inTurn(firstFew(probe, await itemsOf(probe, "prompts"), "prompts"), async (prompt) => {
      const required = requiredOf(prompt), args = Object.fromEntries(required.map((name) => [name, "1"]));
      const asked = await probe.ask("prompts/get", { name: prompt.key, arguments: args });
      const { fault } = wantResult(asked, `the prompt "${prompt.key}"`), code = codeOf(asked);
      if (!asked.error || code === CODE.methodNotFound) return [seen(asked, fault)];
      if (required.length > 0 || code === CODE.missingCapability) return [];
      return [code === INVALID_PARAMS ? seen(asked, fault) : { evidence: asked, doubt: fault }];
    }),
}, {
  id: "prompts-unknown",
  level: "SHOULD",
  needs: "prompts",
  rule: "Refuse a prompt that does not exist with -32602.",
  source: "server/prompts#error-handling",
  run: async (probe) => [
    wantError(await probe.ask("prompts/get", { name: UNKNOWN_NAME }), "an unknown prompt", INVALID_PARAMS),
  ],
}, {
  id: "prompts-missing-argument",
  level: "SHOULD",
  needs: "prompts",
  rule: "Refuse a prompt that lacks a required argument with -32602.",
  source: "server/prompts#error-handling",
  without: "no prompt requires an argument",
  async run(probe) {
    const demanding = (await itemsOf(probe, "prompts")).filter((prompt) => requiredOf(prompt).length > 0);
    return inTurn(firstFew(probe, demanding, "prompts with arguments"), async ({ key: name }) => {
      const asked = await probe.ask("prompts/get", { name, arguments: {} });
      return [wantError(asked, `the prompt "${name}" without its arguments`, INVALID_PARAMS)];
    });
  },
}, {
  id: "completion",
  level: "MUST",
  from: "2025-03-26",
  needs: "completions",
  rule: "Answer `completion/complete` for the arguments of prompts and the variables of templates.",
  source: "server/utilities/completion#requesting-completions",
  without: "no prompt or template has an argument that the server completes",
  async run(probe) {
    const ofPrompts = (await itemsOf(probe, "prompts")).flatMap((prompt) =>
      argumentsOf(prompt).slice(0, 1).map(({ name }) => ({ name, ref: { type: "ref/prompt", name: prompt.key } }))
    );
    const ofTemplates = (await itemsOf(probe, "resourceTemplates")).flatMap(({ key: uri }) =>
      (variablesOf(uri) ?? []).slice(0, 1).map((name) => ({ name, ref: { type: "ref/resource", uri } }))
    );
    return inTurn(firstFew(probe, [...ofPrompts, ...ofTemplates], "completions"), async ({ name, ref }) => {
      const asked = await complete(probe, ref, String(name));
      // A server need not complete every argument.
      return asked.error && codeOf(asked) !== CODE.methodNotFound ? [] : [wantResult(asked, "completion/complete")];
    });
  },
}, {
  id: "completion-unknown",
  level: "SHOULD",
  from: "2025-03-26",
  needs: "completions",
  rule: "Refuse to complete for a prompt that does not exist with -32602.",
  source: "server/utilities/completion#error-handling",
  async run(probe) {
    const asked = await complete(probe, { type: "ref/prompt", name: UNKNOWN_NAME }, "name");
    return [wantError(asked, "a completion for an unknown prompt", INVALID_PARAMS)];
  },
}];
