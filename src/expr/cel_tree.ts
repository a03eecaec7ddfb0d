/** One walk over a parsed expression: finds its variables, refuses what could never run, and adds our guards. */
import type { CelEnv, parse } from "@bufbuild/cel";
import { mistake } from "../base/errors.ts";
import { closest } from "../base/suggest.ts";
import { APPEND, TEXT_GUARD } from "./cel_functions.ts";
import type { Regex } from "./regex.ts";

type Expr = NonNullable<ReturnType<typeof parse>["expr"]>;
type Call = Extract<Expr["exprKind"], { case: "callExpr" }>["value"];

const TYPE_NAMES = new Set("int uint double bool string bytes list map null_type type google".split(" "));
const MACROS = ["has", "all", "exists", "exists_one", "map", "filter"];
const GUARDED = /^(?:_(?:[=!]=|[<>]=?|[-+*/%])_|@in)$/;
const INSTEAD: Record<string, string> = {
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

const nameOf = (expr?: Expr): string | undefined =>
  expr?.exprKind.case === "identExpr" ? expr.exprKind.value.name : undefined;

function textIn({ exprKind }: Expr): string | undefined {
  if (exprKind.case !== "constExpr" || exprKind.value.constantKind.case !== "stringValue") return undefined;
  return exprKind.value.constantKind.value;
}

function isNull({ exprKind }: Expr): boolean {
  return exprKind.case === "constExpr" && exprKind.value.constantKind.case === "nullValue";
}

function node(like: Expr, kind: string, value: object): Expr {
  return { ...like, exprKind: { case: kind, value } } as Expr;
}

/** `other`, behind the check that the text of `variable` can meet it through `operator`. */
function guarded(other: Expr, variable: Expr, operator: string): Expr {
  const labels = [nameOf(variable), operator].map((value) =>
    node(other, "constExpr", { constantKind: { case: "stringValue", value } })
  );
  return node(other, "callExpr", { function: TEXT_GUARD, args: [other, variable, ...labels] });
}

/** The name that `a.b.c` spells, as a variable's own name may have dots. */
function dottedName(expr?: Expr): string | undefined {
  if (expr?.exprKind.case !== "selectExpr" || expr.exprKind.value.testOnly) return nameOf(expr);
  const owner = dottedName(expr.exprKind.value.operand);
  return owner && `${owner}.${expr.exprKind.value.field}`;
}

function checkCall({ function: name, target, args }: Call, env: CelEnv): void {
  if (!/^[a-z]/i.test(name)) return;
  const overloads = [...env.funcs.find(name) ?? []];
  if (overloads.some((each) => !each.target === !target && each.arguments.length === args.length)) return;
  if (overloads.length > 0) {
    throw mistake(`${name}() is not called like this`, {
      hint: `its forms are ${overloads.map(({ id }) => id).join(", ")}`,
    });
  }
  if (MACROS.includes(name)) {
    throw mistake(`${name}() is not called like this`, {
      hint: `write ${name === "has" ? "has(a.b)" : `list.${name}(x, …)`}`,
    });
  }
  const known = [...MACROS, ...Array.from(env.funcs, (each) => each.name).filter((each) => /^[a-z]/i.test(each))];
  const near = Object.hasOwn(INSTEAD, name) ? INSTEAD[name] : closest(name, known);
  throw mistake(`there is no function ${name}()`, { hint: near && `did you mean ${near}()?` });
}

/** Prepares a tree in place, and gives its free variables and the dotted names that start with one. */
export function prepareTree(
  root: Expr,
  env: CelEnv,
  regex: (source: string) => Regex,
): { names: string[]; dotted: string[] } {
  const [free, dotted] = [new Set<string>(), new Set<string>()];
  let asksForType = false;

  function visitCall(call: Call, bound: readonly string[]): void {
    const isQualified = env.funcs.find(`${nameOf(call.target)}.${call.function}`) !== undefined;
    if (!isQualified) checkCall(call, env);
    for (const child of [isQualified ? undefined : call.target, ...call.args]) visit(child, bound);
    asksForType ||= call.function === "type";
    const pattern = call.function === "matches" ? textIn(call.args.at(-1)!) : undefined;
    if (pattern !== undefined) regex(pattern);
    if (call.function === "_+_" && /^(?:@result|__result__)$/.test(nameOf(call.args[0]) ?? "")) {
      if (call.args[1].exprKind.case === "listExpr") call.function = APPEND;
    } else if (GUARDED.test(call.function)) {
      const sides = [...call.args];
      for (const side of call.function === "@in" ? [0] : [0, 1]) {
        const [name, other] = [nameOf(sides[side]), sides[1 - side]];
        if (name === undefined || bound.includes(name) || textIn(other) !== undefined) continue;
        call.args[1 - side] = guarded(other, sides[side], isNull(other) ? "null" : call.function);
      }
    }
  }

  function visit(expr: Expr | undefined, bound: readonly string[]): void {
    const kind = expr?.exprKind;
    switch (kind?.case) {
      case "identExpr":
        if (!bound.includes(kind.value.name)) free.add(kind.value.name);
        return;
      case "selectExpr": {
        const { operand, testOnly } = kind.value;
        visit(operand, bound);
        const name = dottedName(testOnly ? operand : expr);
        if (name === undefined || bound.includes(name.split(".")[0])) return;
        if (name.includes(".")) dotted.add(name);
        else kind.value.operand = guarded(operand!, operand!, "has");
        return;
      }
      case "callExpr":
        return visitCall(kind.value, bound);
      case "listExpr":
        return kind.value.elements.forEach((element) => visit(element, bound));
      case "structExpr":
        return kind.value.entries.forEach(({ keyKind, value }) => {
          if (keyKind.case === "mapKey") visit(keyKind.value, bound);
          visit(value, bound);
        });
      case "comprehensionExpr": {
        const { iterRange, accuInit, loopCondition, loopStep, result, iterVar, accuVar } = kind.value;
        for (const outer of [iterRange, accuInit]) visit(outer, bound);
        for (const inner of [loopCondition, loopStep, result]) visit(inner, [...bound, iterVar, accuVar]);
      }
    }
  }

  visit(root, []);
  // Without a call of type(), `type` or `list` is a variable: as a type it would be unequal to everything, silently.
  const names = [...free].filter((name) => !(asksForType && TYPE_NAMES.has(name)));
  return { names, dotted: [...dotted].filter((name) => names.includes(name.split(".")[0])) };
}
