/** Entering a file, the rondo or a motif: what it is given, and what it hands back. */
import { failuresOf, OcarinaError } from "../base/errors.ts";
import { textOf } from "../base/json.ts";
import { isWholeTemplate } from "../language/expr/template.ts";
import { expandValue } from "../language/expr/template_value.ts";
import { paramProblems } from "../language/compile/params.ts";
import type { Action, Plan } from "../language/plan.ts";
import type { Frame } from "./run.ts";
import { isUnset, Scope } from "./scope.ts";

/** How the rondo that is played gets a variable. */
export const giveWithFlag = (name: string): string => `give it with -e ${name}=VALUE`;

/** Makes a file's variables ready, and gives the frame for its steps. Throws where its params or secrets are wrong. */
export function enterFile(plan: Plan, scope: Scope, frame: Frame, hint: (name: string) => string): Frame {
  const problems = scope.learnSecrets().flatMap((error) => failuresOf(error));
  try {
    const given = (name: string): string | undefined => scope.given.variables.get(name);
    problems.push(...paramProblems(plan.params, given, (name) => scope.get(name) !== undefined, hint));
  } catch (error) {
    if (!frame.run.policy.dryRun || !isUnset(error)) throw error;
  }
  if (problems.length > 0) throw new OcarinaError(problems);
  const defaults = plan.defaults ? [{ settings: plan.defaults, scope }, ...frame.defaults] : frame.defaults;
  return { ...frame, scope, defaults, stopsAtFailure: frame.bails };
}

/** A motif's variables. What it returns is secret from the start where the caller keeps it, as `echo`, in a secret. */
export function motifScope(
  { plan, with: given }: Action & { kind: "motif" },
  caller: Scope,
  echo: string | undefined,
): Scope {
  const values = new Map<string, string>();
  // Each value is expanded when it is first read, so that one that goes unused needs no environment variable.
  const get = (name: string): string | undefined => {
    const value = given.get(name);
    if (value && !values.has(name)) values.set(name, textOf(expandValue(value, caller)));
    return values.get(name);
  };
  const variables = { get, keys: () => given.keys() };
  const scope = new Scope(plan, { variables, tmpDir: caller.given.tmpDir }, caller.host, caller.warn);
  const isSecret = (name: string): boolean =>
    caller.secretNames.has(name) ||
    caller.plan.secrets.some((secret) => isWholeTemplate(secret) && secret.text.slice(2, -2).trim() === name);
  if (echo && isSecret(echo)) scope.secretNames.add(plan.returns!.name);
  return scope;
}
