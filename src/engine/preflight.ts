/** The mistakes that a run is sure to meet, found before any server starts. */
import { type Failure, failuresOf } from "../base/errors.ts";
import type { Host } from "../process/host.ts";
import { paramProblems } from "../language/compile/params.ts";
import type { RootPlan } from "../language/plan.ts";
import { expandServer } from "../language/compile/servers.ts";
import { followVariables } from "../language/analyze/variable_flow.ts";
import { giveWithFlag } from "./file_scope.ts";
import type { Policy, RunScope } from "./run.ts";
import { isUnset, Scope } from "./scope.ts";

/** Finds undefined variables, unset environment variables, wrong params and servers that no config names. */
export function preflight(plan: RootPlan, variables: RunScope["variables"], policy: Policy, host: Host): Failure[] {
  const scope = new Scope(plan, { variables, tmpDir: () => "{{tmp_dir}}" }, host, () => {});
  const params = paramProblems(
    plan.params,
    (name) => variables.get(name),
    (name) => plan.keys.has(name) || plan.params.some((each) => each.name === name && each.default !== undefined),
    giveWithFlag,
  );
  const given = [...variables.keys(), ...plan.params.filter(({ required }) => required).map(({ name }) => name)];
  // A dry run needs no credentials, and shows unexpanded what it cannot know.
  const { unset, servers } = followVariables(plan, { ...policy, given, env: policy.dryRun ? undefined : host.env });
  const problems = [...params, ...unset.filter(({ certain }) => certain).map(({ failure }) => failure)];
  for (const name of problems.length > 0 || policy.dryRun ? [] : servers) {
    try {
      expandServer(plan.servers.get(name)!, plan.folder, scope);
    } catch (error) {
      if (!isUnset(error)) problems.push(...failuresOf(error));
    }
  }
  return problems;
}
