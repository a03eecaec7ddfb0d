/** Writes each attempt's files as soon as it is judged, so that an interruption loses none. */
import { type Failure, failuresOf, usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import { artifactPath, writeArtifact } from "./artifacts.ts";
import { freeze, frozenPath } from "./freeze.ts";
import type { Question } from "./question.ts";
import type { Attempt } from "./transcript.ts";

/** The artifacts and the frozen rondos of one run, in those folders that were asked for. */
export class CaseFiles {
  /** Why files were not written. The run goes on, and fails at its end. */
  readonly troubles: Failure[] = [];
  readonly #frozen = new Set<Question>();

  constructor(
    private readonly folders: { artifacts?: string; frozen?: string },
    private readonly server: ServerSpec,
    private readonly host: Host,
  ) {}

  /** The files of a first run. */
  paths(questions: readonly Question[]): string[] {
    const { artifacts, frozen } = this.folders;
    if (artifacts === "" || frozen === "") throw usageError("--artifacts and --freeze need a folder's name");
    return questions.flatMap(({ slug }) => [
      ...artifacts ? [artifactPath(artifacts, slug, 1)] : [],
      ...frozen ? [frozenPath(frozen, slug)] : [],
    ]);
  }

  /** Writes an attempt's artifact, and its rondo if it is the first of its question's to pass. */
  write(attempt: Attempt, runtime: JsonObject): void {
    const { artifacts, frozen } = this.folders;
    if (artifacts) this.#attempt(() => writeArtifact(artifacts, attempt, runtime, this.host.redactor));
    if (!frozen || !attempt.passed || this.#frozen.has(attempt.question)) return;
    this.#attempt(() => freeze(frozen, attempt, this.server, this.host) && this.#frozen.add(attempt.question));
  }

  /** What was written, for the summary. */
  remarks(): string[] {
    const { artifacts, frozen } = this.folders;
    const replay = this.#frozen.size > 0 ? `; replay: ocarina play --snapshot ${frozen}` : "";
    return [
      ...artifacts ? [`artifacts are in ${artifacts}`] : [],
      ...frozen ? [`froze ${plural(this.#frozen.size, "case")}${replay}`] : [],
    ];
  }

  #attempt(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.troubles.push(...failuresOf(error));
    }
  }
}
