/** Writes each trial's artifact and frozen rondo as soon as it ends, so that an interruption loses none. */
import { join } from "node:path";
import { assertWritable } from "../../base/atomic_write.ts";
import { type Failure, failuresOf } from "../../base/errors.ts";
import { causeOf } from "../../base/failure_codes.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import { writeMaskedFile } from "../../secrets/masked_file.ts";
import { isFrozenRondo, writeFrozenRondo } from "./freeze.ts";
import { parseUntrustedJson } from "./parse_json.ts";
import type { Question } from "./question.ts";
import type { Trial } from "./trial.ts";

export interface CaseFileOptions {
  server: ServerSpec;
  artifactsDir?: string;
  freezeDir?: string;
  /** Throws if writing to this path would replace one of the user's files. */
  assertReplaceable(path: string, existing: { isFrozenRondo: boolean }): void;
}

/** Writes a JSON file with everything that is needed to see why a trial passed or failed. */
function writeArtifact(path: string, trial: Trial, runtime: JsonObject, { redactor }: Host): void {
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

export class CaseFiles {
  /** Why files were not written. The run continues, and fails at its end. */
  readonly failures: Failure[] = [];
  readonly #frozen = new Set<Question>();

  constructor(private readonly options: CaseFileOptions, private readonly host: Host) {}

  /** Finds out before the run that the files of the first repeat can be written. */
  assertWritable(questions: readonly Question[]): void {
    const { artifactsDir, freezeDir, assertReplaceable } = this.options;
    for (const { slug } of questions) {
      const paths = [artifactsDir && join(artifactsDir, `${slug}.json`), freezeDir && join(freezeDir, `${slug}.yaml`)];
      for (const path of paths.filter((each) => each !== undefined)) {
        assertReplaceable(path, { isFrozenRondo: isFrozenRondo(path) });
        assertWritable(path);
      }
    }
  }

  /** Only the first trial that passes is frozen for each question. */
  write(trial: Trial, runtime: JsonObject): void {
    const { artifactsDir, freezeDir, server } = this.options;
    const { question, run } = trial;
    const name = run > 1 ? `${question.slug}.run${run}.json` : `${question.slug}.json`;
    if (artifactsDir) this.#try(() => writeArtifact(join(artifactsDir, name), trial, runtime, this.host));
    if (!freezeDir || !trial.passed || this.#frozen.has(question)) return;
    this.#try(() => {
      const isWritten = writeFrozenRondo(join(freezeDir, `${question.slug}.yaml`), trial, server, this.host);
      if (isWritten) this.#frozen.add(question);
      else this.host.warn(`${question.id} is not frozen: the model only listed resource templates`);
    });
  }

  remarks(): string[] {
    const { artifactsDir, freezeDir } = this.options;
    const remarks = artifactsDir ? [`artifacts are in ${artifactsDir}`] : [];
    const replay = this.#frozen.size > 0 ? `; replay: ocarina play --snapshot ${freezeDir}` : "";
    if (freezeDir) remarks.push(`froze ${plural(this.#frozen.size, "case")}${replay}`);
    return remarks;
  }

  #try(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.failures.push(...failuresOf(error));
    }
  }
}
