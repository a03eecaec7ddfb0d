/** `output_schema`: a tool's structured content must match the schema that the tool declares. */
import { createFailure, EXIT, type Failure, failuresOf } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import { STATELESS } from "../../mcp/protocol/messages.ts";
import { findErrorResultRefusal, findRefusal, mayBeRefused } from "../../schema/clients/output_schema.ts";
import { refusalText } from "../../schema/clients/refusal.ts";
import { findViolations } from "../../schema/validate.ts";
import { violationText } from "../../schema/violation.ts";
import { nonEmpty } from "../field.ts";
import { isOn } from "../yaml/nodes.ts";
import { checkFailure, type CheckInput, type CheckType } from "./check_type.ts";

const MAX_VIOLATIONS_SHOWN = 20;
const hint = "output_schema: false under expect turns this check off";

async function validate(schema: Json, structured: Json | undefined): Promise<Failure[]> {
  if (structured === undefined) {
    return [checkFailure("the tool declares an outputSchema, and returned no structuredContent", { hint })];
  }
  try {
    const violations = await findViolations(schema, structured);
    if (violations.length === 0) return [];
    const [first, ...others] = violations.slice(0, MAX_VIOLATIONS_SHOWN).map(violationText);
    const notes = others.map((text) => ({ label: "violation", text }));
    const message = `the structuredContent does not match the tool's outputSchema: ${first}`;
    return [checkFailure(message, { hint, notes, actual: JSON.stringify(structured) })];
  } catch (error) {
    return failuresOf(error).map((failure) => ({ ...failure, hint }));
  }
}

/** Warns of what passes here, and fails in an official client. */
async function warnOfRefusal({ attempt, variables }: CheckInput): Promise<void> {
  const { reply, isError, prepared } = attempt;
  const { name, outputSchema } = prepared.tool?.definition ?? {};
  if (!isObject(outputSchema)) return;
  const options = { includesV1: prepared.tool?.revision !== STATELESS, value: reply.result!.structuredContent };
  const refusal = await (isError ? findErrorResultRefusal : findRefusal)(outputSchema, options);
  if (refusal) variables.warn(refusalText(refusal, `the output of the tool "${name}"`));
}

async function validateAndWarn(schema: Json, input: CheckInput): Promise<Failure[]> {
  const failures = await validate(schema, input.attempt.reply.result!.structuredContent);
  if (failures.length === 0 && isObject(schema) && mayBeRefused(schema)) await warnOfRefusal(input);
  return failures;
}

export const outputSchema: CheckType<boolean> = {
  field: nonEmpty("boolean", "The structured content matches the tool's outputSchema. On by default."),
  subject: "reply",
  implied: true,
  everyPage: true,
  compile: (node) => isOn(node),
  run(_on, input) {
    const { attempt, source } = input;
    const { reply: { result }, isError, prepared: { tool } } = attempt;
    if (!tool || !result) return [];
    if (isError) return result.structuredContent === undefined ? [] : warnOfRefusal(input).then(() => []);
    const { definition } = tool;
    if (definition?.outputSchema != null) return validateAndWarn(definition.outputSchema, input);
    // Under `defaults` the check is for the tools that have a schema. Without a definition, nobody knows which do.
    const needsSchema = definition ? source === "step" : source !== "implied" || result.structuredContent != null;
    if (!needsSchema) return [];
    const reason = definition ? "the tool declares no outputSchema" : "the tool's definition is not available";
    return [createFailure(EXIT.failed, `cannot validate the output: ${reason}`, { hint })];
  },
};
