/** A virtual user: it plays the rondo on the engine, and counts what the engine tells. */
import { EXIT, type Failure } from "../../base/errors.ts";
import { causeOf } from "../../base/failure_codes.ts";
import type { Host } from "../../process/host.ts";
import type { Policy, RunListener, StepResult } from "../../engine/run.ts";
import { runPlan } from "../../engine/run_plan.ts";
import type { Sessions } from "../../mcp/protocol/types.ts";
import type { RootPlan, Step } from "../../language/plan.ts";
import { countErrors, type Figures, type StepFigures } from "./figures.ts";
import { blameOpenFiles } from "./open_files.ts";

/** The cause of a call that was cancelled because the run was over. */
export const UNFINISHED = "unfinished";

/** Steps that wait for nothing never let a timer or Ctrl-C in, so after so many such iterations a user pauses. */
const UNANSWERED_IN_A_ROW = 100;

/** What all users of a run share. */
export interface Stage {
  host: Host;
  plan: RootPlan;
  policy: Policy;
  figures: Figures;
  steps: ReadonlyMap<Step, StepFigures>;
  /** An iteration's variables, by its number among those of all shards. */
  variables(iteration: number): ReadonlyMap<string, string>;
  /** Ends the run over a mistake in the rondo that only showed as it ran. */
  giveUp(failures: readonly Failure[]): void;
}

/** One iteration after another. */
export class User {
  /** Each has a signal of its own, since a signal's cost grows with its listeners. */
  readonly stopper = new AbortController();
  #counts = false;
  #lateMs = 0;
  #unanswered = 0;

  constructor(readonly stage: Stage, readonly sessions: Sessions, readonly tmpDir: () => string) {}

  /** Plays the rondo once. Where it was due earlier, each of its calls is timed as that much slower. */
  async iterate(iteration: number, counts: boolean, dueAt = Infinity): Promise<void> {
    const { stage: { host, plan, policy, figures, variables }, sessions, tmpDir, stopper: { signal } } = this;
    const began = host.clock.now();
    this.#counts = counts;
    this.#lateMs = Math.max(0, began - dueAt);
    if (counts) figures.iterations++;
    const inputs = { variables: variables(iteration), tmpDir };
    await runPlan(plan, { host, sessions, inputs, policy, signal, listener: this.#listener });
    if (counts && !signal.aborted) figures.iteration.record(host.clock.now() - began + this.#lateMs);
    if (++this.#unanswered % UNANSWERED_IN_A_ROW === 0) await host.clock.sleep(1);
  }

  readonly #listener: RunListener = {
    onStepEnd: (result) => this.#onStepEnd(result),
    onWarning: (message) => this.stage.host.warn(message),
  };

  #onStepEnd(result: StepResult): void {
    const { figures, giveUp } = this.stage;
    const { status, failures } = result;
    if (result.exchange?.reply && result.method) this.#unanswered = 0;
    if (failures.length === 0) return this.#counts && status === "ok" ? this.#count(result) : undefined;
    const [{ exit, code }] = failures;
    if (failures.some((each) => each.exit === EXIT.usage)) return giveUp(failures);
    // Our own stopping is the server's fault only where it kept a call waiting until the grace was over.
    const waited = code === UNFINISHED && result.step.action.kind === "call" && result.durationMs > 0;
    if (exit >= EXIT.interrupted || code === "cancelled" || (code === UNFINISHED && !waited)) return;
    if (this.#counts) this.#count(result, code === "unreachable" ? blameOpenFiles(failures[0]) : failures[0]);
    else if (status === "failed") figures.warmupErrors++;
  }

  #count({ step, exchange, startedAt, durationMs, recovered }: StepResult, failure?: Failure): void {
    const { figures, steps } = this.stage;
    const own = steps.get(step)!, slice = figures.timeline.at(startedAt + durationMs - figures.startedAt);
    const cause = (failure && causeOf(failure)) ?? "step failed";
    own.runs++;
    if (step.action.kind === "call") {
      own.calls++;
      slice.calls++;
    }
    // A call that was refused at once says nothing of latency, and would flatter the percentiles.
    if (exchange?.reply || failure?.code === "timeout" || failure?.code === UNFINISHED) {
      own.latency.record(durationMs + this.#lateMs);
      slice.latency.record(durationMs + this.#lateMs);
    }
    if (recovered) own.recovered++;
    else if (failure) {
      countErrors(own, cause, 1, failure);
      slice.errors++;
    }
  }
}
