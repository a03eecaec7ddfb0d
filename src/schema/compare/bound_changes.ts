/** How the bounds of a number, or of a length or a count, changed. */
import { isNumber, type Json, objectOrEmpty } from "../../base/json.ts";
import { asInteger } from "../../base/json_compare.ts";
import { EXCLUSIVE_BOUNDS, type TypeOrAny } from "../types.ts";
import type { SchemaView } from "../view.ts";
import { listedValues } from "./alternatives.ts";
import { describeChange, type Effect, type SchemaChange } from "./change.ts";

/** The keywords for a lower and an upper bound, and the type that they apply to. */
export const BOUNDS: [lower: string, upper: string, type: TypeOrAny][] = [
  ["minimum", "maximum", "number"],
  ["minLength", "maxLength", "string"],
  ["minItems", "maxItems", "array"],
  ["minProperties", "maxProperties", "object"],
];

/** Java's generators write this for a length without a limit, and no message is that long. */
const UNLIMITED_LENGTH = 2 ** 31 - 1;

type Side = "lower" | "upper";

/** `keyword` and `value` are as written. `limit` and `isExclusive` are what they mean. */
type Bound = { keyword: string; value: Json; limit: number | bigint; isExclusive: boolean };

/** One bound of the values of one type. */
type BoundKind = { keyword: string; side: Side; type: TypeOrAny };

function exactNumber(value: Json): number | bigint {
  const integer = asInteger(String(value));
  return integer === undefined || Math.abs(Number(value)) >= 1e21 ? Number(value) : BigInt(String(integer));
}

/** Among integers, `> 0`, `>= 0.5` and `>= 1` are one bound. */
function forIntegers(bound: Bound, side: Side): Bound {
  const { limit, isExclusive } = bound;
  if (typeof limit === "bigint") {
    const step = side === "lower" ? 1n : -1n;
    return { ...bound, limit: isExclusive ? limit + step : limit, isExclusive: false };
  }
  if (Number.isInteger(limit)) return bound;
  return { ...bound, limit: side === "lower" ? Math.ceil(limit) : Math.floor(limit), isExclusive: false };
}

/** Positive if `a` accepts fewer values than `b`, negative if it accepts more. */
function compareBounds(a: Bound | undefined, b: Bound | undefined, side: Side): number {
  if (!a || !b) return Number(a !== undefined) - Number(b !== undefined);
  if (a.limit > b.limit) return side === "lower" ? 1 : -1;
  if (a.limit < b.limit) return side === "lower" ? -1 : 1;
  return Number(a.isExclusive) - Number(b.isExclusive);
}

function tightestBound(view: SchemaView, { keyword, side, type }: BoundKind): Bound | undefined {
  const boundsOf = (values: Json[], keyword: string, isExclusive: boolean): Bound[] =>
    values.filter(isNumber).map((value) => ({ keyword, value, limit: exactNumber(value), isExclusive }));
  const exclusiveKeyword = EXCLUSIVE_BOUNDS.get(keyword) ?? keyword;
  const exclusiveValues = exclusiveKeyword === keyword ? [] : view.values(exclusiveKeyword);
  // In draft 4, `exclusiveMinimum: true` makes `minimum` exclusive.
  const isFlagged = exclusiveValues.includes(true);
  const bounds = [
    ...boundsOf(view.values(keyword), isFlagged ? exclusiveKeyword : keyword, isFlagged),
    ...boundsOf(exclusiveValues, exclusiveKeyword, true),
  ];
  // A minimum length or count of zero excludes nothing.
  return bounds.filter(({ limit }) => keyword === "minimum" || side === "upper" || limit > 0)
    .map((bound) => type === "integer" ? forIntegers(bound, side) : bound)
    .sort((a, b) => compareBounds(b, a, side))[0];
}

/** What a bound measures in a value: a number itself, or else a length or a count. */
function measure(value: Json): number | bigint {
  if (isNumber(value)) return exactNumber(value);
  if (typeof value === "string") return [...value].length;
  return Array.isArray(value) ? value.length : Object.keys(objectOrEmpty(value)).length;
}

/** The range of a number that has no bounds: what JSON carries exactly between any two programs (RFC 8259, section 6). */
function isEndOfRange({ limit }: Bound, { keyword, side, type }: BoundKind): boolean {
  if (keyword !== "minimum" && keyword !== "maximum") return side === "upper" && limit >= UNLIMITED_LENGTH;
  const end = type === "integer" ? Number.MAX_SAFE_INTEGER : Number.MAX_VALUE;
  return side === "upper" ? limit >= end : limit <= -end;
}

/** Whether the tighter of two bounds excludes none of the values that the schema with the looser one has. */
function excludesNothing(tight: Bound, looseView: SchemaView, kind: BoundKind): boolean {
  const values = listedValues(looseView, kind.type);
  if (values) {
    const asBound = (value: Json): Bound => ({ ...tight, limit: measure(value), isExclusive: false });
    return values.every((value) => compareBounds(asBound(value), tight, kind.side) >= 0);
  }
  // A schema that states a wider range, such as that of 64 bits, has callers that use it.
  return tightestBound(looseView, kind) === undefined && isEndOfRange(tight, kind);
}

export function boundChanges(before: SchemaView, after: SchemaView, kind: BoundKind): SchemaChange[] {
  const [was, now] = [before, after].map((view) => tightestBound(view, kind));
  const order = compareBounds(now, was, kind.side);
  if (order === 0) return [];
  const text = was && now && was.keyword !== now.keyword
    ? { message: `${was.keyword} ${was.value} is now ${now.keyword} ${now.value}` }
    : describeChange((now ?? was)!.keyword, was?.value, now?.value);
  let effect: Effect = order > 0 ? "narrower" : "wider";
  if (order > 0 ? excludesNothing(now!, before, kind) : excludesNothing(was!, after, kind)) effect = "same";
  return [{ effect, path: "", ...text }];
}

/** The greatest length of a list. */
export function maxItemsOf(view: SchemaView): number {
  return Math.min(...view.values("maxItems").filter(isNumber).map(Number));
}
