/**
 * CEL answers false where two types differ, and `!` or `!=` turns that answer into a pass. The guards replace `has()`,
 * `==`, `!=` and `in` with functions that fail instead, and warn where `size()` counts the characters of a list.
 */
import { type CelFunc, celFunc, CelScalar, type CelValue, isCelList, isCelMap, isCelUint } from "@bufbuild/cel";
import { isObject, JSON_NUMBER } from "../../../base/json.ts";
import { parseLoose } from "../loose_json.ts";
import { functionError } from "./errors.ts";
import { asCall, createCall, dottedNameOf, type Expr, sizeOperandOf } from "./tree.ts";
import { describeType, isCollection, isNumeric } from "./values.ts";

const { BOOL, DYN, STRING } = CelScalar;
const GUARDED_OPERATORS: Record<string, string> = { "_==_": "@equal", "_!=_": "@unequal", "@in": "@member" };

/** Rewrites one node to call its guard. The node's id identifies the guard's site within the expression. */
export function addGuard(expr: Expr): void {
  const site = String(expr.id);
  const call = asCall(expr);
  const counted = sizeOperandOf(expr);
  if (call && counted) {
    const guarded = createCall(counted, "@counted", [counted, dottedNameOf(counted) ?? ""]);
    if (call.target) call.target = guarded;
    else call.args = [guarded];
  } else if (call && Object.hasOwn(GUARDED_OPERATORS, call.function)) {
    expr.exprKind = createCall(expr, GUARDED_OPERATORS[call.function], [...call.args, site]).exprKind;
  } else if (expr.exprKind.case === "selectExpr" && expr.exprKind.value.testOnly) {
    const { operand, field } = expr.exprKind.value;
    expr.exprKind = createCall(expr, "@has", [operand!, field, dottedNameOf(operand) ?? "", site]).exprKind;
  }
}

function notAMapError(value: CelValue, key: string, name: string): Error {
  let hint: string | undefined;
  if (typeof value === "string") hint = `if it is JSON or a Python literal, write has(json(${name || "…"}).${key})`;
  if (isCelList(value)) hint = `to look in its items, write ${name || "…"}.exists(x, has(x.${key}))`;
  return functionError(`has() looks for "${key}" in a map, but ${name || "this"} is ${describeType(value)}`, { hint });
}

/** An error for two values that differ only in type, such as `"3"` and `3`. */
function lookalikeError(a: CelValue, b: CelValue): Error | undefined {
  if (typeof a !== "string") return typeof b === "string" ? lookalikeError(b, a) : undefined;
  const isSameNumber = isNumeric(b) && JSON_NUMBER.test(a) && Number(a) === Number(isCelUint(b) ? b.value : b);
  const isSameBoolean = typeof b === "boolean" && a === String(b);
  if (!isSameNumber && !isSameBoolean) return undefined;
  const hint = "convert one of them with string(), int(), double() or bool(); type(x) shows which is which";
  return functionError(`cannot compare the string "${a}" with the ${isSameNumber ? "number" : "boolean"} ${a}`, {
    hint,
  });
}

/** An error for a value that is missing from a list or map only because of its type. */
function membershipError(value: CelValue, collection: CelValue): Error | undefined {
  const items = isCelMap(collection) ? [...collection.keys()] : [...collection as Iterable<CelValue>];
  for (const item of items) {
    const error = lookalikeError(value, item);
    if (error) return error;
  }
  if (value === null || isCollection(value) || items.length === 0 || !items.every(isCollection)) return undefined;
  const hint = "look inside the items, as in list.exists(x, x.name == …)";
  return functionError(`"in" looks for ${describeType(value)}, but each item is ${describeType(items[0])}`, { hint });
}

/** The functions that {@link addGuard} calls, and what they note during an evaluation. */
export class Guards {
  /** Whoever evaluates an expression empties this afterwards. */
  readonly warnings = new Set<string>();
  /** Set during {@link retryForMixedItems}: the sites that had a match, and those that would have failed. */
  #sites?: { matched: Set<string>; failed: Set<string> };

  constructor(private readonly callOperator: (name: string, args: CelValue[]) => unknown) {}

  functions(): CelFunc[] {
    return [
      celFunc("@has", [DYN, STRING, STRING, STRING], BOOL, (...args) => this.#has(...args)),
      celFunc("@equal", [DYN, DYN, STRING], BOOL, (a, b, site) => this.#equal(a, b, site)),
      celFunc("@unequal", [DYN, DYN, STRING], BOOL, (a, b, site) => !this.#equal(a, b, site)),
      celFunc("@member", [DYN, DYN, STRING], BOOL, (value, collection, site) => this.#member(value, collection, site)),
      celFunc("@counted", [DYN, STRING], DYN, (value, name) => this.#counted(value, name)),
    ];
  }

  /**
   * Evaluates again, with CEL's own answers. The new result replaces the `error` if each site that would have failed also
   * had a match. That happens in a macro over items of mixed types, whose author expects the mix.
   */
  retryForMixedItems<T>(evaluate: () => T, error: T): T {
    const sites = { matched: new Set<string>(), failed: new Set<string>() };
    this.#sites = sites;
    try {
      const result = evaluate();
      return sites.failed.size > 0 && sites.failed.isSubsetOf(sites.matched) ? result : error;
    } finally {
      this.#sites = undefined;
    }
  }

  #fail(site: string, error: Error | undefined): void {
    if (!error) return;
    if (!this.#sites) throw error;
    this.#sites.failed.add(site);
  }

  #has(value: CelValue, key: string, name: string, site: string): boolean {
    if (!isCelMap(value)) {
      if (value !== null) this.#fail(site, notAMapError(value, key, name));
      return false;
    }
    this.#sites?.matched.add(site);
    // A reply always has both `result` and `error`, and one of them is null.
    return value.has(key) && (name !== "reply" || value.get(key) !== null);
  }

  #equal(a: CelValue, b: CelValue, site: string): boolean {
    // Most comparisons are of two strings, and those do not need the library.
    const areStrings = typeof a === "string" && typeof b === "string";
    const isEqual = areStrings ? a === b : this.callOperator("_==_", [a, b]) === true;
    if (isEqual) this.#sites?.matched.add(site);
    else this.#fail(site, lookalikeError(a, b));
    return isEqual;
  }

  #member(value: CelValue, collection: CelValue, site: string): boolean {
    const isFound = this.callOperator("@in", [value, collection]);
    if (typeof isFound !== "boolean") {
      const hint = typeof collection === "string" ? "search it with .contains(…), or parse it with json(…)" : undefined;
      throw functionError(`"in" cannot look for ${describeType(value)} in ${describeType(collection)}`, { hint });
    }
    if (isFound) this.#sites?.matched.add(site);
    else this.#fail(site, membershipError(value, collection));
    return isFound;
  }

  #counted(value: CelValue, name: string): CelValue {
    const parsed = typeof value === "string" && /^\s*(?:[[{(]|set\(\))/.test(value) ? parseLoose(value) : undefined;
    if (Array.isArray(parsed) || isObject(parsed)) {
      const subject = `${name || "its argument"} is a string that contains a ${isObject(parsed) ? "map" : "list"}`;
      this.warnings.add(`size() counts characters: ${subject}; to count the items, write size(json(${name || "…"}))`);
    }
    return value;
  }
}
