/** CEL expressions. The library is large, so everything that needs it is behind {@link loadCel}. */
import { loadRegex } from "../../base/regex.ts";
import type { CompileCel } from "./cel/types.ts";

export type { Cel, CelOptions, CompileCel } from "./cel/types.ts";

let loading: Promise<CompileCel> | undefined;

export function loadCel(): Promise<CompileCel> {
  loading ??= Promise.all([import("./cel/compile.ts"), loadRegex()])
    .then(([{ createCompiler }, compileRegex]) => createCompiler(compileRegex));
  return loading;
}
