/** One JSON file for each attempt, with all that is needed to see why it passed or failed. */
import { join } from "node:path";
import { writeAtomically } from "../../base/atomic_write.ts";
import { runError } from "../../base/errors.ts";
import { causeOf } from "../../base/failure_codes.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { readableJson } from "./readable_json.ts";
import type { Attempt } from "./transcript.ts";

const FORMAT_VERSION = 1;

/** Writes a text that was masked, unless a scan still finds a secret in it. */
export function writeScanned(path: string, text: string, redactor: Redactor): void {
  const leaks = redactor.leaks(text).map(({ what }) => what);
  if (leaks.length > 0) {
    throw runError(`${path} was not written: after masking it still held ${leaks.join(", ")}`, { code: "leak" });
  }
  writeAtomically(path, text);
}

/** Where an attempt's artifact goes. */
export function artifactPath(folder: string, slug: string, run: number): string {
  return join(folder, `${slug}${run > 1 ? `.run${run}` : ""}.json`);
}

/** Writes an attempt's artifact. `runtime` is the evidence of which model answered. */
export function writeArtifact(folder: string, attempt: Attempt, runtime: JsonObject, redactor: Redactor): void {
  const { question, server } = attempt;
  const mask = (value: Json | undefined): Json => redactor.maskJson(value ?? null, true);
  const artifact = {
    format_version: FORMAT_VERSION,
    id: mask(question.id),
    run: attempt.run,
    passed: attempt.passed,
    question: mask(question.text),
    expected_answer: mask(question.answer.text),
    actual_answer: mask(attempt.answer),
    assertions: attempt.assertions.map(({ name, failure }) => ({
      name,
      passed: !failure,
      ...failure && { cause: causeOf(failure), message: mask(failure.message) },
    })),
    runtime: mask(runtime),
    server: mask(server && { protocol: server.protocolVersion, info: server.serverInfo }),
    tool_definitions: mask(attempt.functions),
    messages: mask(attempt.messages),
    model_responses: mask(attempt.responses),
    mcp_trace: attempt.frames.map(({ direction, text }) => ({ direction, message: mask(readableJson(text) ?? text) })),
  };
  const path = artifactPath(folder, question.slug, attempt.run);
  writeScanned(path, JSON.stringify(artifact, null, 2) + "\n", redactor);
}
