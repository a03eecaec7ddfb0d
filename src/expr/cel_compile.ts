/** Plans and evaluates CEL, and turns the library's errors into failures. */
import { celEnv, type CelError, celError, type CelValue, isCelError, isCelType, parse, plan } from "@bufbuild/cel";
import { failed, messageOf, mistake, OcarinaError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import type { Cel } from "./cel.ts";
import { celFunctions } from "./cel_functions.ts";
import { prepareTree } from "./cel_tree.ts";
import { fromCel, toCel } from "./cel_values.ts";
import type { Regex } from "./regex.ts";

function syntaxHint(source: string): string | undefined {
  const code = source.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, '""');
  if (code.includes("{{")) return "an expression reads a variable by its bare name, without {{ }}";
  if (/\b(?:and|or|not)\b/.test(code)) return "write &&, || and ! for and, or and not";
  if (/[^=!<>]=[^=]|===|!==/.test(code)) return "compare with == and !=";
  return /\\[dswDSWb.]/.test(source) ? 'write a pattern as a raw string: r"\\d+"' : undefined;
}

function parseTree(source: string): ReturnType<typeof parse> {
  try {
    return parse(source);
  } catch (error) {
    const reason = error instanceof RangeError ? "it nests too deeply" : messageOf(error).replace(/^<input>:/, "at ");
    throw mistake(`bad CEL expression: ${reason}`, { hint: syntaxHint(source) });
  }
}

function explain(error: CelError, values: ReadonlyMap<string, CelValue | CelError>): OcarinaError {
  if (error.cause instanceof OcarinaError) return error.cause;
  const message = error.message
    .replace(/^field not found: ([^]*)/, 'there is no key "$1"')
    .replace(/^index (\S+) out of bounds.*/, "there is no item $1")
    .replace(/^found no matching overload for '?[_@]?(.+?)_?'? applied to '(.*)'$/, "$1 does not work on $2");
  const holdsJson = [...values].find(([, value]) => typeof value === "string" && /^\s*[[{]/.test(value))?.[0];
  return failed(message, {
    hint: holdsJson && `${holdsJson} is text; json(${holdsJson}) gives the value that it spells`,
  });
}

/** Gives the function that compiles an expression. Equal sources share one plan. */
export function celCompiler(regex: (source: string) => Regex): (source: string) => Cel {
  const env = celEnv({ funcs: celFunctions(regex) });
  const toText = plan(env, parse("string(value)"));
  const compiled = new Map<string, Cel>();

  function spell(value: CelValue): string {
    const text = isCelType(value) ? value.name : toText({ value });
    if (typeof text !== "string") throw failed("the result cannot be written as text");
    return text;
  }

  function compile(source: string): Cel {
    const tree = parseTree(source);
    const names = prepareTree(tree.expr!, env, regex);
    const run = plan(env, tree);
    let lookup: (name: string) => Json | undefined;
    let values: Map<string, CelValue | CelError>;
    const resolve = (name: string): CelValue | CelError => {
      if (!values.has(name)) {
        const value = lookup(name);
        values.set(name, value === undefined ? celError(failed(`the variable ${name} is not defined`)) : toCel(value));
      }
      return values.get(name)!;
    };
    const variables = Object.create(null);
    for (const name of names) Object.defineProperty(variables, name, { get: () => resolve(name) });
    return {
      source,
      names,
      evaluate(from) {
        [lookup, values] = [from, new Map()];
        const [result, seen] = [run(variables), values];
        // A plan outlives its evaluations, and must not keep a large reply alive.
        lookup = values = undefined!;
        if (isCelError(result)) throw explain(result, seen);
        return fromCel(result, spell);
      },
    };
  }

  return (source) => compiled.get(source) ?? compiled.set(source, compile(source)).get(source)!;
}
