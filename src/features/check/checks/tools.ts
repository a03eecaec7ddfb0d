/** Tools: their definitions, and calls to those that are read-only. */
import { isObject, tryParseJson } from "../../../base/json.ts";
import { loneResult } from "../../../engine/output.ts";
import { headerFault, marksOf } from "../../../mcp/transport/http/mirrored_headers.ts";
import { CODE } from "../../../mcp/protocol/messages.ts";
import { schemaViolations } from "../../../schema/validate.ts";
import { type Check, doubtOf, inTurn, type Observation, seen, UNKNOWN_NAME, WITHOUT_SESSIONS } from "../check.ts";
import { Broken, codeOf, type Exchange, got, objectsIn } from "../exchange.ts";
import { itemsOf } from "../listings.ts";
import type { Probe } from "../probe.ts";
import { schemaValidity } from "../schema_validity.ts";
import { goodCalls, isValid, succeeded, type ToolCall, wrongCalls } from "../tool_calls.ts";

const INTERNAL_ERROR = -32603;
const NO_WRONG_CALL = "no read-only tool with a typed argument took the arguments that were made for it";

/** What every check of the tools' definitions has. */
export const OF_TOOLS = { needs: "tools", without: "the server lists no tools" } as const;

const validSchemas = (field: string) => async (probe: Probe): Promise<Observation[]> =>
  (await itemsOf(probe, "tools")).filter(({ value }) => field === "inputSchema" || value[field] != null).map((tool) => {
    const { fault, doubt } = schemaValidity(tool.value[field], probe.revision), its = `the ${field} of "${tool.key}"`;
    return { evidence: tool, fault: fault && `${its} ${fault}`, doubt: doubt && `${its} ${doubt}` };
  });

/** A tool may just be slow, so only a server that dies of a call is at fault. */
function observe({ tool, outcome }: ToolCall, faultOf: (exchange: Exchange) => string | false): Observation {
  if (!(outcome instanceof Broken)) return seen(outcome, faultOf(outcome));
  const { evidence } = doubtOf(outcome), words = `the tool "${tool.key}": ${outcome.message}`;
  return outcome.excusable ? { evidence, doubt: words } : seen(evidence, words);
}

/** The checks. */
export const TOOLS: Check[] = [{
  id: "tools-name-format",
  level: "SHOULD",
  from: "2025-11-25",
  ...OF_TOOLS,
  rule: "Name each tool with 1 to 128 ASCII letters, digits, underscores, hyphens and dots.",
  source: "server/tools#tool-names",
  run: async (probe) =>
    (await itemsOf(probe, "tools")).map((tool) => {
      const { key } = tool, other = /[^\w.-]/u.exec(key), its = `the tool name "${key}" has`;
      return seen(
        tool,
        other ? `${its} a "${other[0]}"` : (!key || key.length > 128) && `${its} ${key.length} characters`,
      );
    }),
}, {
  id: "tools-description",
  level: "SHOULD",
  ...OF_TOOLS,
  rule: "Give each tool a `description`: a model chooses tools by it.",
  source: "server/tools#tool",
  run: async (probe) =>
    (await itemsOf(probe, "tools")).map((tool) => {
      const { description } = tool.value, has = typeof description === "string" && description.trim() !== "";
      return seen(tool, !has && `the tool "${tool.key}" has no description`);
    }),
}, {
  id: "tools-input-schema",
  level: "MUST",
  ...OF_TOOLS,
  rule: "Give each tool an `inputSchema` that is valid in its dialect (2020-12 unless `$schema` names another).",
  source: "server/tools#tool",
  run: validSchemas("inputSchema"),
}, {
  id: "tools-output-schema",
  level: "MUST",
  from: "2025-06-18",
  needs: "tools",
  rule: "Make each `outputSchema` valid in its dialect.",
  source: "server/tools#output-schema",
  without: "no tool has an outputSchema",
  run: validSchemas("outputSchema"),
}, {
  id: "tools-header-marks",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  needs: "tools",
  rule: "Put `x-mcp-header` only on plain string, integer or boolean properties, each with a header name of its own.",
  source: "server/tools#x-mcp-header",
  without: "no tool has an x-mcp-header",
  run: async (probe) =>
    (await itemsOf(probe, "tools")).filter(({ value }) => marksOf(value).length > 0).map((tool) => {
      const fault = headerFault(tool.value);
      return seen(tool, fault && `clients must drop the tool "${tool.key}": ${fault}`);
    }),
}, {
  id: "tools-unknown",
  level: "SHOULD",
  needs: "tools",
  rule: "Answer a call to a tool that does not exist with a JSON-RPC error such as -32602, not with a result.",
  source: "server/tools#error-handling",
  async run(probe) {
    const asked = await probe.ask("tools/call", { name: UNKNOWN_NAME, arguments: {} });
    return [seen(asked, !asked.error && `a call to an unknown tool got ${got(asked)}`)];
  },
}, {
  id: "tools-call",
  level: "MUST",
  needs: "tools",
  rule: "Answer a call to each listed tool with a result or an error of that tool.",
  source: "server/tools#calling-tools",
  without: "no tool has readOnlyHint: true",
  async run(probe) {
    const calls = await goodCalls(probe),
      refused = calls.filter((call) => !succeeded(call)).map(({ tool }) => tool.key);
    if (refused.length > 0) {
      probe.remarks.add(`the output of ${refused.join(", ")} was not seen: a call with made-up arguments gave none`);
    }
    return inTurn(calls, async (call): Promise<Observation[]> => {
      const { tool, outcome } = call;
      // Made-up arguments may fit the schema and still mean nothing to the tool, so this is no sure fault.
      if (!(outcome instanceof Broken) && codeOf(outcome) === INTERNAL_ERROR && await isValid(call)) {
        return [{ evidence: outcome, doubt: `a valid call to "${tool.key}" got ${got(outcome)}` }];
      }
      return [observe(call, (asked) => {
        const answered = asked.result || (asked.error && codeOf(asked) !== CODE.methodNotFound);
        return !answered && `a call to the listed tool "${tool.key}" got ${got(asked)}`;
      })];
    });
  },
}, {
  id: "tools-structured-output",
  level: "MUST",
  from: "2025-06-18",
  needs: "tools",
  rule: "Return `structuredContent` that fits the tool's `outputSchema`, where it has one.",
  source: "server/tools#output-schema",
  without: "no read-only tool with an outputSchema gave a result",
  run: async (probe) =>
    inTurn((await goodCalls(probe)).filter(succeeded), async ({ tool: { key, value }, outcome }) => {
      const { outputSchema } = value, { structuredContent } = outcome.result;
      if (outputSchema == null) return [];
      if (structuredContent === undefined) return [seen(outcome, `"${key}" returned no structuredContent`)];
      return await schemaViolations(outputSchema, structuredContent).then(
        ([first]): Observation[] => [seen(outcome, first && `the output of "${key}" breaks its schema at ${first}`)],
        (error) => [{ evidence: outcome, doubt: `the output of "${key}" was not checked: ${error.message}` }],
      );
    }),
}, {
  id: "tools-structured-text",
  level: "SHOULD",
  from: "2025-06-18",
  needs: "tools",
  rule: "Repeat `structuredContent` as JSON in a text block, for clients that read only `content`.",
  source: "server/tools#structured-content",
  without: "no read-only tool returned structuredContent",
  run: async (probe) =>
    (await goodCalls(probe)).filter(succeeded).filter(({ outcome }) => outcome.result.structuredContent != null)
      .map(({ tool, outcome }) => {
        const { content, structuredContent } = outcome.result;
        const texts = objectsIn(content).flatMap(({ type, text }) =>
          type === "text" && typeof text === "string" ? text : []
        );
        // Serializers differ in nulls and names, so any object will do; but a text such as `3` repeats no object.
        const wantsObject = isObject(structuredContent) && loneResult(structuredContent) === undefined;
        const hasJson = texts.map(tryParseJson).some((value) => wantsObject ? isObject(value) : value !== undefined);
        return seen(outcome, !hasJson && `"${tool.key}" returned structuredContent, and no text block with JSON`);
      }),
}, {
  id: "tools-wrong-argument",
  level: "MUST",
  needs: "tools",
  rule: "Validate a tool's arguments: refuse one of a type that its `inputSchema` forbids.",
  source: "server/tools#security-considerations",
  without: NO_WRONG_CALL,
  run: async (probe) =>
    (await wrongCalls(probe)).map((call) =>
      observe(call, (asked) => {
        const tool = `"${call.tool.key}"`, wrong = `a "${call.argument}" of the wrong type`;
        if (!asked.result && !asked.error) return `a call to ${tool} with ${wrong} got ${got(asked)}`;
        return succeeded(call) && `${tool} gave no error for ${wrong}`;
      })
    ),
}, {
  id: "tools-input-error",
  level: "SHOULD",
  from: "2025-11-25",
  needs: "tools",
  rule: "Report a wrong argument in a result with `isError`, which the model sees, not as a JSON-RPC error.",
  source: "server/tools#error-handling",
  without: "no tool refused a wrong argument",
  run: async (probe) =>
    (await wrongCalls(probe)).filter((call) => !succeeded(call)).flatMap(({ tool, argument, outcome }) => {
      if (outcome instanceof Broken || !outcome.reply || codeOf(outcome) === CODE.headerMismatch) return [];
      return [seen(outcome, !outcome.result && `a wrong "${argument}" for "${tool.key}" got ${got(outcome)}`)];
    }),
}];
