/** What tests run on: services, connections, a `tmp_dir`, and the variables that `setup` left. */
import { type Failure, failuresOf, withNotes } from "../base/errors.ts";
import type { Step, Suite, Test } from "../language/plan.ts";
import { Scope } from "../language/scope.ts";
import { enterHook } from "../language/test_context.ts";
import type { Capabilities, Discovery, ServerSpec, Session, Sessions } from "../mcp/protocol/types.ts";
import { failStep, runAlways, runSteps, startFile } from "./flow.ts";
import type { OwnSessions, RunContext, StepResult } from "./run.ts";
import { startServices } from "./start_services.ts";
import { takeCrashes } from "./step.ts";
import { TmpDir } from "./tmp_dir.ts";
import type { WaitScope } from "./waits/awaited.ts";
import { withWaits } from "./with_waits.ts";

const LOST_STATE_NOTE = {
  label: "note",
  text: "a server or service died before this hook, and setup has not run on the new one",
};

/**
 * The tests of a file share one fixture, and each isolated test has its own. `prepare` comes before every test. It runs
 * `setup` the first time, and again after a server or a service has lost its state. `finish` comes once, after the last test.
 */
export class Fixture {
  /** The context that `setup` left. */
  context: RunContext;
  /** Why `setup` failed. It is not tried again. */
  failure?: Failure;
  isStarted = false;
  /** The sessions that steps have used since `setup` began, each with the handshake that it had then. */
  readonly #used = new Map<Session, Discovery>();
  #hasLostState = false;
  /** Without its services no step can run, not even those of `teardown`. */
  #lacksServices = false;
  /** Crashes that came while no test was running here, so that no test is to blame. */
  readonly #strayCrashes: Failure[] = [];
  readonly #own?: { sessions: OwnSessions; tmpDir: TmpDir };
  readonly #sessions: Sessions;

  /** `owner` is the isolated test that it is for. */
  constructor(private readonly suite: Suite, private readonly root: RunContext, private readonly owner?: Test) {
    const { host, openSessions, openServices } = root.run.options;
    this.#own = owner && { sessions: openSessions!(), tmpDir: new TmpDir(host.env) };
    this.#sessions = this.#own?.sessions ?? root.sessions;
    const services = owner ? openServices?.() : root.services;
    this.context = { ...root, services, sessions: this.#recordingSessions(), ownTmpDir: this.#own?.tmpDir };
  }

  #recordingSessions(): Sessions {
    const record = (session: Session): Session => {
      if (!this.#used.has(session)) this.#used.set(session, session.discovery);
      return session;
    };
    return {
      get: (...request) => this.#sessions.get(...request).then(record),
      end: (spec, capabilities) => this.#endOnPurpose(spec, capabilities),
      takeCrashes: () => this.#sessions.takeCrashes?.(),
    };
  }

  /** What a `restart` loses is meant to be lost, so it is no reason to run `setup` again. */
  async #endOnPurpose(spec: ServerSpec, capabilities: Capabilities): Promise<void> {
    const live = [...this.#used.keys()].filter((session) => session.alive);
    await this.#sessions.end(spec, capabilities);
    for (const session of live) if (!session.alive) this.#used.delete(session);
  }

  get connectedServers(): string[] {
    return [...this.#used.keys()].filter(({ alive }) => alive).map(({ spec }) => spec.name);
  }

  /** The names of the servers in use that we did not start. */
  get foreignServers(): string[] {
    const specs = [...this.#used.keys()].map(({ spec }) => spec);
    return [...new Set(specs.filter((spec) => spec.transport !== "stdio" && !spec.start).map(({ name }) => name))];
  }

  /** Notes the servers that died or forgot our session. The next call to one then connects again without a warning. */
  async #noteLostServers(): Promise<void> {
    if (this.context.services?.hasLostOne) this.#hasLostState = true;
    for (const [session, discovery] of this.#used) {
      if (session.alive && session.discovery === discovery) continue;
      this.#hasLostState = true;
      this.#used.delete(session);
      if (!session.alive) await this.#sessions.forget?.(session);
    }
  }

  /** Waits for what the servers wrote beside their last replies. */
  async settle(): Promise<void> {
    await Promise.all([...this.#used.keys()].map((session) => session.settle()));
    await this.context.services?.settle();
  }

  async prepare(): Promise<void> {
    await this.#noteLostServers();
    this.#strayCrashes.push(...takeCrashes(this.context) ?? []);
    if (this.failure || (this.isStarted && !this.#hasLostState)) return;
    this.isStarted = true;
    await this.#runSetup();
    // A `setup` that outlives the death of a server is all that running it again could give.
    await this.#noteLostServers();
    this.#hasLostState = false;
  }

  #runWithOwnWaits(steps: readonly Step[], context: RunContext, run: typeof runSteps): Promise<unknown> {
    const scopeOf = (): WaitScope => ({ lists: [[steps, context]], connected: this.connectedServers });
    return withWaits(context, scopeOf, (inner) => run(steps, inner));
  }

  async #runSetup(): Promise<void> {
    const { plan, options: { host, inputs } } = this.root.run;
    const tmpDir = this.#own?.tmpDir.path ?? inputs.tmpDir;
    const scope = Scope.root(plan, { ...inputs, tmpDir }, host, this.root.scope.warn);
    this.context = { ...this.context, scope, specs: new Map() };
    const report = (result: StepResult): void => {
      if (result.status === "failed") this.failure ??= result.failures[0];
      this.context.report(result);
    };
    const context = { ...enterHook("setup", this.owner, this.context), stopsAtFailure: true, bails: true, report };
    if (context.services) {
      const withPorts = await startServices(context);
      this.#lacksServices = !withPorts;
      if (!withPorts) return;
      context.scope = withPorts;
      this.context.scope = withPorts;
    }
    try {
      startFile(context.scope);
    } catch (error) {
      failStep(failuresOf(error), plan.steps[0], context);
      return;
    }
    await this.#runWithOwnWaits(this.suite.hooks.setup, context, runSteps);
  }

  /** Runs a hook that comes after a test. Where a server is new since `setup`, a failure says so. */
  async cleanUp(hook: "after_each" | "teardown", test: Test | undefined, context: RunContext): Promise<void> {
    await this.#noteLostServers();
    const withNote = (failure: Failure): Failure => withNotes(failure, LOST_STATE_NOTE);
    const report = (result: StepResult): void =>
      context.report(this.#hasLostState ? { ...result, failures: result.failures.map(withNote) } : result);
    const steps = this.suite.hooks[hook];
    const inside = { ...enterHook(hook, test, context), report };
    // `after_each` is part of its test, and shares that test's waits.
    await (hook === "teardown" ? this.#runWithOwnWaits(steps, inside, runAlways) : runAlways(steps, inside));
  }

  /** Runs `teardown`, and ends what it owns. Gives the crashes that no step has reported. */
  async finish(): Promise<Failure[]> {
    if (this.suite.hooks.teardown.length > 0 && !this.#lacksServices) {
      await this.cleanUp("teardown", this.owner, this.context);
    }
    await this.#own?.sessions.close();
    if (this.#own) await this.context.services?.stop();
    this.#own?.tmpDir.remove();
    return [...this.#strayCrashes, ...takeCrashes(this.context) ?? []];
  }
}
