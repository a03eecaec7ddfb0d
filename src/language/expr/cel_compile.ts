/** Plans and evaluates CEL. */
import {
  type CelEnv,
  celEnv,
  type CelError,
  celError,
  type CelValue,
  isCelError,
  isCelType,
  parse,
  plan,
} from "@bufbuild/cel";
import { runError, usageError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import type { Json } from "../../base/json.ts";
import type { Cel } from "./cel.ts";
import { evaluationFailure, syntaxMistake } from "./cel_errors.ts";
import { celFunctions } from "./cel_functions.ts";
import { makeGuards } from "./cel_guards.ts";
import { prepareTree } from "./cel_tree.ts";
import { fromCel, toCel } from "./cel_values.ts";
import type { Regex } from "../../base/regex.ts";

function parseTree(source: string): ReturnType<typeof parse> {
  try {
    return parse(source);
  } catch (error) {
    throw syntaxMistake(source, error);
  }
}

/** Gives the function that compiles an expression. Equal sources share one plan. */
export function celCompiler(regex: (source: string) => Regex): (source: string) => Cel {
  const guards = makeGuards((name, args) => env.funcs.find(name)!.call(0, undefined, args));
  const env: CelEnv = celEnv({ funcs: [...celFunctions(regex), ...guards.functions] });
  const toText = plan(env, parse("string(value)"));
  const compiled = new Map<string, Cel>();

  function spell(value: CelValue): string {
    const text = isCelType(value) ? value.name : toText({ value });
    if (typeof text !== "string") throw runError("the result cannot be written as text");
    return text;
  }

  function compile(source: string): Cel {
    const tree = parseTree(source);
    const { names, dotted } = prepareTree(tree.expr!, env, regex);
    const run = plan(env, tree);
    let lookup: (name: string) => Json | undefined;
    let values: Map<string, CelValue | CelError>;
    const resolve = (name: string): CelValue | CelError => {
      if (!values.has(name)) {
        const value = lookup(name);
        values.set(name, value === undefined ? celError(`the variable ${name} is not defined`) : toCel(value));
      }
      return values.get(name)!;
    };
    const variables = Object.create(null);
    for (const name of names) Object.defineProperty(variables, name, { get: () => resolve(name) });
    for (const name of dotted) {
      const root = name.split(".")[0];
      const get = (): CelValue | CelError | undefined =>
        isCelError(resolve(root)) && !isCelError(resolve(name)) ? resolve(name) : undefined;
      Object.defineProperty(variables, name, { get });
    }
    return {
      source,
      names,
      dotted,
      evaluate(from) {
        [lookup, values] = [from, new Map()];
        let result = run(variables);
        if (isCelError(result)) ({ result } = guards.overMixedItems(() => run(variables)) ?? { result });
        const seen = values;
        // A plan outlives its evaluations, and must not keep a large reply alive.
        lookup = values = undefined!;
        if (isCelError(result)) throw evaluationFailure(result.message, seen);
        if (typeof result === "string" && result.length > 256 * MIB) {
          // With no notes of its own, the failure would get a copy of each variable.
          throw usageError("this text grows beyond the limit of 256 MiB", { notes: [] });
        }
        return fromCel(result, spell);
      },
    };
  }

  return (source) => compiled.get(source) ?? compiled.set(source, compile(source)).get(source)!;
}
