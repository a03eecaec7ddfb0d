import { messageOf } from "../../../base/errors.ts";
import { isObject, tryParseJson } from "../../../base/json.ts";
import { wrappedResult } from "../../../mcp/protocol/result_text.ts";
import { headerFault, marksOf } from "../../../mcp/transport/http/mirrored_headers.ts";
import { CODE } from "../../../mcp/protocol/messages.ts";
import { findViolations } from "../../../schema/validate.ts";
import { violationText } from "../../../schema/violation.ts";
import type { Assertions } from "../assertions.ts";
import { defineChecks, UNKNOWN_NAME, WITHOUT_SESSIONS } from "../check.ts";
import { NoAnswerError, objectsIn } from "../exchange.ts";
import { type ListItem, listItems } from "../lists.ts";
import { findSchemaDefect } from "../schema_validity.ts";
import type { ServerUnderTest } from "../server.ts";
import { sampleCalls, succeeded, successfulCalls, validity, wrongTypeCalls } from "../tool_calls.ts";

const INTERNAL_ERROR = -32603;
export const FOR_TOOLS = { capability: "tools", skipReason: "the server lists no tools" } as const;

async function assertValidSchemas(server: ServerUnderTest, assert: Assertions, field: "inputSchema" | "outputSchema") {
  for (const tool of await listItems(server, "tools")) {
    if (field === "outputSchema" && tool.value[field] == null) continue;
    const defect = findSchemaDefect(tool.value[field], server.revision);
    (defect?.certain ? assert : assert.orWarn).ok(!defect, tool, `the ${field} of "${tool.key}" ${defect?.text}`);
  }
}

/** A tool may just be slow, so a missing answer is certain to be a fault only if the server died. */
function reportNoAnswer(assert: Assertions, tool: ListItem, error: NoAnswerError): void {
  (error.tolerable ? assert.orWarn : assert).fail(error, `the tool "${tool.key}": ${error.message}`);
}

export const TOOLS = defineChecks(FOR_TOOLS, [{
  id: "tools-name-format",
  from: "2025-11-25",
  should: "Name each tool with 1 to 128 ASCII letters, digits, underscores, hyphens and dots.",
  source: "server/tools#tool-names",
  async run(server, assert) {
    for (const tool of await listItems(server, "tools")) {
      const { length } = tool.key;
      const forbidden = /[^\w.-]/u.exec(tool.key);
      if (forbidden) assert.fail(tool, `the tool name "${tool.key}" has a "${forbidden[0]}"`);
      else assert.ok(length >= 1 && length <= 128, tool, `the tool name "${tool.key}" has ${length} characters`);
    }
  },
}, {
  id: "tools-description",
  should: "Give each tool a `description`: a model chooses tools by it.",
  source: "server/tools#tool",
  async run(server, assert) {
    for (const tool of await listItems(server, "tools")) {
      const { description } = tool.value;
      const isDescribed = typeof description === "string" && description.trim() !== "";
      assert.ok(isDescribed, tool, `the tool "${tool.key}" has no description`);
    }
  },
}, {
  id: "tools-input-schema",
  must: "Give each tool an `inputSchema` that is valid in its dialect (2020-12 unless `$schema` names another).",
  source: "server/tools#tool",
  run: (server, assert) => assertValidSchemas(server, assert, "inputSchema"),
}, {
  id: "tools-output-schema",
  from: "2025-06-18",
  must: "Make each `outputSchema` valid in its dialect.",
  source: "server/tools#output-schema",
  skipReason: "no tool has an outputSchema",
  run: (server, assert) => assertValidSchemas(server, assert, "outputSchema"),
}, {
  id: "tools-header-marks",
  ...WITHOUT_SESSIONS,
  must: "Put `x-mcp-header` only on plain string, integer or boolean properties, each with a header name of its own.",
  source: "server/tools#x-mcp-header",
  skipReason: "no tool has an x-mcp-header",
  async run(server, assert) {
    for (const tool of await listItems(server, "tools")) {
      if (marksOf(tool.value).length === 0) continue;
      const problem = headerFault(tool.value);
      assert.ok(!problem, tool, `clients must drop the tool "${tool.key}": ${problem}`);
    }
  },
}, {
  id: "tools-unknown",
  should: "Answer a call to a tool that does not exist with a JSON-RPC error such as -32602, not with a result.",
  source: "server/tools#error-handling",
  async run(server, assert) {
    const exchange = await server.request("tools/call", { name: UNKNOWN_NAME, arguments: {} });
    assert.ok(exchange.error, exchange, `a call to an unknown tool got ${exchange.outcome}`);
  },
}, {
  id: "tools-call",
  must: "Answer a call to each listed tool with a result or an error of that tool.",
  source: "server/tools#calling-tools",
  skipReason: "no tool has readOnlyHint: true",
  async run(server, assert) {
    const calls = await sampleCalls(server);
    const names = calls.filter((call) => !succeeded(call)).map(({ tool }) => tool.key);
    if (names.length > 0) {
      server.remarks.add(`the output of ${names.join(", ")} was not seen: a call with made-up arguments gave none`);
    }
    for (const { tool, args, exchange } of calls) {
      if (exchange instanceof NoAnswerError) reportNoAnswer(assert, tool, exchange);
      else if (exchange.code === INTERNAL_ERROR && await validity(tool, args) === "valid") {
        // Made-up arguments may be valid and still mean nothing to the tool.
        assert.warn(exchange, `a valid call to "${tool.key}" got ${exchange.outcome}`);
      } else if (exchange.declined) assert.pass(exchange);
      else assert.result(exchange, `a call to the listed tool "${tool.key}"`);
    }
  },
}, {
  id: "tools-structured-output",
  from: "2025-06-18",
  must: "Return `structuredContent` that matches the tool's `outputSchema`, if it has one.",
  source: "server/tools#output-schema",
  skipReason: "no read-only tool with an outputSchema gave a result",
  async run(server, assert) {
    for (const { tool: { key: name, value: { outputSchema } }, exchange } of await successfulCalls(server)) {
      if (outputSchema == null) continue;
      const output = exchange.result!.structuredContent;
      if (output === undefined) {
        assert.fail(exchange, `"${name}" returned no structuredContent`);
        continue;
      }
      try {
        const [first] = (await findViolations(outputSchema, output)).map(violationText);
        assert.ok(!first, exchange, `the output of "${name}" breaks its schema at ${first}`);
      } catch (error) {
        assert.warn(exchange, `the output of "${name}" was not checked: ${messageOf(error)}`);
      }
    }
  },
}, {
  id: "tools-structured-text",
  from: "2025-06-18",
  should: "Repeat `structuredContent` as JSON in a text block, for clients that read only `content`.",
  source: "server/tools#structured-content",
  skipReason: "no read-only tool returned structuredContent",
  async run(server, assert) {
    for (const { tool, exchange } of await successfulCalls(server)) {
      const { content, structuredContent } = exchange.result!;
      if (structuredContent == null) continue;
      const blocks = objectsIn(content).filter(({ type, text }) => type === "text" && typeof text === "string");
      const values = blocks.map(({ text }) => tryParseJson(text as string));
      // Serializers differ in nulls and names, so any object is accepted. But a text such as `3` repeats no object.
      const needsObject = isObject(structuredContent) && wrappedResult(structuredContent) === undefined;
      const hasJson = values.some((value) => needsObject ? isObject(value) : value !== undefined);
      assert.ok(hasJson, exchange, `"${tool.key}" returned structuredContent, and no text block with JSON`);
    }
  },
}, {
  id: "tools-wrong-argument",
  must: "Validate a tool's arguments: refuse one of a type that its `inputSchema` forbids.",
  source: "server/tools#security-considerations",
  skipReason: "no read-only tool with a typed argument accepted made-up arguments",
  async run(server, assert) {
    for (const call of await wrongTypeCalls(server)) {
      const { tool, exchange } = call;
      const argument = `a "${call.argument}" of the wrong type`;
      if (exchange instanceof NoAnswerError) reportNoAnswer(assert, tool, exchange);
      else if (exchange.result) assert.ok(!succeeded(call), exchange, `"${tool.key}" gave no error for ${argument}`);
      else assert.ok(exchange.error, exchange, `a call to "${tool.key}" with ${argument} got ${exchange.outcome}`);
    }
  },
}, {
  id: "tools-input-error",
  from: "2025-11-25",
  should: "Report a wrong argument in a result with `isError`, which the model sees, not as a JSON-RPC error.",
  source: "server/tools#error-handling",
  skipReason: "no tool refused a wrong argument",
  async run(server, assert) {
    const refused = (await wrongTypeCalls(server)).filter((call) => !succeeded(call));
    for (const { tool, argument, exchange } of refused) {
      if (exchange instanceof NoAnswerError || !exchange.reply || exchange.code === CODE.headerMismatch) continue;
      assert.result(exchange, `a wrong "${argument}" for "${tool.key}"`);
    }
  },
}]);
