/** Compiles and evaluates CEL. */
import { celEnv, celError, isCelError, isCelType, parse, plan } from "@bufbuild/cel";
import type { CelEnv, CelResult, CelValue } from "@bufbuild/cel";
import { runError, usageError } from "../../../base/errors.ts";
import { MIB } from "../../../base/files.ts";
import type { Json } from "../../../base/json.ts";
import type { Regex } from "../../../base/regex.ts";
import { addTextGuards, TEXT_GUARDS, unparsedJsonHint } from "../../v1/cel_text_guards.ts";
import { validateCall } from "./calls.ts";
import { evaluationError, syntaxError } from "./errors.ts";
import { appendInPlace, createFunctions } from "./functions.ts";
import { addGuard, Guards } from "./guards.ts";
import { asCall, type Expr, listNodes, literalOf } from "./tree.ts";
import type { Cel, CompileCel, Lookup } from "./types.ts";
import { fromCel, toCel } from "./values.ts";
import { findVariables, resolveTypeNames, TYPE_CONSTANTS } from "./variables.ts";

function parseTree(source: string): Expr {
  try {
    return parse(source).expr!;
  } catch (error) {
    throw syntaxError(source, error);
  }
}

/** The variables of one evaluation. Each is looked up and converted once. */
class Bindings {
  readonly values = new Map<string, CelResult | undefined>();

  constructor(private readonly lookup: Lookup) {}

  get(name: string): CelResult | undefined {
    if (!this.values.has(name)) {
      const value = this.lookup(name);
      this.values.set(name, value === undefined ? undefined : toCel(value));
    }
    return this.values.get(name);
  }

  require(name: string): CelResult {
    const value = this.get(name);
    return value === undefined ? celError(`the variable ${name} is not defined`) : value;
  }
}

export function createCompiler(compileRegex: (source: string) => Regex): CompileCel {
  const callFunction = (name: string, args: CelValue[]): unknown => env.funcs.find(name)!.call(0, undefined, args);
  const guards = new Guards(callFunction);
  const env: CelEnv = celEnv({ funcs: [...createFunctions(compileRegex), ...guards.functions(), ...TEXT_GUARDS] });
  const cache = new Map<string, Cel>();

  function toJson(result: CelValue): Json {
    if (typeof result === "string" && result.length > 256 * MIB) {
      // With no notes of its own, the failure would get a copy of each variable.
      throw usageError("this text grows beyond the limit of 256 MiB", { notes: [] });
    }
    return fromCel(result, (value) => {
      const text = isCelType(value) ? value.name : callFunction("string", [value]);
      if (typeof text !== "string") throw runError("the result cannot be written as text");
      return text;
    });
  }

  function compile(source: string, { textVariables }: { textVariables: boolean }): Cel {
    const tree = parseTree(source);
    const nodes = listNodes(tree);
    for (const { expr } of nodes) {
      const call = asCall(expr);
      if (!call) continue;
      validateCall(call, env);
      const pattern = call.function === "matches" ? literalOf(call.args.at(-1)) : undefined;
      if (typeof pattern === "string") compileRegex(pattern);
      appendInPlace(call);
    }
    nodes.forEach(resolveTypeNames);
    const variables = findVariables(nodes, env);
    if (textVariables) nodes.forEach(addTextGuards);
    for (const { expr } of nodes) addGuard(expr);
    const program = plan(env, tree);

    // The library reads variables from an object. Getters make that lazy, and it takes `undefined` for "not a variable".
    let current: Bindings | undefined;
    const context = Object.create(TYPE_CONSTANTS);
    const define = (name: string, get: () => unknown): object => Object.defineProperty(context, name, { get });
    for (const name of variables.names) define(name, () => current!.require(name));
    for (const name of variables.optionalNames) define(name, () => current!.get(name));
    for (const path of variables.dotted) {
      const [root] = path.split(".");
      define(path, () => current!.get(root) === undefined ? current!.get(path) : undefined);
    }

    function evaluate(lookup: Lookup, warn?: (message: string) => void): Json {
      current = new Bindings(lookup);
      try {
        let result = program(context);
        if (isCelError(result)) result = guards.retryForMixedItems(() => program(context), result);
        if (isCelError(result)) {
          const hint = textVariables ? unparsedJsonHint(current.values) : undefined;
          throw evaluationError(result.message, current.values.get("output"), hint);
        }
        for (const warning of guards.warnings) warn?.(warning);
        return toJson(result);
      } finally {
        // A compiled expression outlives its evaluations, and must not keep a large reply alive.
        current = undefined;
        if (guards.warnings.size > 0) guards.warnings.clear();
      }
    }
    return { source, ...variables, evaluate };
  }

  return (source, { textVariables = true } = {}) => {
    const key = `${textVariables} ${source}`;
    if (!cache.has(key)) cache.set(key, compile(source, { textVariables }));
    return cache.get(key)!;
  };
}
