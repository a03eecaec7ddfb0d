/** From a caller's arguments to a run's variables. Only declared params get through, and only as data. */
import { getOwn, isNumber, isObject, type Json, type JsonObject, textOf, tryParseJson } from "../../base/json.ts";
import { asInteger, sameJson } from "../../base/json_compare.ts";
import { MASK } from "../../secrets/redactor.ts";
import type { Param } from "../../language/plan.ts";
import { findMistypedParam } from "../../language/v1/typos.ts";
import type { Composite } from "./composite.ts";

/** The variables, unless there are `problems`. */
export interface Bound {
  variables: Map<string, string>;
  problems: string[];
  /** The arguments that no param declares. */
  ignored: string[];
}

function typeOf(value: Json): string {
  return isNumber(value) ? "number" : Array.isArray(value) ? "array" : typeof value;
}

function bind({ name, type, enum: choices }: Param, given: Json, bound: Bound): void {
  const whole = type === "integer" && isNumber(given) ? asInteger(String(given)) : undefined;
  if (whole === undefined && typeOf(given) !== type) {
    bound.problems.push(`"${name}" must be of type ${type}, not ${typeOf(given)}`);
  } else if (choices && !choices.some((choice) => sameJson(choice, given))) {
    bound.problems.push(`"${name}" must be one of ${choices.map((choice) => JSON.stringify(choice)).join(", ")}`);
  } else bound.variables.set(name, textOf(whole ?? given));
}

/** Holds arguments against `params`. Null is as if absent. */
export function bindArguments({ plan: { params }, variables, required }: Composite, args: JsonObject): Bound {
  const ignored = Object.keys(args).filter((name) => !params.some((param) => param.name === name));
  const bound: Bound = { variables: new Map(variables), problems: [], ignored };
  for (const param of params) {
    const { name } = param, given = getOwn(args, name) ?? undefined;
    // Running on a param's default where the caller only misspelt it would do something else than was asked.
    const misspelt = given === undefined ? findMistypedParam(name, ignored.slice(0, 100)) : undefined;
    if (given !== undefined) bind(param, given, bound);
    else if (misspelt !== undefined) {
      bound.problems.push(`there is no argument "${misspelt}"; did you mean "${name}"?`);
    } else if (required.includes(name)) bound.problems.push(`"${name}" is required`);
  }
  return bound;
}

/** A client's frame without the arguments to a rondo that has `secrets`: only its run can tell which are secret. */
export function concealArguments(frame: string, composites: ReadonlyMap<string, Composite>): string {
  const value = tryParseJson(frame);
  let concealed = false;
  for (const message of [value].flat()) {
    const params = isObject(message) && isObject(message.params) ? message.params : {};
    const plan = params.arguments === undefined ? undefined : composites.get(params.name as string)?.plan;
    if (!plan || [plan, ...plan.motifs].every(({ secrets }) => secrets.length === 0)) continue;
    [params.arguments, concealed] = [MASK, true];
  }
  return concealed ? JSON.stringify(value) : frame;
}
