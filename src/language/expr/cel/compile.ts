/** Compiles and evaluates CEL. */
import { type CelEnv, celEnv, celError, type CelValue, isCelError, isCelType, plan } from "@bufbuild/cel";
import { runError, usageError } from "../../../base/errors.ts";
import { MIB } from "../../../base/files.ts";
import type { Json } from "../../../base/json.ts";
import { loadRegex, type Regex } from "../../../base/regex.ts";
import { addTextGuards, TEXT_GUARDS, unparsedJsonHint } from "../../v1/cel_text_guards.ts";
import type { Cel, CompileCel, Lookup } from "../cel.ts";
import { evaluationError, parseTree } from "./errors.ts";
import { appendInPlace, createFunctions } from "./functions.ts";
import { addGuard, Guards } from "./guards.ts";
import { findVariables, resolveTypeNames, TYPE_CONSTANTS, validateCall } from "./names.ts";
import { asCall, listNodes, literalOf } from "./tree.ts";
import { fromCel, toCel } from "./values.ts";

/** The variables of one evaluation. Each is looked up and converted once. */
type Bindings = { lookup: Lookup; values: Map<string, CelValue | undefined> };

function readBinding({ lookup, values }: Bindings, name: string): CelValue | undefined {
  if (values.has(name)) return values.get(name);
  const json = lookup(name);
  values.set(name, json === undefined ? undefined : toCel(json));
  return values.get(name);
}

function createCompiler(compileRegex: (source: string) => Regex): CompileCel {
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
    const read = (name: string): CelValue | undefined => readBinding(current!, name);
    const missing = (name: string): unknown => celError(`the variable ${name} is not defined`);
    for (const name of variables.names) define(name, () => read(name) === undefined ? missing(name) : read(name));
    for (const name of variables.optionalNames) define(name, () => read(name));
    for (const path of variables.dotted) {
      const [root] = path.split(".");
      define(path, () => read(root) === undefined ? read(path) : undefined);
    }

    function evaluate(lookup: Lookup, warn?: (message: string) => void): Json {
      current = { lookup, values: new Map() };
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

let loading: Promise<CompileCel> | undefined;

export function loadCel(): Promise<CompileCel> {
  loading ??= loadRegex().then(createCompiler);
  return loading;
}
