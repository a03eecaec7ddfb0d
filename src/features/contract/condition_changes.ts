/** How the keywords changed that hold a schema for some values only, or against them: `if`, `not` and their like. */
import { isObject, type Json } from "../../base/json.ts";
import { sameJson } from "../../base/json_compare.ts";
import { keywordShift } from "./keyword_changes.ts";
import type { Place } from "./place.ts";
import { type Comparing, type Shift, shift, under } from "./shift.ts";

/** Keywords whose schema restricts like a property's does. */
const RESTRICTING = ["propertyNames", "contains", "unevaluatedProperties", "unevaluatedItems", "then", "else"];
/** Keywords whose schema may work either way. */
const DECIDING = ["not", "if"];
const DEPENDENT = ["patternProperties", "dependentSchemas", "dependencies"];

/** The keywords that take members away from `unevaluatedItems` and `unevaluatedProperties`, even with an empty schema. */
const EVALUATING = {
  unevaluatedItems: ["items", "prefixItems", "additionalItems", "contains"],
  unevaluatedProperties: ["additionalProperties"],
};

/** The keywords that this file compares. */
export const CONDITIONS: readonly string[] = [...RESTRICTING, ...DECIDING, ...DEPENDENT];

/** Where the direction cannot be told, all but another wording counts as breaking. */
function undirected(shifts: Shift[]): Shift[] {
  return shifts.map((each) => /^(description|title) /.test(each.message) ? each : { ...each, effect: "other" });
}

/** How many items a keyword is about: none, a tuple's, or all. */
function reach(place: Place, keyword: string): number {
  return Math.max(0, ...place.values(keyword).map((value) => Array.isArray(value) ? value.length : Infinity));
}

function entries(place: Place, keyword: string, name: string): Json[] {
  return place.values(keyword).flatMap((map) => isObject(map) && Object.hasOwn(map, name) ? [map[name]!] : []);
}

/** The changes to the conditions at one place. */
export function conditionShifts(before: Place, after: Place, comparing: Comparing): Shift[] {
  const either = (keyword: string): boolean => before.keywords.has(keyword) || after.keywords.has(keyword);
  if (!CONDITIONS.some(either)) return [];
  function compare(name: string, was: Json[], now: Json[]): Shift[] {
    // Under a `maxContains`, a wider `contains` finds more, and may find too many.
    const exact = RESTRICTING.includes(name) && !(name === "contains" && either("maxContains"));
    const inner = (a: Json, b: Json): Shift[] => comparing.places(before.at([a]), after.at([b]));
    if (was.length === 1 && now.length === 1 && isObject(was[0]) && isObject(now[0])) {
      return under(`(${name})`, exact ? inner(was[0], now[0]) : undirected(inner(was[0], now[0])));
    }
    // The same text may still mean something else, through a reference.
    const kept = was.flatMap((a) => now.filter((b) => sameJson(a, b)).flatMap((b) => inner(a, b)));
    return [...keywordShift(name, was, now, exact ? undefined : "other"), ...under(`(${name})`, undirected(kept))];
  }
  const leftOver = Object.entries(EVALUATING).filter(([name, others]) =>
    either(name) && others.some((other) => reach(before, other) !== reach(after, other))
  );
  return [
    ...leftOver.map(([name]) => shift("other", `${name} now applies to other members`)),
    ...[...RESTRICTING, ...DECIDING].flatMap((name) => compare(name, before.values(name), after.values(name))),
    ...DEPENDENT.flatMap((keyword) =>
      [...before.names(keyword).union(after.names(keyword))].flatMap((name) =>
        compare(`${keyword} ${name}`, entries(before, keyword, name), entries(after, keyword, name))
      )
    ),
  ];
}
