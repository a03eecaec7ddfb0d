/** A rondo as a tool: its name and definition, and the mistakes that stop the start. */
import { basename } from "node:path";
import { createFailure, EXIT, type Failure, OcarinaError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { JsonObject } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { evaluateStatically } from "../../language/analyze/evaluator.ts";
import { unmadeTmpDir } from "../../language/analyze/preflight.ts";
import { knownNames } from "../../language/analyze/references.ts";
import { checkParamValue } from "../../language/params.ts";
import type { Param, RootPlan } from "../../language/plan.ts";
import { Scope } from "../../language/scope.ts";

/** One served rondo. */
export interface Composite {
  name: string;
  plan: RootPlan;
  /** What `-e` gives. A caller's argument goes over it. */
  variables: ReadonlyMap<string, string>;
  /** The params that a caller must give: those that are required and have no other value. */
  required: readonly string[];
}

/** A composite's entry in `tools/list`. */
export function definitionOf({ name, plan, variables, required }: Composite, readOnlyHint: boolean): JsonObject {
  const property = ({ name, type, description, default: fallback, enum: choices }: Param): [string, JsonObject] => [
    name,
    // Some model APIs refuse an array schema without `items`.
    {
      type,
      description,
      enum: choices,
      default: variables.has(name) ? undefined : fallback,
      items: type === "array" ? {} : undefined,
    },
  ];
  return {
    name,
    description: plan.description ?? `Runs the ${name} rondo.`,
    inputSchema: {
      type: "object",
      properties: Object.fromEntries(plan.params.map(property)),
      required: required.length > 0 ? [...required] : undefined,
    },
    annotations: { readOnlyHint },
  };
}

/** What would fail every call. */
function problemsOf({ plan, variables }: Composite, host: Host): Failure[] {
  const given = [...variables.keys(), ...plan.params.map(({ name }) => name)];
  const scope = Scope.root(plan, { variables, tmpDir: unmadeTmpDir }, host);
  const problems = plan.params.flatMap((param) => checkParamValue(param, scope));
  const { undefinedNames } = evaluateStatically(scope, { assumedNames: given });
  problems.push(...undefinedNames.filter(({ unconditional }) => unconditional).map(({ failure }) => failure));
  const { returns } = plan, names = [...knownNames(plan, given)];
  if (!returns || names.includes(returns.name)) return problems;
  const details = { span: returns.span, hint: didYouMean(returns.name, names, "variables") };
  return [...problems, createFailure(EXIT.usage, `return names "${returns.name}", which nothing sets`, details)];
}

/** The composites by name. Throws the mistakes of all together. */
export function compositesOf(
  plans: readonly RootPlan[],
  variables: ReadonlyMap<string, string>,
  host: Host,
): Map<string, Composite> {
  const composites = new Map<string, Composite>(), problems: Failure[] = [];
  for (const plan of plans) {
    const { path } = plan.source, name = plan.name || basename(path).replace(/(?<=.)\.[^.]*$/, "");
    const required = plan.params
      .filter((each) => each.required && each.default === undefined)
      .map((each) => each.name).filter((each) => !variables.has(each) && !plan.keys.has(each));
    const composite = { name, plan, variables, required }, other = composites.get(name)?.plan.source.path;
    if (other !== undefined) {
      const hint = "give one of them another name";
      problems.push(createFailure(EXIT.usage, `two rondos are named "${name}": ${other} and ${path}`, { hint }));
    } else if (!/^[\w.-]{1,128}$/.test(name)) {
      host.warn(`${path}: many clients refuse the tool name "${name}"; set a name of letters, digits, _ and -`);
    }
    problems.push(...problemsOf(composite, host));
    composites.set(name, composite);
  }
  if (problems.length > 0) throw new OcarinaError(problems);
  return composites;
}
