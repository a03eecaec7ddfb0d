/** Rejects calls that could never succeed. The library would only notice one when it is evaluated. */
import type { CelEnv } from "@bufbuild/cel";
import { usageError } from "../../../base/errors.ts";
import { closest } from "../../../base/suggest.ts";
import { type CallExpr, identifierOf } from "./tree.ts";

const MACROS = ["has", "all", "exists", "exists_one", "map", "filter"];

/** CEL's names for the functions of other languages. */
const CEL_NAMES: Record<string, string> = {
  len: "size",
  length: "size",
  includes: "contains",
  lower: "lowerAscii",
  toLowerCase: "lowerAscii",
  upper: "upperAscii",
  toUpperCase: "upperAscii",
  str: "string",
  float: "double",
  any: "exists",
};

const isOperator = (name: string): boolean => !/^[a-z]/i.test(name);

/** Whether what looks like a call's target is the first part of its name, as in `strings.quote(x)`. */
export function isNamespaced(call: CallExpr, env: CelEnv): boolean {
  return env.funcs.find(`${identifierOf(call.target)}.${call.function}`) !== undefined;
}

export function validateCall(call: CallExpr, env: CelEnv): void {
  const { function: name, target, args } = call;
  if (isOperator(name) || isNamespaced(call, env)) return;
  const overloads = [...env.funcs.find(name) ?? []];
  if (overloads.some((each) => !each.target === !target && each.arguments.length === args.length)) return;
  if (overloads.length > 0 || MACROS.includes(name)) {
    const macroForm = name === "has" ? "has(a.b)" : `list.${name}(x, …)`;
    const forms = overloads.map(({ id }) => id).join(" or ") || macroForm;
    throw usageError(`${name}() is not called like this`, { hint: `write ${forms}` });
  }
  const known = [...MACROS, ...Array.from(env.funcs, (each) => each.name).filter((each) => !isOperator(each))];
  const suggestion = Object.hasOwn(CEL_NAMES, name) ? CEL_NAMES[name] : closest(name, known);
  throw usageError(`there is no function ${name}()`, { hint: suggestion && `did you mean ${suggestion}()?` });
}
