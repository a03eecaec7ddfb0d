/** The definitions of tools, and calls to those that are read-only. */
import { messageOf } from "../../../base/errors.ts";
import { isObject, objectsIn, tryParseJson } from "../../../base/json.ts";
import { ERROR_CODE } from "../../../mcp/protocol/messages.ts";
import { wrappedResult } from "../../../mcp/protocol/result_text.ts";
import { annotationProblem, annotationsOf } from "../../../mcp/transport/http/mirrored_headers.ts";
import { findViolations } from "../../../schema/validate.ts";
import { violationText } from "../../../schema/violation.ts";
import type { Assertions } from "../assertions.ts";
import { check, forEach, type RunCheck, withDefaults } from "../check.ts";
import { UNKNOWN_NAME, WITHOUT_SESSIONS } from "../check.ts";
import { NoAnswerError, TolerableError } from "../exchange.ts";
import { listed, type ListItem } from "../lists.ts";
import { findSchemaDefect } from "../schema_validity.ts";
import { gaveData, sampleCalls, succeeded, successfulCalls, validity, wrongTypeCalls } from "../tool_calls.ts";

export const FOR_TOOLS = { capability: "tools", skipReason: "the server lists no tools" } as const;

function checkSchemas(field: "inputSchema" | "outputSchema"): RunCheck {
  return forEach(listed("tools"), (tool, assert, { revision }) => {
    if (field === "outputSchema" && tool.value[field] == null) return;
    const defect = findSchemaDefect(tool.value[field], revision);
    (defect?.certain ? assert : assert.orWarn).ok(!defect, tool, `the ${field} of "${tool.key}" ${defect?.text}`);
  });
}

/** A tool may just be slow, so a missing answer is certain to be a fault only if the server died. */
function reportNoAnswer(assert: Assertions, tool: ListItem, error: NoAnswerError): void {
  (error instanceof TolerableError ? assert.orWarn : assert).fail(error, `the tool "${tool.key}": ${error.message}`);
}

export const TOOLS = withDefaults(FOR_TOOLS, [
  check("tools-name-format", "server/tools#tool-names", {
    from: "2025-11-25",
    should: "Name each tool with 1 to 128 ASCII letters, digits, underscores, hyphens and dots.",
    run: forEach(listed("tools"), (tool, assert) => {
      const { length } = tool.key;
      const forbidden = /[^\w.-]/u.exec(tool.key);
      if (forbidden) assert.fail(tool, `the tool name "${tool.key}" has a "${forbidden[0]}"`);
      else assert.ok(length >= 1 && length <= 128, tool, `the tool name "${tool.key}" has ${length} characters`);
    }),
  }),
  check("tools-description", "server/tools#tool", {
    advice: "Give each tool a `description`: a model chooses tools by it.",
    run: forEach(listed("tools"), (tool, assert) => {
      const { description } = tool.value;
      const isDescribed = typeof description === "string" && description.trim() !== "";
      assert.ok(isDescribed, tool, `the tool "${tool.key}" has no description`);
    }),
  }),
  check("tools-input-schema", "server/tools#tool", {
    must: "Give each tool an `inputSchema` that is valid in its dialect (2020-12 unless `$schema` names another).",
    run: checkSchemas("inputSchema"),
  }),
  check("tools-output-schema", "server/tools#output-schema", {
    from: "2025-06-18",
    must: "Make each `outputSchema` valid in its dialect.",
    skipReason: "no tool has an outputSchema",
    run: checkSchemas("outputSchema"),
  }),
  check("tools-header-marks", "server/tools#x-mcp-header", {
    ...WITHOUT_SESSIONS,
    must: "Put `x-mcp-header` only on plain string, integer or boolean properties, each with a header name of its own.",
    skipReason: "no tool has an x-mcp-header",
    run: forEach(listed("tools"), (tool, assert) => {
      if (annotationsOf(tool.value).length === 0) return;
      const problem = annotationProblem(tool.value);
      assert.ok(!problem, tool, `clients must drop the tool "${tool.key}": ${problem}`);
    }),
  }),
  check("tools-unknown", "server/tools#error-handling", {
    advice: "Answer a call to a tool that does not exist with a JSON-RPC error such as -32602, not with a result.",
    async run(server, assert) {
      const exchange = await server.request("tools/call", { name: UNKNOWN_NAME, arguments: {} });
      assert.ok(exchange.error, exchange, `a call to an unknown tool got ${exchange.outcome}`);
    },
  }),
  check("tools-call", "server/tools#calling-tools", {
    must: "Answer a call to each listed tool with a result or an error of that tool.",
    skipReason: "no tool has readOnlyHint: true",
    async run(server, assert) {
      const calls = await sampleCalls(server);
      const names = calls.filter((call) => !succeeded(call)).map(({ tool }) => tool.key);
      const remark = `the output of ${names.join(", ")} was not seen: a call with made-up arguments gave none`;
      if (names.length > 0) server.remarks.add(remark);
      for (const { tool, args, exchange } of calls) {
        if (exchange instanceof NoAnswerError) reportNoAnswer(assert, tool, exchange);
        else if (exchange.code === ERROR_CODE.internal && await validity(tool, args) === "valid") {
          // Made-up arguments may be valid and still mean nothing to the tool.
          assert.warn(exchange, `a valid call to "${tool.key}" got ${exchange.outcome}`);
        } else if (exchange.declined) assert.pass(exchange);
        else assert.result(exchange, `a call to the listed tool "${tool.key}"`);
      }
    },
  }),
  check("tools-structured-output", "server/tools#output-schema", {
    from: "2025-06-18",
    must: "Return `structuredContent` that matches the tool's `outputSchema`, if it has one.",
    skipReason: "no read-only tool with an outputSchema gave a result",
    run: forEach(successfulCalls, async ({ tool: { key: name, value: { outputSchema } }, exchange }, assert) => {
      if (outputSchema == null) return;
      const output = exchange.result!.structuredContent;
      if (output === undefined) return assert.fail(exchange, `"${name}" returned no structuredContent`);
      try {
        const [first] = (await findViolations(outputSchema, output)).map(violationText);
        assert.ok(!first, exchange, `the output of "${name}" breaks its schema at ${first}`);
      } catch (error) {
        assert.warn(exchange, `the output of "${name}" was not checked: ${messageOf(error)}`);
      }
    }),
  }),
  check("tools-structured-text", "server/tools#structured-content", {
    from: "2025-06-18",
    should: "Repeat `structuredContent` as JSON in a text block, for clients that read only `content`.",
    skipReason: "no read-only tool returned structuredContent",
    run: forEach(successfulCalls, ({ tool, exchange }, assert) => {
      const { content, structuredContent } = exchange.result!;
      if (structuredContent == null) return;
      const blocks = objectsIn(content).filter(({ type, text }) => type === "text" && typeof text === "string");
      const values = blocks.map(({ text }) => tryParseJson(text as string));
      // Serializers differ in nulls and names, so any object is accepted. But a text such as `3` repeats no object.
      const needsObject = isObject(structuredContent) && wrappedResult(structuredContent) === undefined;
      const hasJson = values.some((value) => needsObject ? isObject(value) : value !== undefined);
      assert.ok(hasJson, exchange, `"${tool.key}" returned structuredContent, and no text block with JSON`);
    }),
  }),
  check("tools-wrong-argument", "server/tools#security-considerations", {
    must: "Validate a tool's arguments: refuse one of a type that its `inputSchema` forbids.",
    skipReason: "no read-only tool has a typed argument, or none answered differently for a wrong one",
    run: forEach(wrongTypeCalls, (call, assert) => {
      const { tool, exchange } = call;
      const argument = `a "${call.argument}" of the wrong type`;
      if (exchange instanceof NoAnswerError) reportNoAnswer(assert, tool, exchange);
      else if (succeeded(call)) {
        // A tool that refuses in words alone has validated its input, which is all that the rule asks.
        (gaveData(call) ? assert : assert.orWarn).fail(exchange, `"${tool.key}" gave no error for ${argument}`);
      } else {
        const isRefused = exchange.result || exchange.error;
        assert.ok(isRefused, exchange, `a call to "${tool.key}" with ${argument} got ${exchange.outcome}`);
      }
    }),
  }),
  check("tools-input-error", "server/tools#error-handling", {
    from: "2025-11-25",
    advice: "Report a wrong argument in a result with `isError`, which the model sees, not as a JSON-RPC error.",
    skipReason: "no tool refused a wrong argument",
    run: forEach(wrongTypeCalls, (call, assert) => {
      const { tool, argument, exchange } = call;
      if (succeeded(call) || exchange instanceof NoAnswerError || exchange.code === ERROR_CODE.headerMismatch) return;
      if (exchange.reply) assert.result(exchange, `a wrong "${argument}" for "${tool.key}"`);
    }),
  }),
]);
