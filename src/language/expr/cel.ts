/** CEL expressions. The library is large, so all that needs it is behind {@link loadCel}. */
import type { Json } from "../../base/json.ts";
import { loadRegex } from "../../base/regex.ts";

/** An expression, planned once. */
export interface Cel {
  readonly source: string;
  /** Its free variables, in order of appearance. */
  readonly names: readonly string[];
  /** Each `a.b` that it reads. Where `a` is not defined, a variable that is named `a.b` stands in. */
  readonly dotted: readonly string[];
  /** Its value. `lookup` is asked once at most for each name, and only when the name is reached. */
  evaluate(lookup: (name: string) => Json | undefined): Json;
}

let loading: Promise<(source: string) => Cel> | undefined;

/** Loads the library, and gives the function that compiles an expression. */
export function loadCel(): Promise<(source: string) => Cel> {
  return loading ??= Promise.all([import("./cel_compile.ts"), loadRegex()])
    .then(([{ celCompiler }, regex]) => celCompiler(regex));
}
