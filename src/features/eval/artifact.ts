import { causeOf } from "../../base/failure_codes.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { writeMaskedFile } from "../../secrets/masked_file.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { parseUntrustedJson } from "./parse_json.ts";
import type { Trial } from "./trial.ts";

/** Writes a JSON file with everything that is needed to see why a trial passed or failed. */
export function writeArtifact(path: string, trial: Trial, runtime: JsonObject, redactor: Redactor): void {
  const { question, server } = trial;
  const fields: Record<string, Json> = {
    format_version: 1,
    id: question.id,
    run: trial.run,
    passed: trial.passed,
    question: question.text,
    expected_answer: question.answer.text,
    actual_answer: trial.answer ?? null,
    assertions: trial.assertions.map(({ name, failure }) =>
      failure ? { name, passed: false, cause: causeOf(failure), message: failure.message } : { name, passed: true }
    ),
    runtime,
    server: server ? { protocol: server.protocolVersion, info: server.serverInfo } : null,
    tool_definitions: trial.toolDefinitions,
    messages: trial.messages,
    model_responses: trial.modelResponses,
    mcp_trace: trial.mcpTrace.map(({ direction, text }) => ({ direction, message: parseUntrustedJson(text) ?? text })),
  };
  // Only the values are masked, because a masked field name would break the format.
  function render(values: Json[]): string {
    const entries = Object.keys(fields).map((name, index) => [name, values[index]]);
    return JSON.stringify(Object.fromEntries(entries), null, 2) + "\n";
  }
  writeMaskedFile(path, { data: Object.values(fields), render }, redactor);
}
