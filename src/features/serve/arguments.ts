/** From a caller's arguments to a run's variables. Only declared params get through, and only as data. */
import { getOwn, isNumber, isObject, type Json, type JsonObject, textOf, tryParseJson } from "../../base/json.ts";
import { asInteger, sameJson } from "../../base/json_compare.ts";
import { hasSecrets } from "../../language/analyze/walk.ts";
import type { Param } from "../../language/plan.ts";
import { findMistypedParam } from "../../language/v1/typos.ts";
import { MASK } from "../../secrets/redactor.ts";
import type { Composite } from "./composite.ts";

const MAX_TYPO_CANDIDATES = 100;

function typeOf(value: Json): string {
  if (isNumber(value)) return "number";
  return Array.isArray(value) ? "array" : typeof value;
}

/** An argument as the text of a variable, or what is wrong with it. */
function readArgument({ name, type, enum: choices }: Param, given: Json): { text: string } | { problem: string } {
  const integer = type === "integer" && isNumber(given) ? asInteger(String(given)) : undefined;
  if (integer === undefined && typeOf(given) !== type) {
    return { problem: `"${name}" must be of type ${type}, not ${typeOf(given)}` };
  }
  if (!choices || choices.some((choice) => sameJson(choice, given))) return { text: textOf(integer ?? given) };
  return { problem: `"${name}" must be one of ${choices.map((choice) => JSON.stringify(choice)).join(", ")}` };
}

/** Validates arguments against `params`. An argument that is null counts as absent. */
export function bindArguments(composite: Composite, args: JsonObject) {
  const { params } = composite.plan;
  const undeclared = Object.keys(args).filter((name) => !params.some((param) => param.name === name));
  const variables = new Map(composite.variables);
  const problems: string[] = [];
  for (const param of params) {
    const { name } = param;
    const given = getOwn(args, name) ?? null;
    if (given === null) {
      // To use the default of a param that the caller only misspelled would do something else than was asked.
      const typo = findMistypedParam(name, undeclared.slice(0, MAX_TYPO_CANDIDATES));
      if (typo !== undefined) problems.push(`there is no argument "${typo}"; did you mean "${name}"?`);
      else if (composite.required.includes(name)) problems.push(`"${name}" is required`);
    } else {
      const argument = readArgument(param, given);
      if ("problem" in argument) problems.push(argument.problem);
      else variables.set(name, argument.text);
    }
  }
  return { variables, problems, undeclared };
}

/** Hides the arguments in a client's frame for a rondo that has `secrets`: only its run can know which are secret. */
export function concealArguments(frame: string, composites: ReadonlyMap<string, Composite>): string {
  const value = tryParseJson(frame);
  const allParams = [value].flat().filter(isObject).map((message) => message.params).filter(isObject);
  const withSecrets = allParams.filter((params) => {
    const plan = params.arguments !== undefined && composites.get(params.name as string)?.plan;
    return plan && hasSecrets(plan);
  });
  for (const params of withSecrets) params.arguments = MASK;
  return withSecrets.length > 0 ? JSON.stringify(value) : frame;
}
