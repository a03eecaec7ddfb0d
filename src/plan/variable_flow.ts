/** Follows variables through a plan without running it, to find names that are read where nothing has set them. */
import { EXIT, type Failure, failure, failuresOf } from "../base/errors.ts";
import type { Env } from "../base/host.ts";
import type { Span } from "../base/source.ts";
import { didYouMean } from "../base/suggest.ts";
import { candidates, unsetError } from "../expr/template.ts";
import { templatesIn } from "../expr/template_value.ts";
import type { Plan, Reader, Step } from "./plan.ts";
import { BUILT_IN } from "./references.ts";
import { selects, type TagFilter } from "./walk.ts";

/** A name that has no value where it is read. */
export interface Unset {
  /** `input` is one that only `-e` or `--data` could supply; `variable` is one that they could not. */
  kind: "input" | "variable" | "env";
  name: string;
  /** No `when`, loop or `rescue` stands in the way, so a run is sure to need it. */
  certain: boolean;
  failure: Failure;
}

/** What the flow found. */
export interface Flow {
  unset: Unset[];
  /** The servers that a run is sure to need. */
  servers: Set<string>;
}

/** What a run would be given. Without `env`, environment variables are not looked at. */
export interface FlowInputs extends TagFilter {
  given: Iterable<string>;
  env?: Env;
}

/** The variables of one file, as far as the steps have come. */
interface Names {
  plan: Plan;
  set: Set<string>;
  /** The keys whose own templates were followed, and whether on a certain path. */
  followed: Map<string, boolean>;
  isRoot: boolean;
}

interface Place {
  names: Names;
  /** The files whose `defaults` apply. */
  defaults: readonly Names[];
  server?: string;
  tags: readonly string[];
  certain: boolean;
}

const CEL_OWN = ["output", "reply"];

/** The names that may have a value, for a did-you-mean. */
export function knownNames(plan: Plan, given: Iterable<string>): Set<string> {
  return new Set([...given, ...plan.keys.keys(), ...plan.params.map(({ name }) => name), ...plan.writes, ...BUILT_IN]);
}

function namesOf(plan: Plan, given: Iterable<string>, isRoot: boolean): Names {
  const params = plan.params.filter((param) => param.default !== undefined).map(({ name }) => name);
  return { plan, set: new Set([...given, ...params]), followed: new Map(), isRoot };
}

class Follower {
  readonly flow: Flow = { unset: [], servers: new Set() };
  readonly #noted = new Map<string, Unset>();
  readonly #entered = new Map<Step, Set<string>>();

  constructor(readonly root: Names, readonly inputs: FlowInputs) {}

  #note(kind: Unset["kind"], name: string, certain: boolean, span: Span, make: () => Failure): void {
    const key = `${span.source.path}:${span.start}:${name}`;
    const known = this.#noted.get(key);
    if (known) known.certain ||= certain;
    else if (this.#noted.size < 1000) {
      this.flow.unset.push(this.#noted.set(key, { kind, name, certain, failure: make() }).get(key)!);
    }
  }

  #has(name: string, names: Names, certain: boolean, extra: readonly string[], depth: number): boolean {
    if (names.set.has(name) || extra.includes(name)) return true;
    const key = names.plan.keys.get(name);
    if (!key) return (BUILT_IN as readonly string[]).includes(name);
    if (names.followed.get(name) !== true && names.followed.get(name) !== certain && depth < 100) {
      names.followed.set(name, certain);
      this.read(templatesIn(key), names, certain, [], depth + 1);
    }
    return true;
  }

  #missing(name: string, names: Names, certain: boolean, span: Span, extra: readonly string[]): void {
    const { plan, isRoot } = names;
    const late = candidates(name).find((each) => plan.writes.has(each));
    const isParam = plan.params.some((param) => param.name === name);
    this.#note(isRoot && !late ? "input" : "variable", name, certain, span, () => {
      const hint = candidates(name).includes("item")
        ? "item is only set in a step that has a loop"
        : late
        ? "a step sets it, but none that runs before this one"
        : isParam
        ? `give it ${isRoot ? `with -e ${name}=VALUE` : "under with"}, or give the param a default`
        : didYouMean(name, knownNames(plan, [...names.set, ...extra]), "variables");
      return failure(EXIT.mistake, `the variable "${name}" is not defined`, { span, hint });
    });
  }

  read(readers: readonly Reader[], names: Names, certain: boolean, extra: readonly string[] = [], depth = 0): void {
    const has = (name: string): boolean => this.#has(name, names, certain, extra, depth);
    for (const reader of readers) {
      const { span } = reader;
      if ("cel" in reader) {
        const { names: read, dotted } = reader.cel;
        for (const name of read) {
          if (!has(name) && !dotted.some((each) => each.startsWith(`${name}.`) && has(each))) {
            this.#missing(name, names, certain, span, extra);
          }
        }
        continue;
      }
      for (const part of reader.parts) {
        if (
          typeof part === "string" || (part.env ? has(part.name) : candidates(part.name).some(has)) || !part.required
        ) continue;
        const { env } = part;
        if (!env) this.#missing(part.name, names, certain, span, extra);
        else if (this.inputs.env && env.fallback === undefined && !Object.hasOwn(this.inputs.env, env.name)) {
          this.#note("env", env.name, certain, span, () => failuresOf(unsetError(env.name, span))[0]);
        }
      }
    }
  }

  file(names: Names, above: Omit<Place, "names">): void {
    const { plan } = names;
    this.read(plan.secrets, names, above.certain, [...plan.writes]);
    this.#steps(plan.steps, { ...above, names, defaults: plan.defaults ? [...above.defaults, names] : above.defaults });
  }

  #steps(steps: readonly Step[], above: Place, filter: TagFilter = this.inputs): void {
    for (const step of steps) {
      const tags = step.tags.length > 0 ? [...new Set([...above.tags, ...step.tags])] : above.tags;
      if (!selects(step, tags, filter)) continue;
      const { names } = above;
      const hadItem = names.set.has("item");
      let { certain } = above;
      if (step.loop) {
        const { items } = step.loop;
        this.read(templatesIn(items), names, certain);
        certain &&= items.kind === "list" && items.items.length > 0;
        names.set.add("item");
      }
      if (step.when) this.read([step.when], names, certain);
      this.#action(
        step,
        { ...above, tags, certain: certain && !step.when, server: step.server?.name ?? above.server },
        filter,
      );
      if (step.loop && !hadItem) names.set.delete("item");
    }
  }

  #action(step: Step, place: Place, filter: TagFilter): void {
    const { action } = step;
    const { names, certain, server } = place;
    if (action.kind === "block") {
      const cleanUp = { skipTags: filter.skipTags };
      this.#steps(action.block, place, filter);
      this.#steps(action.rescue, { ...place, certain: false }, cleanUp);
      this.#steps(action.always, place, action.block.length > 0 ? cleanUp : filter);
    } else if (action.kind === "set") {
      for (const [name, expression] of action.assignments) {
        this.read([expression], names, certain);
        names.set.add(name);
      }
    } else if (action.kind === "motif") {
      this.read(step.reads, names, false);
      const ways = this.#entered.get(step) ?? this.#entered.set(step, new Set()).get(step)!;
      if (ways.size < ways.add(JSON.stringify([server, certain, place.tags.toSorted()])).size) {
        this.file(namesOf(action.plan, action.with.keys(), false), place);
      }
    } else {
      const own = action.kind === "call" ? CEL_OWN : [];
      for (const reader of step.reads) this.read([reader], names, certain, "cel" in reader ? own : []);
    }
    if (action.kind === "call" && action.target.kind !== "run" && server !== undefined) {
      this.read(templatesIn(this.root.plan.servers.get(server)!.fields), this.root, certain, ["free_port"]);
      if (certain) this.flow.servers.add(server);
    }
    if (step.echo) names.set.add(step.echo);
    if (action.kind !== "call") return;
    for (const reader of step.checkReads) this.read([reader], names, certain, "cel" in reader ? CEL_OWN : []);
    for (const owner of place.defaults) this.read(owner.plan.defaults!.reads, owner, false, CEL_OWN);
  }
}

/** Follows every selected step in order. */
export function followVariables(plan: Plan, inputs: FlowInputs): Flow {
  const follower = new Follower(namesOf(plan, inputs.given, true), inputs);
  follower.file(follower.root, { defaults: [], server: plan.servers.keys().next().value, tags: [], certain: true });
  return follower.flow;
}
