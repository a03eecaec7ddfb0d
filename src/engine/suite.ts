/** Runs a file's tests, each between its hooks, and decides how each ended. */
import { createFailure, EXIT, type Failure, failuresOf } from "../base/errors.ts";
import { nextTurn } from "../base/waiting.ts";
import { hasBaseline } from "../language/analyze/baselines.ts";
import { expandForDisplay } from "../language/expr/template.ts";
import { evaluateCondition } from "../language/expression.ts";
import type { Step, Suite, Test } from "../language/plan.ts";
import { enterItem } from "../language/step_context.ts";
import * as rules from "../language/test_context.ts";
import { Fixture } from "./fixture.ts";
import { endStep, runSteps } from "./flow.ts";
import { mayBeKnownBug } from "./known_bug.ts";
import type { RunContext, StepResult, TestResult } from "./run.ts";
import { expressionContext, startStep } from "./step.ts";
import { asFailed, newTestResult, skipMessage } from "./step_result.ts";
import type { StepList, WaitScope } from "./waits/awaited.ts";
import { withWaits } from "./with_waits.ts";

/** How a test ended, unless one of its steps or hooks has a failure that counts. */
type Ending = Pick<TestResult, "status" | "recovered" | "message" | "skipReason">;

const FAILED: Ending = { status: "failed" };
const skipped = (message: string): Ending => ({ status: "skipped", message });

/** Reports a failure of a test that none of its steps has, as a step with this name. */
function failTest(name: string, failures: Failure[], step: Step, context: RunContext): Ending {
  endStep(asFailed({ ...startStep(step, context), name }, failures, context), context);
  return FAILED;
}

async function runOwnSteps(test: Test, outer: RunContext): Promise<Ending> {
  const { knownBug } = test;
  const endings = new Set<StepResult["status" | "recovered"]>();
  const calledServers = new Set<string | undefined>();
  let skipsBaseline = false;
  function report(ended: StepResult): void {
    const isKnown = ended.status === "failed" && knownBug !== undefined && mayBeKnownBug(ended, calledServers);
    const result: StepResult = isKnown ? { ...ended, status: "skipped", recovered: "known" } : ended;
    endings.add(result.recovered ?? result.status);
    if (result.method) calledServers.add(result.server);
    skipsBaseline ||= hasBaseline(result.step) && !outer.run.options.policy.compareSnapshot;
    outer.report(result);
  }
  await runSteps(test.steps, { ...rules.enterTestSteps(test, outer), report });
  if (endings.has("failed")) return FAILED;
  if (endings.has("known")) return { status: "skipped", recovered: "known", message: knownBug };
  if (!endings.has("ok")) {
    return endings.has("ignored") ? { status: "skipped", recovered: "ignored" } : skipped("all its steps were skipped");
  }
  if (knownBug === undefined) return { status: "ok" };
  if (skipsBaseline) return skipped("its known bug may show only under --snapshot");
  const details = { code: "known_bug_passed", hint: "if the bug is fixed, remove known_bug" } as const;
  const failure = createFailure(EXIT.failed, `this test passes, but is marked as a known bug: ${knownBug}`, details);
  return failTest("known_bug", [failure], test.step, outer);
}

/** One run of a file's tests. */
class SuiteRun {
  /** Whether any failure counts. */
  hasFailed = false;
  /** Whether a step has failed since the last test ended. */
  #isFailing = false;
  readonly #root: RunContext;
  readonly #shared: Fixture;

  constructor(private readonly suite: Suite, outer: RunContext) {
    const report = (result: StepResult): void => {
      if (result.status === "failed") this.#isFailing = true;
      outer.report(result);
    };
    this.#root = { ...outer, stopsAtFailure: true, bails: true, report };
    this.#shared = new Fixture(suite, this.#root);
  }

  get #isOver(): boolean {
    const { signal, run } = this.#root;
    return signal.aborted || (this.hasFailed && run.options.policy.bail === true);
  }

  async run(): Promise<void> {
    for (const test of rules.selectTests(this.suite, this.#root.run.options.policy)) {
      if (this.#isOver) break;
      if (test.skip === undefined) await this.#runTest(test);
      else this.#skipTest(test, test.skip);
    }
    if (this.#shared.isStarted) await this.#tearDown(this.#shared);
  }

  #selected(test: Test, instances: rules.TestInstance[]): rules.TestInstance[] {
    return instances.filter(({ name }) => rules.isNameSelected(test, name, this.#root.run.options.policy));
  }

  #skipTest(test: Test, reason: string): void {
    for (const { name } of this.#selected(test, rules.knownInstancesOf(test, this.#root.scope))) {
      this.#end(this.#newResult(test, name), skipped(reason));
    }
  }

  async #prepare(test: Test): Promise<Fixture> {
    const fixture = test.isolate ? new Fixture(this.suite, this.#root, test) : this.#shared;
    await fixture.prepare();
    return fixture;
  }

  async #runTest(test: Test): Promise<void> {
    // A loop may read what `setup` sets, so its items are found on the fixture of the first of them.
    let unused: Fixture | undefined = await this.#prepare(test);
    for (const instance of this.#findInstances(test, unused)) {
      if (this.#isOver && !unused) break;
      const fixture: Fixture = unused ?? await this.#prepare(test);
      unused = undefined;
      await this.#runInstance(test, instance, fixture);
    }
    if (unused && test.isolate) await this.#tearDown(unused);
  }

  /** A test that has no items to run ends here. */
  #findInstances(test: Test, { context, failure }: Fixture): rules.TestInstance[] {
    const { step } = test;
    if (failure) return this.#selected(test, rules.knownInstancesOf(test, context.scope));
    let ending: Ending;
    try {
      const instances = rules.instancesOf(test, context.scope);
      if (instances.length > 0) return this.#selected(test, instances);
      ending = { ...skipped(skipMessage(step, "no_items")), skipReason: "no_items" };
    } catch (error) {
      ending = failTest("loop", failuresOf(error), step, context);
    }
    this.#end(this.#newResult(test, expandForDisplay(step.name, context.scope)), ending);
    return [];
  }

  async #runInstance(test: Test, { name, item }: rules.TestInstance, fixture: Fixture): Promise<void> {
    const result = this.#newResult(test, name);
    const outer = { ...fixture.context, specs: new Map(fixture.context.specs) };
    const context = rules.enterTest(item ? enterItem(item, outer) : outer);
    let ending = FAILED;
    if (fixture.failure) this.#blameSetup(fixture.failure, test, context);
    else {
      this.#root.run.options.listener.onTestStart?.(name);
      ending = await this.#runWithHooks(test, context, fixture);
    }
    // What a server wrote during this test must not be read in the next one's time.
    await (this.#isFailing || ending.recovered ? fixture.settle() : nextTurn());
    if (test.isolate) {
      result.sharedServers = fixture.foreignServers;
      await this.#finish(fixture, test.step);
    }
    this.#end(result, ending);
  }

  /** The test for which `setup` ran has its failure in full. Each later one names it. */
  #blameSetup({ code, exit, message, at }: Failure, { step }: Test, context: RunContext): void {
    if (!this.#isFailing) failTest("setup", [{ code, exit, at, message: `setup failed: ${message}` }], step, context);
  }

  async #runWithHooks(test: Test, context: RunContext, fixture: Fixture): Promise<Ending> {
    const { step } = test;
    try {
      const condition = step.when && await evaluateCondition(step.when, expressionContext(step, context));
      if (condition && !condition.isTrue) return skipped(skipMessage(step, "when_false"));
    } catch (error) {
      return failTest("when", failuresOf(error), step, context);
    }
    const scopeOf = (): WaitScope => this.#waitScope(test, context, fixture);
    return await withWaits(context, scopeOf, (inner) => this.#runSteps(test, inner, fixture));
  }

  #waitScope(test: Test, context: RunContext, fixture: Fixture): WaitScope {
    const { before_each: before, after_each: after } = this.suite.hooks;
    const lists: StepList[] = [
      [before, rules.enterHook("before_each", test, context)],
      [test.steps, rules.enterTestSteps(test, context)],
      [after, rules.enterHook("after_each", test, context)],
    ];
    return { lists, connected: fixture.connectedServers };
  }

  async #runSteps(test: Test, context: RunContext, fixture: Fixture): Promise<Ending> {
    const { before_each: before, after_each: after } = this.suite.hooks;
    if (before.length > 0) await runSteps(before, rules.enterHook("before_each", test, context));
    const ending = this.#isFailing ? FAILED : await runOwnSteps(test, context);
    if (after.length > 0) await fixture.cleanUp("after_each", test, context);
    return ending;
  }

  async #finish(fixture: Fixture, step: Step): Promise<void> {
    const crashes = await fixture.finish();
    if (crashes.length > 0) failTest("server", crashes, step, fixture.context);
  }

  /** Ends a fixture in a result of its own. */
  async #tearDown(fixture: Fixture): Promise<void> {
    const step = this.suite.hooks.teardown[0] ?? this.suite.tests.at(-1)!.step;
    const result = newTestResult("teardown", step, this.#root.run.options.host.clock.now());
    result.usesSharedSetup = fixture === this.#shared;
    await this.#finish(fixture, step);
    this.#end(result, { status: "ok" });
  }

  #newResult(test: Test, name: string): TestResult {
    const usesSharedSetup = !test.isolate && test.skip === undefined;
    return { ...newTestResult(name, test.step, this.#root.run.options.host.clock.now()), test, usesSharedSetup };
  }

  #end(result: TestResult, ending: Ending): void {
    const { host, listener } = this.#root.run.options;
    Object.assign(result, this.#isFailing ? FAILED : ending);
    result.durationMs = host.clock.now() - result.startedAt;
    if (result.status === "failed") this.hasFailed = true;
    this.#isFailing = false;
    listener.onTestEnd?.(result);
  }
}

/** Says whether no failure counts. A run that was cut short is never green. */
export async function runSuite(suite: Suite, context: RunContext): Promise<boolean> {
  const run = new SuiteRun(suite, context);
  await run.run();
  return !run.hasFailed && !context.signal.aborted;
}
