/** The variables of one file in one run. */
import { messageOf, OcarinaError, runError, usageError } from "../base/errors.ts";
import type { Env, Host } from "../process/host.ts";
import { textOf } from "../base/json.ts";
import type { Span } from "../base/source.ts";
import { didYouMean } from "../base/suggest.ts";
import { candidates, expand, type Variables } from "../language/expr/template.ts";
import { expandValue } from "../language/expr/template_value.ts";
import type { Plan } from "../language/plan.ts";
import { knownNames } from "../language/analyze/unset_names.ts";
import type { RunScope } from "./run.ts";

const UNSET = "variable_not_set";

/** Whether an error says no more than that a step has not set a variable yet. */
export function isUnset(error: unknown): boolean {
  return error instanceof OcarinaError && error.failures[0].code === UNSET;
}

/** Later wins: built-in names, `keys`, the defaults of `params`, what was given, and what steps have set. */
export class Scope implements Variables {
  readonly env: Env;
  /** Variables whose every value is secret, because the caller keeps them in a secret. */
  readonly secretNames = new Set<string>();
  /** `undefined` is a variable that a dry run cannot know. */
  readonly #captured = new Map<string, string | undefined>();
  /** The keys that were expanded since a variable last changed. `undefined` is one that is being expanded. */
  readonly #expanded = new Map<string, string | undefined>();
  #depth = 0;

  constructor(
    readonly plan: Plan,
    readonly given: RunScope,
    readonly host: Host,
    readonly warn: (text: string) => void,
  ) {
    this.env = host.env;
  }

  get(name: string): string | undefined {
    if (this.#captured.has(name)) return this.#captured.get(name);
    const given = this.given.variables.get(name);
    if (given !== undefined) return given;
    const fallback = this.plan.params.find((param) => param.name === name)?.default;
    if (fallback !== undefined) return textOf(fallback);
    if (this.plan.keys.has(name)) return this.#key(name);
    return name === "tmp_dir" ? this.given.tmpDir() : name === "rondo_dir" ? this.plan.folder : undefined;
  }

  #key(name: string): string {
    const known = this.#expanded.get(name);
    if (known !== undefined) return known;
    if (this.#expanded.has(name)) throw usageError(`the key "${name}" is defined through itself`);
    if (this.#depth >= 100) throw usageError("keys name one another deeper than the limit of 100 levels");
    this.#expanded.set(name, undefined);
    this.#depth++;
    try {
      const text = textOf(expandValue(this.plan.keys.get(name)!, this));
      this.host.redactor.addUrlPasswords(text);
      this.#expanded.set(name, text);
      return text;
    } catch (error) {
      this.#expanded.delete(name);
      throw error;
    } finally {
      this.#depth--;
    }
  }

  undefinedError(name: string, span: Span): Error {
    if (candidates(name).some((each) => this.plan.writes.has(each))) {
      const hint = "the step that sets it failed, was skipped or comes later";
      return runError(`the variable "${name}" is not set`, { span, hint, code: UNSET });
    }
    const hint = didYouMean(name, knownNames(this.plan, this.given.variables.keys()), "variables");
    return usageError(`the variable "${name}" is not defined`, { span, hint, code: "variable_not_defined" });
  }

  /** Sets a variable; `undefined` makes it unknown. Secrets that name it count from here on. */
  set(name: string, text: string | undefined): void {
    this.#captured.set(name, text);
    this.#expanded.clear();
    if (text !== undefined && this.secretNames.has(name)) this.host.redactor.add(text, `the secret {{${name}}}`);
    for (const problem of this.learnSecrets()) this.warn(`a secret cannot be masked: ${messageOf(problem)}`);
  }

  /** Gives a function that puts a variable back as it is now. */
  keep(name: string): () => void {
    const [had, text] = [this.#captured.has(name), this.#captured.get(name)];
    return () => {
      if (had) this.#captured.set(name, text);
      else this.#captured.delete(name);
      this.#expanded.clear();
    };
  }

  /** Tells the redactor each secret that can be known by now, and gives the errors of those that never will be. */
  learnSecrets(): unknown[] {
    const problems: unknown[] = [];
    for (const secret of this.plan.secrets) {
      try {
        const label = secret.parts.every((part) => typeof part === "object")
          ? `the secret ${secret.text}`
          : "a value under secrets";
        this.host.redactor.add(expand(secret, this), label);
      } catch (error) {
        if (!isUnset(error)) problems.push(error);
      }
    }
    return problems;
  }
}
