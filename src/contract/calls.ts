/**
 * The calls that a rondo would make, for `validate`, `diff` and `lock`. It goes through blocks, each item of a loop
 * and each inclusion of a motif with the variables that a run would have there, and runs nothing.
 */
import { EXIT, type Failure, failure, failuresOf, OcarinaError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { textOf, tryParseJson } from "../base/json.ts";
import type { Span } from "../base/source.ts";
import { holds } from "../engine/expressions.ts";
import type { RunScope } from "../engine/run.ts";
import { Scope } from "../engine/scope.ts";
import { expandValue } from "../expr/template_value.ts";
import type { Revision, ServerSpec } from "../mcp/types.ts";
import { paramProblems } from "../plan/params.ts";
import type { Action, Call, Expect, Plan, RootPlan, Step } from "../plan/plan.ts";
import { expandServer } from "../plan/servers.ts";
import { MAX_MOTIF_DEPTH } from "../plan/static_checks.ts";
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
  server?: string;
  outcome?: Expect["outcome"];
  dormant: boolean;
  /** The motif steps on the way here. */
  trail: readonly Step[];
}

/** Loops inside loops multiply. Past this many steps, a loop is followed once, with an unknown item. */
const MOST_STEPS = 200_000;

class Tracer {
  readonly calls: PlannedCall[] = [];
  readonly faults: Failure[] = [];
  readonly specs = new Map<string, ServerSpec | OcarinaError>();
  readonly root: Scope;
  readonly #entered = new Map<Step, Set<string>>();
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
        each.exit === EXIT.failed && each.cause ? { ...each, exit: EXIT.mistake, hint } : each
      );
      specs.set(name, new OcarinaError(mistakes));
    }
    return specs.get(name)!;
  }

  file(scope: Scope, above: Omit<Context, "fill">): void {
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
    this.#list(plan.steps, { ...above, fill, outcome: plan.defaults?.expect?.outcome ?? above.outcome });
  }

  /** Knows no variable, and finds no fault. */
  #blind(plan: Plan): Filler {
    const scope = new Scope(
      { ...plan, keys: new Map(), params: [], secrets: [] },
      { ...this.given, variables: new Map() },
      this.host,
      () => {},
    );
    return new Filler(scope, () => {});
  }

  #list(steps: readonly Step[], above: Context): void {
    for (const step of steps) {
      const context = step.server ? { ...above, server: step.server.name } : above;
      if (!step.loop) this.#once(step, context);
      else this.#loop(step, step.loop, context);
    }
  }

  #loop(step: Step, { items, span }: NonNullable<Step["loop"]>, context: Context): void {
    const { fill } = context;
    const known = items.kind === "list" ? undefined : fill.attempt(() => expandValue(items, fill.scope));
    const list = typeof known === "string" ? tryParseJson(known) : known;
    if (known !== undefined && !Array.isArray(list)) this.#notAList(textOf(known), span, fill);
    const texts = items.kind === "list"
      ? items.items.map((item) => fill.attempt(() => textOf(expandValue(item, fill.scope))))
      : Array.isArray(list)
      ? list.map(textOf)
      : [undefined];
    if (texts.length === 0) return this.#once(step, this.#asleep(context));
    const restore = fill.scope.keep("item");
    for (const text of new Set(texts)) {
      const spent = this.#steps > MOST_STEPS;
      if (spent) this.host.warn(`the loops of ${this.plan.source.path} are too long to check item by item`);
      fill.scope.set("item", spent ? undefined : text);
      this.#once(step, context);
      if (spent) break;
    }
    restore();
  }

  #notAList(actual: string, span: Span, fill: Filler): void {
    fill.fault(failure(EXIT.failed, "loop needs a JSON array", { span, actual }));
  }

  #asleep(context: Context): Context {
    return context.dormant ? context : { ...context, dormant: true, fill: this.#blind(context.fill.scope.plan) };
  }

  #once(step: Step, awake: Context): void {
    const { action, when, echo } = step;
    this.#steps++;
    const off = when && awake.fill.attempt(() => holds(when, awake.fill.scope)) === false;
    const context = off ? this.#asleep(awake) : awake;
    const { scope } = context.fill;
    if (action.kind === "block") this.#list([...action.block, ...action.rescue, ...action.always], context);
    else if (action.kind === "motif") this.#motif(step, action, context);
    else if (action.kind === "set") { for (const [name] of action.assignments) scope.set(name, undefined); }
    else if (action.kind === "call") this.#call(step, action, context);
    if (echo) scope.set(echo, undefined);
  }

  #motif(step: Step, { plan, with: values }: Action & { kind: "motif" }, context: Context): void {
    const { fill, server, dormant, trail, outcome } = context;
    const texts = new Map(
      [...values].map(([name, value]) => [
        name,
        new Filler(fill.scope, () => {}).attempt(() => textOf(expandValue(value, fill.scope))),
      ]),
    );
    const ways = this.#entered.get(step) ?? this.#entered.set(step, new Set()).get(step)!;
    const way = JSON.stringify([server, dormant, outcome?.isError, Boolean(outcome?.error), [...texts]]);
    if (trail.length >= MAX_MOTIF_DEPTH || ways.size === ways.add(way).size) return;
    // A motif that includes itself may never repeat its values, where only a run can tell when it ends.
    const endless = trail.filter((each) => each === step).length > 1 || this.#steps > MOST_STEPS;
    const get = (name: string): string | undefined =>
      texts.get(name) ?? (values.has(name) ? textOf(expandValue(values.get(name)!, fill.scope)) : undefined);
    const scope = new Scope(
      plan,
      { variables: { get, keys: () => values.keys() }, tmpDir: this.given.tmpDir },
      this.host,
      () => {},
    );
    this.file(scope, { server, outcome, dormant: dormant || endless, trail: [...trail, step] });
  }

  #call(step: Step, { target, expect }: Call, { fill, server, dormant, outcome: inherited }: Context): void {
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
  tracer.file(tracer.root, { server: plan.servers.keys().next().value, dormant: false, trail: [] });
  return { plan, calls: tracer.calls, faults: tracer.faults, specOf: (name) => tracer.spec(name) };
}
