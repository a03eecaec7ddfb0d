/** How the keywords that contain no schema changed: which values they now accept, or no longer accept. */
import { isNumber, type Json, sortedJson } from "../../base/json.ts";
import { asInteger, sameJson } from "../../base/json_compare.ts";
import { covers, EXCLUSIVE_BOUNDS, schemaTypeOf, type TypeOrAny } from "../types.ts";
import type { SchemaView } from "../view.ts";
import { describeChange, type Effect, listValues, type SchemaChange, schemaChange } from "./change.ts";

/** The keywords for a lower and an upper bound, and the type that they apply to. */
const BOUNDS: [lower: string, upper: string, type: TypeOrAny][] = [
  ["minimum", "maximum", "number"],
  ["minLength", "maxLength", "string"],
  ["minItems", "maxItems", "array"],
  ["minProperties", "maxProperties", "object"],
];

/** The other constraints, and the type that each applies to. */
const CONSTRAINTS: Record<string, TypeOrAny> = {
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
  ...BOUNDS.flatMap(([lower, upper]) => [lower, upper]),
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

type Bound = { keyword: string; value: Json; isExclusive: boolean };
type Side = "lower" | "upper";

/** Positive if `a` accepts fewer values than `b`, negative if it accepts more. */
function compareBounds(a: Bound | undefined, b: Bound | undefined, side: Side): number {
  if (!a || !b) return Number(a !== undefined) - Number(b !== undefined);
  const [x, y] = [a, b].map(({ value }) => {
    const integer = asInteger(String(value));
    return integer === undefined || Math.abs(Number(value)) >= 1e21 ? Number(value) : BigInt(String(integer));
  });
  if (x > y) return side === "lower" ? 1 : -1;
  if (x < y) return side === "lower" ? -1 : 1;
  return Number(a.isExclusive) - Number(b.isExclusive);
}

function tightestBound(view: SchemaView, keyword: string, side: Side): Bound | undefined {
  const exclusiveKeyword = EXCLUSIVE_BOUNDS.get(keyword);
  const exclusiveValues = exclusiveKeyword ? view.values(exclusiveKeyword) : [];
  const inclusive = (value: Json): Bound => ({ keyword, value, isExclusive: false });
  const exclusive = (value: Json): Bound => ({ keyword: exclusiveKeyword!, value, isExclusive: true });
  // In draft 4, `exclusiveMinimum: true` makes `minimum` exclusive.
  const plain = view.values(keyword).map(exclusiveValues.includes(true) ? exclusive : inclusive);
  const bounds = [...plain, ...exclusiveValues.map(exclusive)].filter(({ value }) => isNumber(value));
  // A minimum length or count of zero excludes nothing.
  return bounds.filter(({ value }) => keyword === "minimum" || side === "upper" || Number(value) > 0)
    .sort((a, b) => compareBounds(b, a, side))[0];
}

function* boundChanges(before: SchemaView, after: SchemaView, keyword: string, side: Side): Generator<SchemaChange> {
  const [was, now] = [before, after].map((view) => tightestBound(view, keyword, side));
  const order = compareBounds(now, was, side);
  if (order === 0) return;
  const text = was && now && was.keyword !== now.keyword
    ? { message: `${was.keyword} ${was.value} is now ${now.keyword} ${now.value}` }
    : describeChange((now ?? was)!.keyword, was?.value, now?.value);
  yield { effect: order > 0 ? "narrower" : "wider", path: "", ...text };
}

function* enumChanges(before: SchemaView, after: SchemaView, type: TypeOrAny): Generator<SchemaChange> {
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
  type: TypeOrAny,
): Generator<SchemaChange> {
  if (type === "null") return;
  const applies = (target: TypeOrAny): boolean => covers(target, type) || covers(type, target);
  yield* enumChanges(before, after, type);
  for (const [lower, upper] of BOUNDS.filter(([, , target]) => applies(target))) {
    yield* boundChanges(before, after, lower, "lower");
    yield* boundChanges(before, after, upper, "upper");
  }
  for (const keyword of Object.keys(CONSTRAINTS).filter((each) => applies(CONSTRAINTS[each]))) {
    const [was, now] = [before, after].map((view) => view.values(keyword).filter((value) => value !== false));
    yield* keywordChanges(keyword, was, now, constraintEffect(keyword, was, now));
  }
  // Callers that leave an argument out get its default, so another default makes it another call.
  const [was, now] = [before, after].map((view) => view.values("default").slice(0, 1));
  yield* keywordChanges("default", was, now, was.length > 0 && now.length > 0 ? "narrower" : "same");
}
