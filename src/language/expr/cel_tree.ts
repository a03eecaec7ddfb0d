/** One walk over a parsed expression: finds its variables, refuses what could never run, and adds our guards. */
import type { CelEnv, parse } from "@bufbuild/cel";
import { usageError } from "../../base/errors.ts";
import { closest } from "../../base/suggest.ts";
import { APPEND } from "./cel_functions.ts";
import { CHECKED, HAS, ORDERING, TEXT_GUARD } from "./cel_guards.ts";
import type { Regex } from "../../base/regex.ts";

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

const constantIn = ({ exprKind }: Expr): { case?: string; value?: unknown } =>
  exprKind.case === "constExpr" ? exprKind.value.constantKind : {};

function textIn(expr: Expr): string | undefined {
  const { value } = constantIn(expr);
  return typeof value === "string" ? value : undefined;
}

/** A call of one of our functions, to stand in the place of `like`. */
function callOf(like: Expr, name: string, ...given: (Expr | string)[]): Expr {
  const node = (kind: string, value: object): Expr => ({ ...like, exprKind: { case: kind, value } }) as Expr;
  const args = given.map((value) =>
    typeof value === "string" ? node("constExpr", { constantKind: { case: "stringValue", value } }) : value
  );
  return node("callExpr", { function: name, args });
}

/** The `x` of `size(x)` or `x.size()`. */
function sized({ exprKind }: Expr): Expr | undefined {
  if (exprKind.case !== "callExpr" || exprKind.value.function !== "size") return undefined;
  return exprKind.value.target ?? exprKind.value.args[0];
}

/** `other`, behind the check that `side` can meet it through `operator`, where `side` is a variable or its size. */
function guarded(other: Expr, side: Expr, operator: string, bound: readonly string[]): Expr {
  const [constant, text] = [constantIn(other), textIn(other)];
  const counted = constant.value === 0n || constant.value === 1n ? sized(side) : undefined;
  const name = nameOf(counted ?? side);
  if (name === undefined || bound.includes(name)) return other;
  if (text !== undefined && !ORDERING.test(operator) && !/^\s*[[{]/.test(text)) return other;
  const how = counted ? "size" : constant.case === "nullValue" ? "null" : operator;
  return callOf(other, TEXT_GUARD, other, counted ?? side, name, how);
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
    throw usageError(`${name}() is not called like this`, {
      hint: `its forms are ${overloads.map(({ id }) => id).join(", ")}`,
    });
  }
  if (MACROS.includes(name)) {
    throw usageError(`${name}() is not called like this`, {
      hint: `write ${name === "has" ? "has(a.b)" : `list.${name}(x, …)`}`,
    });
  }
  const known = [...MACROS, ...Array.from(env.funcs, (each) => each.name).filter((each) => /^[a-z]/i.test(each))];
  const near = Object.hasOwn(INSTEAD, name) ? INSTEAD[name] : closest(name, known);
  throw usageError(`there is no function ${name}()`, { hint: near && `did you mean ${near}()?` });
}

/** Prepares a tree in place, and gives its free variables and the dotted names that start with one. */
export function prepareTree(
  root: Expr,
  env: CelEnv,
  regex: (source: string) => Regex,
): { names: string[]; dotted: string[] } {
  const [free, dotted] = [new Set<string>(), new Set<string>()];
  let [asksForType, places] = [false, 0];

  function visitCall(expr: Expr, call: Call, bound: readonly string[]): void {
    const isQualified = env.funcs.find(`${nameOf(call.target)}.${call.function}`) !== undefined;
    if (!isQualified) checkCall(call, env);
    for (const child of [isQualified ? undefined : call.target, ...call.args]) visit(child, bound);
    asksForType ||= call.function === "type";
    const pattern = call.function === "matches" ? textIn(call.args.at(-1)!) : undefined;
    if (pattern !== undefined) regex(pattern);
    if (call.function === "_+_" && /^(?:@result|__result__)$/.test(nameOf(call.args[0]) ?? "")) {
      if (call.args[1].exprKind.case === "listExpr") call.function = APPEND;
    } else if (GUARDED.test(call.function)) {
      const [[left, right], operator] = [call.args, call.function];
      call.args = [
        operator === "@in" ? left : guarded(left, right, operator, bound),
        guarded(right, left, operator, bound),
      ];
      if (operator in CHECKED) expr.exprKind = callOf(expr, CHECKED[operator], ...call.args, `${places++}`).exprKind;
    }
  }

  function visit(expr: Expr | undefined, bound: readonly string[]): void {
    const kind = expr?.exprKind;
    switch (kind?.case) {
      case "identExpr":
        if (!bound.includes(kind.value.name)) free.add(kind.value.name);
        return;
      case "selectExpr": {
        const { operand, field, testOnly } = kind.value;
        visit(operand, bound);
        const name = dottedName(testOnly ? operand : expr);
        if (testOnly) expr!.exprKind = callOf(expr!, HAS, operand!, field, name ?? "", `${places++}`).exprKind;
        else if (name !== undefined && !bound.includes(name.split(".")[0])) dotted.add(name);
        return;
      }
      case "callExpr":
        return visitCall(expr!, kind.value, bound);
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
