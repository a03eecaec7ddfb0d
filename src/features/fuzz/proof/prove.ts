/** Plays a suspicion as a rondo on a new process, to see whether it is red for the suspected reason. */
import { formatDuration } from "../../../base/duration.ts";
import { type Failure, OcarinaError } from "../../../base/errors.ts";
import type { Writable } from "../../../language/yaml/write.ts";
import { type Call, isAccepted, scalarsIn } from "../call.ts";
import { kindOf } from "../kinds.ts";
import type { Pace } from "../pace.ts";
import type { Played, Stage } from "../stage.ts";
import { completeSteps, type Script, writeSteps, type WrittenStep } from "./steps.ts";
import type { Suspicion } from "./suspicion.ts";

const MAX_RELATED_CALLS = 12;
const LAST_CALLS = 2;

export interface Finding {
  suspicion: Suspicion;
  script: Script;
  /** `untried` means that the run ended first. */
  proof: "reproduced" | "not reproduced" | "untried";
}

export type RondoBody = { defaults: Writable; tests: { name: string; steps: WrittenStep[] }[] };

export function rondoBody({ kind, tool }: Suspicion, script: Script, timeoutMs: number): RondoBody {
  const { rule } = kindOf(kind);
  const tests = [{ name: `${tool}: ${rule}`, steps: writeSteps(script, rule) }];
  return { defaults: { timeout: formatDuration(timeoutMs) }, tests };
}

/** Ever more of the calls that came before a suspicion's own: none, the writes on the same things, all writes, and all. */
function earlierCalls({ steps }: Suspicion): Call[][] {
  const own = steps.flatMap(({ call }) => call ?? []);
  const all = own[0].history.slice(0, own[0].index).filter(({ outcome }) => outcome !== "lost" && outcome !== "slow");
  const writes = all.filter((call) => call.operation.action !== "read" && isAccepted(call));
  const mentioned = new Set(
    own.flatMap(({ args, found }) => [...scalarsIn(args), ...found.map(({ known }) => String(known.value))]),
  );
  const touches = ({ args, found }: Call): boolean =>
    [...scalarsIn(args), ...found.slice(0, 1).map(({ known }) => String(known.value))].some((value) =>
      mentioned.has(value)
    );
  // A refused call may have left a lock behind, and a crash may come a call late.
  const related = new Set([...writes.filter(touches).slice(-MAX_RELATED_CALLS), ...all.slice(-LAST_CALLS)]);
  const sets = [[], all.filter((call) => related.has(call)), writes, all];
  return sets.filter((set, index) => index === 0 || set.length > sets[index - 1].length);
}

/** `unprepared` failed before its last step. */
type Verdict = "red" | "green" | "unprepared";

function verdictOf(suspicion: Suspicion, { steps, crashes, warnings }: Played): Verdict {
  const { kind, failsWith = ["check_failed"], errorPattern, needsStrict } = suspicion;
  const failed = steps.find(({ status }) => status === "failed");
  if (!failed) {
    return (needsStrict && warnings.length > 0) || (kind === "crash" && crashes.length > 0) ? "red" : "green";
  }
  if (!failed.name.startsWith(kindOf(kind).rule)) return "unprepared";
  const isExpected = ({ code }: Failure): boolean => failsWith.includes(code);
  const isSameError = errorPattern === undefined || new RegExp(errorPattern).test(failed.output ?? "");
  return failed.failures.some(isExpected) && isSameError ? "red" : "green";
}

export class Prover {
  /** Once one rondo has needed unique names, all get them. */
  #hasUniqueNames = false;

  constructor(
    private readonly stage: Stage,
    private readonly pace: Pace,
    private readonly timeoutMs: number,
    /** Ends all playing. */
    private readonly signal: AbortSignal,
    private readonly toolsWithBadOutput: ReadonlySet<string>,
  ) {}

  /** A suspicion's own steps, before any is added or shrunk. */
  firstScript({ kind, steps }: Suspicion): Script {
    const uncheckedTools = kind === "output-schema" ? new Set<string>() : this.toolsWithBadOutput;
    return { steps, earlier: [], edits: [], hasUniqueNames: this.#hasUniqueNames, uncheckedTools };
  }

  async #play(suspicion: Suspicion, script: Script): Promise<Played> {
    await this.pace.wait(completeSteps(script).steps.length);
    try {
      return await this.stage.play(rondoBody(suspicion, script, this.timeoutMs), this.signal);
    } catch (error) {
      // A server's names may make a rondo that does not compile. That must not cost the run its other findings.
      if (!(error instanceof OcarinaError)) throw error;
      return { steps: [], crashes: [], warnings: [] };
    }
  }

  async #verdict(suspicion: Suspicion, script: Script): Promise<Verdict> {
    if (this.signal.aborted) return "green";
    const verdict = verdictOf(suspicion, await this.#play(suspicion, script));
    if (verdict !== "red" || !suspicion.control) return verdict;
    const { steps } = await this.#play(suspicion, { ...script, steps: suspicion.control });
    const failed = steps.find(({ status }) => status === "failed");
    if (this.signal.aborted) return "green";
    if (!failed) return steps.length > 0 ? "red" : "green";
    return failed.name.startsWith(kindOf(suspicion.kind).rule) ? "green" : "unprepared";
  }

  /** `depth` picks one of the sets of {@link earlierCalls}. */
  async reproduce(suspicion: Suspicion, depth: number): Promise<Script | undefined> {
    const earlier = earlierCalls(suspicion)[depth];
    if (!earlier) return undefined;
    const script = { ...this.firstScript(suspicion), earlier };
    const verdict = await this.#verdict(suspicion, script);
    if (verdict === "red") return script;
    if (verdict === "green" || script.hasUniqueNames) return undefined;
    const unique = { ...script, hasUniqueNames: true };
    if (await this.#verdict(suspicion, unique) !== "red") return undefined;
    this.#hasUniqueNames = true;
    return unique;
  }

  async isRed(suspicion: Suspicion, script: Script): Promise<boolean> {
    return await this.#verdict(suspicion, script) === "red";
  }
}
