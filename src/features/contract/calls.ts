/**
 * The calls that a rondo would make, for `validate`, `diff` and `lock`. It goes through blocks, each item of a loop
 * and each inclusion of a motif with the variables that a run would have there, and runs nothing.
 */
import { EXIT, type Failure, failuresOf, OcarinaError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { textOf } from "../../base/json.ts";
import { evaluateCondition } from "../../engine/expressions.ts";
import type { RunScope } from "../../engine/run.ts";
import { Scope } from "../../engine/scope.ts";
import { expandValue } from "../../language/expr/template_value.ts";
import type { Revision, ServerSpec } from "../../mcp/protocol/types.ts";
import { paramProblems } from "../../language/compile/params.ts";
import type { Action, Call, Expect, Plan, RootPlan, Step } from "../../language/plan.ts";
import { expandServer } from "../../language/compile/servers.ts";
import { MAX_MOTIF_DEPTH } from "../../language/analyze/static_checks.ts";
import { type Descend, traverse, type Visit } from "../../language/analyze/walk.ts";
import { Filler, type Known } from "./known_value.ts";

/** One call to a server. */
export interface PlannedCall {
  step: Step;
  target: Exclude<Call["target"], { kind: "run" }>;
  server: string;
  /** The tool, prompt, URI or method, where it has one that can be known. */
  name?: string;
  args?: Known;
  /** The step wants to see the server refuse. */
  expectsError: boolean;
  /** A `when` is false or a loop is empty, so only what the file spells out is known of it. */
  dormant: boolean;
}

/** What one run of a rondo would do. */
export interface Outline {
  plan: RootPlan;
  calls: PlannedCall[];
  /** What would fail whatever the server says, such as a path that a loop's item lacks. */
  faults: Failure[];
  /** A server's block as it stood at its first call, or why it cannot be expanded. */
  specOf(server: string): ServerSpec | OcarinaError;
}

/** What a run would be given. */
export interface Given extends RunScope {
  protocol?: Revision;
  /** Leaves server blocks alone. */
  offline?: boolean;
}

interface Context {
  fill: Filler;
  outcome?: Expect["outcome"];
  dormant: boolean;
}

/** Loops inside loops multiply. Past this many steps, a loop is followed once, with an unknown item. */
const MOST_STEPS = 200_000;

class Tracer {
  readonly calls: PlannedCall[] = [];
  readonly faults: Failure[] = [];
  readonly specs = new Map<string, ServerSpec | OcarinaError>();
  readonly root: Scope;
  #steps = 0;

  constructor(readonly plan: RootPlan, readonly given: Given, readonly host: Host) {
    this.root = new Scope(plan, given, host, () => {});
  }

  spec(name: string): ServerSpec | OcarinaError {
    const { plan, specs } = this;
    try {
      if (!specs.has(name)) {
        specs.set(name, expandServer(plan.servers.get(name)!, plan.folder, this.root, this.given.protocol));
      }
    } catch (error) {
      const hint = "no step runs here, so give its value with -e";
      const mistakes = failuresOf(error).map((each) =>
        each.exit === EXIT.failed && each.code === "variable_not_set" ? { ...each, exit: EXIT.usage, hint } : each
      );
      specs.set(name, new OcarinaError(mistakes));
    }
    return specs.get(name)!;
  }

  /** What the first step of a file starts from. */
  file(scope: Scope, above: Omit<Context, "fill">): Context {
    const { plan } = scope;
    const fill = above.dormant ? this.#blind(plan) : new Filler(scope, (fault) => this.faults.push(fault));
    scope.learnSecrets();
    const given = (name: string): string | undefined =>
      above.dormant ? undefined : fill.attempt(() => scope.given.variables.get(name));
    const names = new Set(scope.given.variables.keys());
    // Whoever plays or serves the rondo gives its own params.
    const has = (name: string): boolean =>
      scope === this.root || names.has(name) || plan.keys.has(name) ||
      plan.params.some((each) => each.name === name && each.default !== undefined);
    this.faults.push(...paramProblems(plan.params, given, has, (name) => `give ${name} under with`));
    return { ...above, fill, outcome: plan.defaults?.expect?.outcome ?? above.outcome };
  }

  #scope(plan: Plan, variables: RunScope["variables"]): Scope {
    return new Scope(plan, { variables, tmpDir: this.given.tmpDir }, this.host, () => {});
  }

  /** Knows no variable, and finds no fault. */
  #blind(plan: Plan): Filler {
    return new Filler(this.#scope({ ...plan, keys: new Map(), params: [], secrets: [] }, new Map()), () => {});
  }

  step(visit: Visit, context: Context, descend: Descend<Context>): void {
    const { loop } = visit.step, { fill } = context;
    if (!loop) return this.#once(visit, context, descend);
    const items = fill.items(loop);
    if (items.length === 0) return this.#once(visit, this.#asleep(context), descend);
    const restore = fill.scope.keep("item");
    for (const text of new Set(items)) {
      const spent = this.#steps > MOST_STEPS;
      if (spent) this.host.warn(`the loops of ${this.plan.source.path} are too long to check item by item`);
      fill.scope.set("item", spent ? undefined : text);
      this.#once(visit, context, descend);
      if (spent) break;
    }
    restore();
  }

  #asleep(context: Context): Context {
    return context.dormant ? context : { ...context, dormant: true, fill: this.#blind(context.fill.scope.plan) };
  }

  #once(visit: Visit, awake: Context, descend: Descend<Context>): void {
    const { action, when, echo } = visit.step;
    this.#steps++;
    const off = when && awake.fill.attempt(() => evaluateCondition(when, awake.fill.scope)) === false;
    const context = off ? this.#asleep(awake) : awake;
    const { scope } = context.fill;
    if (action.kind === "block") descend(() => context);
    else if (action.kind === "motif") this.#motif(visit, action, context, descend);
    else if (action.kind === "set") { for (const [name] of action.assignments) scope.set(name, undefined); }
    else if (action.kind === "call") this.#call(visit, action, context);
    if (echo) scope.set(echo, undefined);
  }

  #motif(
    { step, through }: Visit,
    motif: Action & { kind: "motif" },
    context: Context,
    descend: Descend<Context>,
  ): void {
    if (through.length >= MAX_MOTIF_DEPTH) return;
    const { fill: { scope }, dormant, outcome } = context, quiet = new Filler(scope, () => {});
    const expanded = (name: string): string => textOf(expandValue(motif.with.get(name)!, scope));
    const texts = new Map([...motif.with.keys()].map((name) => [name, quiet.attempt(() => expanded(name))]));
    // A motif that includes itself may never repeat its values, where only a run can tell when it ends.
    const endless = through.filter((each) => each === step).length > 1 || this.#steps > MOST_STEPS;
    const get = (name: string): string | undefined => texts.get(name) ?? (texts.has(name) ? expanded(name) : undefined);
    descend(
      () =>
        this.file(this.#scope(motif.plan, { get, keys: () => texts.keys() }), { outcome, dormant: dormant || endless }),
      [dormant, outcome?.isError, Boolean(outcome?.error), [...texts]],
    );
  }

  #call({ step, server }: Visit, { target, expect }: Call, { fill, dormant, outcome: inherited }: Context): void {
    if (target.kind === "run" || server === undefined) return;
    if (!this.given.offline) this.spec(server);
    const outcome = expect?.outcome ?? inherited;
    const expectsError = Boolean(outcome?.isError || outcome?.error);
    const name = "name" in target ? fill.text(target.name) : undefined;
    const args = "args" in target && target.args ? fill.value(target.args) : undefined;
    this.calls.push({ step, target, server, name, args, expectsError, dormant });
  }
}

/** Follows one run of a rondo. Its secrets become known to the host's redactor on the way. */
export function outlineOf(plan: RootPlan, given: Given, host: Host): Outline {
  const tracer = new Tracer(plan, given, host);
  traverse(plan, tracer.file(tracer.root, { dormant: false }), (...each) => tracer.step(...each));
  return { plan, calls: tracer.calls, faults: tracer.faults, specOf: (name) => tracer.spec(name) };
}
