/** Holds what templates and expressions read against the names that have a value, and notes those that have none. */
import { createFailure, EXIT, type Failure, failuresOf } from "../../base/errors.ts";
import type { Env } from "../../process/host.ts";
import type { Span } from "../../base/source.ts";
import { didYouMean } from "../../base/suggest.ts";
import { candidates, unsetError } from "../expr/template.ts";
import { templatesIn } from "../expr/template_value.ts";
import type { Plan, Reader } from "../plan.ts";
import { BUILT_IN } from "./references.ts";

/** A name that has no value where it is read. */
export interface Unset {
  /** `input` is one that only `-e` or `--data` could supply; `variable` is one that they could not. */
  kind: "input" | "variable" | "env";
  name: string;
  /** No `when`, loop or `rescue` stands in the way, so a run is sure to need it. */
  certain: boolean;
  failure: Failure;
}

/** The variables of one file, as far as the steps have come. */
export interface Names {
  plan: Plan;
  set: Set<string>;
  /** The keys whose own templates were followed, and whether on a certain path. */
  followed: Map<string, boolean>;
  isRoot: boolean;
}

/** The names that may have a value, for a did-you-mean. */
export function knownNames(plan: Plan, given: Iterable<string>): Set<string> {
  return new Set([...given, ...plan.keys.keys(), ...plan.params.map(({ name }) => name), ...plan.writes, ...BUILT_IN]);
}

/** A file's variables before its first step. */
export function namesOf(plan: Plan, given: Iterable<string>, isRoot: boolean): Names {
  const params = plan.params.filter((param) => param.default !== undefined).map(({ name }) => name);
  return { plan, set: new Set([...given, ...params]), followed: new Map(), isRoot };
}

/** Collects the unset names, each place once. Without `env`, environment variables are not looked at. */
export class UnsetNames {
  readonly #noted = new Map<string, Unset>();

  constructor(private readonly env?: Env) {}

  /** In the order of finding. */
  get all(): Unset[] {
    return [...this.#noted.values()];
  }

  #note(kind: Unset["kind"], name: string, certain: boolean, span: Span, make: () => Failure): void {
    const key = `${span.source.path}:${span.start}:${name}`;
    const known = this.#noted.get(key);
    if (known) known.certain ||= certain;
    else if (this.#noted.size < 1000) this.#noted.set(key, { kind, name, certain, failure: make() });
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
      return createFailure(EXIT.usage, `the variable "${name}" is not defined`, { span, hint });
    });
  }

  /** `extra` are names that only these readers see. */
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
        else if (this.env && env.fallback === undefined && !Object.hasOwn(this.env, env.name)) {
          this.#note("env", env.name, certain, span, () => failuresOf(unsetError(env.name, span))[0]);
        }
      }
    }
  }
}
