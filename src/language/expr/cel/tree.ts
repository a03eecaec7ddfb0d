/** Reads and builds the nodes of a parsed expression. */
import type { parse } from "@bufbuild/cel";

export type Expr = NonNullable<ReturnType<typeof parse>["expr"]>;
export type CallExpr = Extract<Expr["exprKind"], { case: "callExpr" }>["value"];

export interface TreeNode {
  expr: Expr;
  parent?: Expr;
  /** The variables of the macros around it. */
  locals: readonly string[];
}

function childrenOf({ exprKind: kind }: Expr): (Expr | undefined)[] {
  if (kind.case === "selectExpr") return [kind.value.operand];
  if (kind.case === "callExpr") return [kind.value.target, ...kind.value.args];
  if (kind.case === "listExpr") return kind.value.elements;
  if (kind.case === "comprehensionExpr") return [kind.value.iterRange, kind.value.accuInit];
  if (kind.case !== "structExpr") return [];
  return kind.value.entries.flatMap(({ keyKind, value }) => keyKind.case === "mapKey" ? [keyKind.value, value] : value);
}

/** Every node of a tree, children before their parent. The list stays valid while nodes are rewritten in place. */
export function listNodes(root: Expr): TreeNode[] {
  const nodes: TreeNode[] = [];
  function visit(expr: Expr | undefined, parent: Expr | undefined, locals: readonly string[]): void {
    if (!expr) return;
    for (const child of childrenOf(expr)) visit(child, expr, locals);
    if (expr.exprKind.case === "comprehensionExpr") {
      const { loopCondition, loopStep, result, iterVar, accuVar } = expr.exprKind.value;
      for (const child of [loopCondition, loopStep, result]) visit(child, expr, [...locals, iterVar, accuVar]);
    }
    nodes.push({ expr, parent, locals });
  }
  visit(root, undefined, []);
  return nodes;
}

export function asCall(expr?: Expr): CallExpr | undefined {
  return expr?.exprKind.case === "callExpr" ? expr.exprKind.value : undefined;
}

export function identifierOf(expr?: Expr): string | undefined {
  return expr?.exprKind.case === "identExpr" ? expr.exprKind.value.name : undefined;
}

/** The source of an identifier, or of a chain of fields such as `a.b.c`. */
export function dottedNameOf(expr?: Expr): string | undefined {
  if (expr?.exprKind.case !== "selectExpr" || expr.exprKind.value.testOnly) return identifierOf(expr);
  const owner = dottedNameOf(expr.exprKind.value.operand);
  return owner && `${owner}.${expr.exprKind.value.field}`;
}

/** The value of a string, int or null literal. */
export function literalOf(expr?: Expr): string | bigint | null | undefined {
  if (expr?.exprKind.case !== "constExpr") return undefined;
  const constant = expr.exprKind.value.constantKind;
  if (constant.case === "nullValue") return null;
  return constant.case === "stringValue" || constant.case === "int64Value" ? constant.value : undefined;
}

/** The `x` of `size(x)` or `x.size()`. */
export function sizeOperandOf(expr: Expr): Expr | undefined {
  const call = asCall(expr);
  return call?.function === "size" ? call.target ?? call.args[0] : undefined;
}

/** A call to put in the place of `original`. A string among the arguments becomes a literal. */
export function createCall(original: Expr, name: string, args: (Expr | string)[]): Expr {
  const create = (kind: string, value: object): Expr => ({ ...original, exprKind: { case: kind, value } }) as Expr;
  const literal = (value: string): Expr => create("constExpr", { constantKind: { case: "stringValue", value } });
  return create("callExpr", { function: name, args: args.map((arg) => typeof arg === "string" ? literal(arg) : arg) });
}
