/** How the keywords that contain no schema changed: which values they now accept, or no longer accept. */
import { isNumber, type Json, sortedJson } from "../../base/json.ts";
import { asInteger, sameJson } from "../../base/json_compare.ts";
import { covers, type SchemaType, schemaTypeOf } from "../types.ts";
import type { SchemaView } from "../view.ts";
import { describeChange, type Effect, listValues, type SchemaChange, schemaChange } from "./change.ts";

interface BoundKeyword {
  keyword: string;
  type: SchemaType;
  side: "lower" | "upper";
  exclusiveKeyword?: string;
}

const BOUNDS: BoundKeyword[] = [
  { keyword: "minimum", type: "number", side: "lower", exclusiveKeyword: "exclusiveMinimum" },
  { keyword: "maximum", type: "number", side: "upper", exclusiveKeyword: "exclusiveMaximum" },
  { keyword: "minLength", type: "string", side: "lower" },
  { keyword: "maxLength", type: "string", side: "upper" },
  { keyword: "minItems", type: "array", side: "lower" },
  { keyword: "maxItems", type: "array", side: "upper" },
  { keyword: "minProperties", type: "object", side: "lower" },
  { keyword: "maxProperties", type: "object", side: "upper" },
];

/** The other constraints, and the type that each applies to. */
const CONSTRAINTS: Record<string, SchemaType | "any"> = {
  pattern: "string",
  format: "any",
  contentEncoding: "string",
  multipleOf: "number",
  uniqueItems: "array",
  minContains: "array",
  maxContains: "array",
  dependentRequired: "object",
  "x-mcp-header": "any",
};

/** The keywords that `valueChanges` compares. */
export const VALUE_KEYWORDS: readonly string[] = [
  ...["enum", "const", "default", "exclusiveMinimum", "exclusiveMaximum", ...Object.keys(CONSTRAINTS)],
  ...BOUNDS.map(({ keyword }) => keyword),
];

function without(values: readonly Json[], others: readonly Json[]): Json[] {
  const keyOf = (value: Json): string =>
    isNumber(value) ? String(asInteger(String(value)) ?? Number(value)) : sortedJson(value);
  const excluded = new Set(others.map(keyOf));
  return values.filter((value) => !excluded.has(keyOf(value)));
}

/** How one keyword's values differ. Without `effect`, each of them is taken for a constraint. */
export function keywordChanges(keyword: string, before: Json[], after: Json[], effect?: Effect): SchemaChange[] {
  if (before.length + after.length === 0) return [];
  const [was] = without(before, after);
  const [now] = without(after, before);
  if (sameJson(was, now)) return [];
  if (was === undefined) effect ??= "narrower";
  if (now === undefined) effect ??= "wider";
  return [{ effect: effect ?? "other", path: "", keyword, ...describeChange(keyword, was, now) }];
}

interface Bound {
  keyword: string;
  value: Json;
  isExclusive: boolean;
}

/** Positive if `a` accepts fewer values than `b`, negative if it accepts more. */
function compareBounds(a: Bound | undefined, b: Bound | undefined, side: BoundKeyword["side"]): number {
  if (!a || !b) return Number(a !== undefined) - Number(b !== undefined);
  const [x, y] = [a, b].map(({ value }) => {
    const integer = asInteger(String(value));
    return integer === undefined || Math.abs(Number(value)) >= 1e21 ? Number(value) : BigInt(String(integer));
  });
  if (x > y) return side === "lower" ? 1 : -1;
  if (x < y) return side === "lower" ? -1 : 1;
  return Number(a.isExclusive) - Number(b.isExclusive);
}

function tightestBound(view: SchemaView, { keyword, type, side, exclusiveKeyword }: BoundKeyword): Bound | undefined {
  const exclusive = exclusiveKeyword ? view.values(exclusiveKeyword) : [];
  // In draft 4, `exclusiveMinimum: true` makes `minimum` exclusive.
  const isExclusive = exclusive.includes(true);
  const bounds = [
    ...view.values(keyword).map((value) => ({
      keyword: isExclusive ? exclusiveKeyword! : keyword,
      value,
      isExclusive,
    })),
    ...exclusive.map((value) => ({ keyword: exclusiveKeyword!, value, isExclusive: true })),
  ];
  // A minimum length or count of zero excludes nothing.
  return bounds.filter(({ value }) => isNumber(value) && (type === "number" || side === "upper" || Number(value) > 0))
    .sort((a, b) => compareBounds(b, a, side))[0];
}

function* boundChanges(before: SchemaView, after: SchemaView, bound: BoundKeyword): Generator<SchemaChange> {
  const [was, now] = [before, after].map((view) => tightestBound(view, bound));
  const order = compareBounds(now, was, bound.side);
  if (order === 0) return;
  const text = was && now && was.keyword !== now.keyword
    ? { message: `${was.keyword} ${was.value} is now ${now.keyword} ${now.value}` }
    : describeChange((now ?? was)!.keyword, was?.value, now?.value);
  yield { effect: order > 0 ? "narrower" : "wider", path: "", ...text };
}

function* enumChanges(before: SchemaView, after: SchemaView, type: SchemaType | "any"): Generator<SchemaChange> {
  const hasType = (value: Json): boolean => covers(type === "integer" ? "number" : type, schemaTypeOf(value));
  const unlisted = type === "boolean" ? [true, false] : undefined;
  const [was, now] = [before, after].map((view) => view.ownEnum?.filter(hasType) ?? unlisted);
  if (now && !was) yield schemaChange("narrower", `is now limited to ${listValues(now)}`);
  if (was && !now) yield schemaChange("wider", `is no longer limited to ${listValues(was)}`);
  if (!was || !now) return;
  const lost = without(was, now);
  if (lost.length > 0) yield schemaChange("narrower", `can no longer be ${listValues(lost)}`);
  const gained = without(now, was);
  if (gained.length > 0) yield schemaChange("wider", `can now also be ${listValues(gained)}`);
}

function constraintEffect(keyword: string, was: Json[], now: Json[]): Effect | undefined {
  // The default of `minContains` is 1, so a new one may go either way.
  if (keyword === "minContains") return "other";
  if (keyword !== "multipleOf" || was.length !== 1 || now.length !== 1 || ![...was, ...now].every(isNumber)) return;
  if (Number(was[0]) % Number(now[0]) === 0) return "wider";
  if (Number(now[0]) % Number(was[0]) === 0) return "narrower";
}

/** The changes to what a value of one type may be. */
export function* valueChanges(
  before: SchemaView,
  after: SchemaView,
  type: SchemaType | "any",
): Generator<SchemaChange> {
  if (type === "null") return;
  const applies = (target: SchemaType | "any"): boolean => covers(target, type) || covers(type, target);
  yield* enumChanges(before, after, type);
  for (const bound of BOUNDS) if (applies(bound.type)) yield* boundChanges(before, after, bound);
  for (const keyword of Object.keys(CONSTRAINTS).filter((each) => applies(CONSTRAINTS[each]))) {
    const [was, now] = [before, after].map((view) => view.values(keyword).filter((value) => value !== false));
    yield* keywordChanges(keyword, was, now, constraintEffect(keyword, was, now));
  }
  // Callers that leave an argument out get its default, so another default makes it another call.
  const [was, now] = [before, after].map((view) => view.values("default").slice(0, 1));
  yield* keywordChanges("default", was, now, was.length > 0 && now.length > 0 ? "narrower" : "same");
}
