/** Compiled CEL expressions. The library is large, so `cel/compile.ts` is imported only for a rondo that has one. */
import type { Json } from "../../base/json.ts";

export type Lookup = (name: string) => Json | undefined;

/**
 * An expression is parsed, checked and planned once, when its rondo is compiled. It is then evaluated any number of
 * times, and keeps nothing from one evaluation to the next.
 */
export interface Cel {
  readonly source: string;
  /** The variables that it needs, in order of appearance. */
  readonly names: readonly string[];
  /** Names such as `list` that mean a variable where `lookup` has one, and else CEL's type of that name. */
  readonly optionalNames: readonly string[];
  /** Each `a.b` that it reads. Where `a` is not defined, a variable that is named `a.b` is used. */
  readonly dotted: readonly string[];
  /** Whether it reads this field of a variable, or may do so: it uses the variable whole, or with a computed index. */
  mayRead(name: string, field: string): boolean;
  /** Calls `lookup` at most once for each name, when that name is reached, and `warn` once for each warning. */
  evaluate(lookup: Lookup, warn?: (message: string) => void): Json;
}

export interface CelOptions {
  /** Whether variables are text, as in version 1. Comparing one with another type then fails. The default is true. */
  textVariables?: boolean;
}

/** Throws a usage error for an expression that could never be evaluated. */
export type CompileCel = (source: string, options?: CelOptions) => Cel;
