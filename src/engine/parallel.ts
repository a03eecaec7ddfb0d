/** Runs the branches of a parallel step at the same time, and reports their results in the written order. */
import { EXIT } from "../base/errors.ts";
import { numberDuplicates } from "../base/text.ts";
import { hasSecrets } from "../language/analyze/walk.ts";
import { echoedList, enterBranch, keepVariables, MAX_BRANCHES } from "../language/branches.ts";
import type { Step } from "../language/plan.ts";
import type { Scope } from "../language/scope.ts";
import { enterItem } from "../language/step_context.ts";
import type { Value } from "../language/value.ts";
import type { RunContext, StepResult } from "./run.ts";

const isInterrupted = ({ status, failures }: StepResult): boolean =>
  status === "failed" && failures.every(({ exit }) => exit >= EXIT.interrupted);

/** Passes on the results of the first branch that has not ended, and keeps those of later ones until their turn. */
class OrderedResults {
  readonly #waiting = new Map<number, StepResult[]>();
  readonly #ended = new Set<number>();
  #current = 0;
  #hasReportedInterruption = false;
  /** What one branch shows may have a secret that another has yet to capture, so then all wait for the last. */
  readonly #waitsForAll: boolean;

  constructor(private readonly count: number, private readonly outer: RunContext) {
    this.#waitsForAll = hasSecrets(outer.run.plan);
  }

  add(branch: number, result: StepResult): void {
    if (branch === this.#current && !this.#waitsForAll) return this.#report(result);
    if (!this.#waiting.has(branch)) this.#waiting.set(branch, []);
    this.#waiting.get(branch)!.push(result);
  }

  end(branch: number): void {
    this.#ended.add(branch);
    if (this.#waitsForAll && this.#ended.size < this.count) return;
    while (true) {
      for (const result of this.#waiting.get(this.#current) ?? []) this.#report(result);
      this.#waiting.delete(this.#current);
      if (!this.#ended.delete(this.#current)) return;
      this.#current++;
    }
  }

  /** One Ctrl-C is one failure, however many branches it cancels. */
  #report(result: StepResult): void {
    if (!isInterrupted(result)) return this.outer.report(result);
    const isRepeated = this.#hasReportedInterruption;
    this.#hasReportedInterruption = true;
    this.outer.report(isRepeated ? { ...result, status: "skipped", failures: [], message: "cancelled" } : result);
  }
}

interface Branches<Outcome> {
  count: number;
  /** How many of them run at a time. */
  limit: number;
  /** Runs one branch, in a context that is `outer` but for its `report`. They are started in order. */
  run(index: number, context: RunContext): Promise<Outcome>;
}

/**
 * Runs every branch to its end, whatever becomes of the others. A step can always run one branch, in the place of
 * itself. Each further one counts against the run's limit, so nested steps neither multiply it nor block each other.
 */
function runBranches<Outcome>({ count, limit, run }: Branches<Outcome>, outer: RunContext): Promise<Outcome[]> {
  const { promise, resolve, reject } = Promise.withResolvers<Outcome[]>();
  const results = new OrderedResults(count, outer);
  const outcomes: Outcome[] = new Array(count);
  const branchWaits = outer.waits?.branches();
  let started = 0;
  let running = 0;

  function setRunning(next: number): void {
    outer.run.extraBranches += Math.max(0, next - 1) - Math.max(0, running - 1);
    running = next;
  }

  async function runBranch(index: number): Promise<void> {
    outcomes[index] = await run(index, {
      ...outer,
      waits: branchWaits?.(),
      report: (result) => results.add(index, result),
    });
    results.end(index);
    setRunning(running - 1);
    startBranches();
  }

  function startBranches(): void {
    if (started === count && running === 0) return resolve(outcomes);
    const free = MAX_BRANCHES - 1 - outer.run.extraBranches + (running === 0 ? 1 : 0);
    const end = started + Math.min(count - started, limit - running, free);
    // All are counted before the first starts, or a parallel step inside it could take the places of the others.
    setRunning(running + end - started);
    while (started < end) runBranch(started++).catch(reject);
  }

  startBranches();
  return promise;
}

/**
 * A snapshot's label has the call's items, and equal labels are numbered as their calls end. So that the number does not
 * depend on which branch is faster, an item that repeats gets its own in the written order. Labels hide secrets, so
 * items that differ only in a secret are repeats too.
 */
function numberRepeatedItem(context: RunContext, makeDistinct: (name: string) => string): RunContext {
  const text = context.trail.at(-1) as string;
  const masked = context.scope.host.redactor.maskForComparison(text);
  const number = makeDistinct(masked).slice(masked.length);
  return number ? { ...context, trail: context.trail.with(-1, text + number) } : context;
}

/** Runs a step for each item of its parallel loop, and sets its `echo` to the list of their values. */
export async function runItemsAtOnce<Outcome>(
  { parallel, echo }: Step,
  items: readonly Value[],
  outer: RunContext,
  runItem: (context: RunContext) => Promise<Outcome>,
): Promise<Outcome[]> {
  const scopes: Scope[] = [];
  const makeDistinct = numberDuplicates();
  function run(index: number, context: RunContext): Promise<Outcome> {
    const branch = enterBranch(numberRepeatedItem(enterItem(items[index], context), makeDistinct));
    if (echo) scopes.push(branch.scope);
    return runItem(branch);
  }
  const outcomes = await runBranches({ count: items.length, limit: parallel!, run }, outer);
  if (echo) outer.scope.set(echo, echoedList(echo, scopes));
  return outcomes;
}

/** Runs the steps of a parallel block, and keeps the variables that they set. */
export async function runStepsAtOnce<Outcome>(
  steps: readonly Step[],
  limit: number,
  outer: RunContext,
  runStep: (step: Step, context: RunContext) => Promise<Outcome>,
): Promise<Outcome[]> {
  const scopes: Scope[] = [];
  function run(index: number, context: RunContext): Promise<Outcome> {
    const branch = enterBranch(context);
    scopes.push(branch.scope);
    return runStep(steps[index], branch);
  }
  const outcomes = await runBranches({ count: steps.length, limit, run }, outer);
  keepVariables(scopes, outer.scope);
  return outcomes;
}
