/** How the keywords that hold no schema changed: which values they now let through, or no longer do. */
import { isNumber, type Json, sortedJson } from "../../base/json.ts";
import { asInteger, sameJson } from "../../base/json_compare.ts";
import { covers, schemaTypeOf } from "../../schema/types.ts";
import { described, listed } from "./change.ts";
import type { Alternative, Place } from "./place.ts";
import { type Effect, type Shift, shift } from "./shift.ts";

type Type = Alternative["type"];

/** Bounds: the keyword, its type, +1 for a lower bound or -1 for an upper one, and the keyword that excludes it. */
const BOUNDS: [keyword: string, type: Type, sign: number, exclusive?: string][] = [
  ["minimum", "number", 1, "exclusiveMinimum"],
  ["maximum", "number", -1, "exclusiveMaximum"],
  ["minLength", "string", 1],
  ["maxLength", "string", -1],
  ["minItems", "array", 1],
  ["maxItems", "array", -1],
  ["minProperties", "object", 1],
  ["maxProperties", "object", -1],
];

/** Constraints that are there or not, and the type that each is about. */
const RULES: Record<string, Type> = {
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

/** The keywords that this file compares, beside annotations. */
export const VALUE_KEYWORDS: readonly string[] = [
  ...["enum", "const", "default", ...Object.keys(RULES)],
  ...BOUNDS.flatMap(([keyword, , , exclusive]) => exclusive ? [keyword, exclusive] : [keyword]),
];

/** The values of `left` that `right` lacks. */
export function without(left: readonly Json[], right: readonly Json[]): Json[] {
  if (left.length === 0) return [];
  const text = (value: Json): string =>
    isNumber(value) ? String(asInteger(String(value)) ?? Number(value)) : sortedJson(value);
  const present = new Set(right.map(text));
  return left.filter((value) => !present.has(text(value)));
}

/** How one keyword's values differ. Without `effect`, each value is a constraint that a value must meet. */
export function keywordShift(name: string, before: Json[], after: Json[], effect?: Effect): Shift[] {
  if (before.length + after.length === 0) return [];
  const [[was], [now]] = [without(before, after), without(after, before)];
  if (sameJson(was, now)) return [];
  effect ??= was === undefined ? "narrower" : now === undefined ? "wider" : "other";
  return [{ effect, path: "", ...described(name, was, now) }];
}

interface Bound {
  keyword: string;
  value: Json;
  open: boolean;
}

/** Above zero where `a` lets fewer values through than `b`. */
function tighter(a: Bound | undefined, b: Bound | undefined, sign: number): number {
  if (!a || !b) return Number(Boolean(a)) - Number(Boolean(b));
  const [x, y] = [a, b].map(({ value }) => {
    const whole = asInteger(String(value));
    return whole === undefined || Math.abs(Number(value)) >= 1e21 ? Number(value) : BigInt(String(whole));
  });
  return x > y ? sign : x < y ? -sign : Number(a.open) - Number(b.open);
}

function boundOf(place: Place, [keyword, type, sign, exclusive]: typeof BOUNDS[number]): Bound | undefined {
  const excluded = exclusive ? place.values(exclusive) : [];
  // In draft 4, `exclusiveMinimum: true` turns `minimum` into an exclusive bound.
  const open = excluded.includes(true);
  return [
    ...place.values(keyword).map((value) => ({ keyword: open ? exclusive! : keyword, value, open })),
    ...excluded.map((value) => ({ keyword: exclusive!, value, open: true })),
  ].filter(({ value }) => isNumber(value) && (type === "number" || sign < 0 || Number(value) > 0))
    .sort((a, b) => tighter(b, a, sign))[0];
}

function boundShift(before: Place, after: Place, bound: typeof BOUNDS[number]): Shift[] {
  const [was, now] = [boundOf(before, bound), boundOf(after, bound)];
  const order = tighter(now, was, bound[2]);
  if (order === 0) return [];
  const text = was && now && was.keyword !== now.keyword
    ? { message: `${was.keyword} ${was.value} is now ${now.keyword} ${now.value}` }
    : described((now ?? was)!.keyword, was?.value, now?.value);
  return [{ effect: order > 0 ? "narrower" : "wider", path: "", ...text }];
}

function allowedShifts(before: Place, after: Place, type: Type): Shift[] {
  const [was, now] = [before, after].map(({ allowed }) =>
    allowed?.filter((value) => covers(type === "integer" ? "number" : type, schemaTypeOf(value))) ??
      (type === "boolean" ? [true, false] : undefined)
  );
  if (!was) return now ? [shift("narrower", `is now limited to ${listed(now)}`)] : [];
  if (!now) return [shift("wider", `is no longer limited to ${listed(was)}`)];
  const [lost, gained] = [without(was, now), without(now, was)];
  return [
    ...lost.length > 0 ? [shift("narrower", `can no longer be ${listed(lost)}`)] : [],
    ...gained.length > 0 ? [shift("wider", `can now also be ${listed(gained)}`)] : [],
  ];
}

/** The changes to what a value of one type may be. */
export function valueShifts(before: Place, after: Place, type: Type): Shift[] {
  if (type === "null") return [];
  const applies = (to: Type): boolean => covers(to, type) || covers(type, to);
  const present = (name: string): boolean => before.keywords.has(name) || after.keywords.has(name);
  const rules = Object.keys(RULES).filter((name) => present(name) && applies(RULES[name])).flatMap((name) => {
    const [was, now] = [before, after].map((place) => place.values(name).filter((value) => value !== false));
    const steps = name === "multipleOf" && was.length === 1 && now.length === 1
      ? [was[0], now[0]].filter(isNumber).map(Number)
      : [];
    const effect = steps[0] % steps[1] === 0 ? "wider" : steps[1] % steps[0] === 0 ? "narrower" : undefined;
    // Without a `minContains` the least is 1, so a new one may go either way.
    return keywordShift(name, was, now, name === "minContains" ? "other" : effect);
  });
  const bounds = BOUNDS.filter(([name, to, , other = name]) => (present(name) || present(other)) && applies(to))
    .flatMap((bound) => boundShift(before, after, bound));
  // Callers that leave an argument out get its default, so another default is another call.
  const [was, now] = [before.values("default").slice(0, 1), after.values("default").slice(0, 1)];
  const fallback = keywordShift("default", was, now, was.length > 0 && now.length > 0 ? "narrower" : "same");
  return [...allowedShifts(before, after, type), ...bounds, ...rules, ...fallback];
}
