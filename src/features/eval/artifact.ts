import { causeOf } from "../../base/failure_codes.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { parseUntrustedJson } from "./parse_json.ts";
import type { Trial } from "./trial.ts";

/** A JSON document with everything that is needed to see why a trial passed or failed. */
export function artifactText(trial: Trial, runtime: JsonObject, redactor: Redactor): string {
  const { question, server } = trial;
  const mask = (value: Json | undefined): Json => redactor.maskJson(value ?? null, true);
  const artifact = {
    format_version: 1,
    id: mask(question.id),
    run: trial.run,
    passed: trial.passed,
    question: mask(question.text),
    expected_answer: mask(question.answer.text),
    actual_answer: mask(trial.answer),
    assertions: trial.assertions.map(({ name, failure }) =>
      failure
        ? { name, passed: false, cause: causeOf(failure), message: mask(failure.message) }
        : { name, passed: true }
    ),
    runtime: mask(runtime),
    server: mask(server && { protocol: server.protocolVersion, info: server.serverInfo }),
    tool_definitions: mask(trial.toolDefinitions),
    messages: mask(trial.messages),
    model_responses: mask(trial.modelResponses),
    mcp_trace: trial.mcpTrace.map(({ direction, text }) => ({
      direction,
      message: mask(parseUntrustedJson(text) ?? text),
    })),
  };
  return JSON.stringify(artifact, null, 2) + "\n";
}
