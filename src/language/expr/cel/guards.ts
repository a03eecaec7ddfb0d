/**
 * CEL answers false where two types differ, and `!` or `!=` turns that answer into a pass. The guards replace `has()`,
 * `==`, `!=` and `in` with functions that fail instead, and warn where `size()` counts the characters of a list.
 * They also warn where a wrapped value is counted, compared or searched.
 */
import {
  type CelFunc,
  celFunc,
  CelScalar,
  celType,
  type CelValue,
  isCelError,
  isCelList,
  isCelMap,
} from "@bufbuild/cel";
import { JSON_NUMBER } from "../../../base/json.ts";
import { countedTextWarning } from "../../v1/counted_text.ts";
import { functionError } from "./errors.ts";
import { guardLog } from "./guard_log.ts";
import { asCall, createCall, dottedNameOf, type Expr, sizeOperandOf } from "./tree.ts";
import { describeType, isCollection, isNumeric, numberOf } from "./values.ts";
import { warnIfWrapped } from "./wrapped.ts";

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

/** Gives CEL's own answer for an operator or a function. */
type CallOperator = (name: string, args: CelValue[]) => unknown;

/** For each type that JSON writes as a string, the function that reads such a string. */
const STRING_READERS: Record<string, string> = {
  bytes: "bytes",
  "google.protobuf.Duration": "duration",
  "google.protobuf.Timestamp": "timestamp",
};

function spelledValueError(text: string, value: CelValue, reader: string, call: CallOperator): Error | undefined {
  const converted = call(reader, [text]) as CelValue;
  if (isCelError(converted) || call("_==_", [converted, value]) !== true) return undefined;
  return functionError(`cannot compare a string with ${describeType(value)}`, {
    hint: `put ${reader}() around the string`,
  });
}

/** An error for two values that differ only in type, such as `"3"` and `3`. */
function lookalikeError(a: CelValue, b: CelValue, call: CallOperator): Error | undefined {
  if (typeof a !== "string") return typeof b === "string" ? lookalikeError(b, a, call) : undefined;
  const reader = typeof b === "object" ? STRING_READERS[celType(b).name] : undefined;
  if (reader) return spelledValueError(a, b, reader, call);
  const isSameNumber = isNumeric(b) && JSON_NUMBER.test(a) && Number(a) === Number(numberOf(b));
  const isSameBoolean = typeof b === "boolean" && a === String(b);
  if (!isSameNumber && !isSameBoolean) return undefined;
  const hint = "convert one of them with string(), int(), double() or bool(); type(x) shows which is which";
  return functionError(`cannot compare the string "${a}" with the ${isSameNumber ? "number" : "boolean"} ${a}`, {
    hint,
  });
}

/** An error for a value that is missing from a list or map only because of its type. */
function membershipError(value: CelValue, collection: CelValue, call: CallOperator): Error | undefined {
  const items = isCelMap(collection) ? [...collection.keys()] : [...collection as Iterable<CelValue>];
  for (const item of items) {
    const error = lookalikeError(value, item, call);
    if (error) return error;
  }
  if (value === null || isCollection(value) || items.length === 0 || !items.every(isCollection)) return undefined;
  const hint = "look inside the items, as in list.exists(x, x.name == …)";
  return functionError(`"in" looks for ${describeType(value)}, but each item is ${describeType(items[0])}`, { hint });
}

function has(value: CelValue, key: string, name: string, site: string): boolean {
  if (!isCelMap(value)) {
    if (value !== null) guardLog().fail(site, notAMapError(value, key, name));
    return false;
  }
  guardLog().match(site);
  // A reply always has both `result` and `error`, and one of them is null.
  return value.has(key) && (name !== "reply" || value.get(key) !== null);
}

/** To compare a map with another map, or with null, is no mistake. */
function warnOfCompared(value: CelValue, other: CelValue): void {
  if (other !== null && !isCelMap(other)) warnIfWrapped(value, "the comparison");
}

function warnOfCounted(value: CelValue, name: string): CelValue {
  warnIfWrapped(value, "size()");
  const warning = typeof value === "string" ? countedTextWarning(value, name) : undefined;
  if (warning) guardLog().warn(warning);
  return value;
}

/** The functions that {@link addGuard} calls. */
export function createGuards(callOperator: CallOperator): CelFunc[] {
  function equal(a: CelValue, b: CelValue, site: string): boolean {
    // Most comparisons are of two strings or two numbers, and those do not need the library.
    const areAlike = typeof a === typeof b && typeof a !== "object";
    const isEqual = areAlike ? a === b : callOperator("_==_", [a, b]) === true;
    if (isEqual) guardLog().match(site);
    else if (!areAlike) {
      warnOfCompared(a, b);
      warnOfCompared(b, a);
      guardLog().fail(site, lookalikeError(a, b, callOperator));
    }
    return isEqual;
  }

  function member(value: CelValue, collection: CelValue, site: string): boolean {
    const isFound = callOperator("@in", [value, collection]);
    if (typeof isFound !== "boolean") {
      const hint = typeof collection === "string" ? "search it with .contains(…), or parse it with json(…)" : undefined;
      throw functionError(`"in" cannot look for ${describeType(value)} in ${describeType(collection)}`, { hint });
    }
    if (isFound) guardLog().match(site);
    else {
      warnIfWrapped(collection, '"in"');
      guardLog().fail(site, membershipError(value, collection, callOperator));
    }
    return isFound;
  }

  return [
    celFunc("@has", [DYN, STRING, STRING, STRING], BOOL, has),
    celFunc("@equal", [DYN, DYN, STRING], BOOL, equal),
    celFunc("@unequal", [DYN, DYN, STRING], BOOL, (a, b, site) => !equal(a, b, site)),
    celFunc("@member", [DYN, DYN, STRING], BOOL, member),
    celFunc("@counted", [DYN, STRING], DYN, warnOfCounted),
  ];
}
