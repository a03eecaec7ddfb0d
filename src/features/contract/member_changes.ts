/** How the properties of an object, or the items of an array, changed. */
import { getOwn, isObject, type Json, textOf } from "../../base/json.ts";
import { patternSchemas } from "../../schema/pattern.ts";
import { segment } from "./change.ts";
import type { Place } from "./place.ts";
import { type Comparing, type Shift, shift, under } from "./shift.ts";

const isClosed = (place: Place): boolean => place.values("additionalProperties").includes(false);

/** The keywords by which a schema says what kind of value it holds. */
const KINDS = ["type", "enum", "const", "anyOf", "oneOf"];

/** The schema of each position of a tuple, and of the items after them. */
function itemsOf(place: Place): { length: number; at(index: number): Place } {
  const tuples = place.parts.map(({ prefixItems, items, additionalItems }) =>
    Array.isArray(items)
      ? { head: items, rest: additionalItems }
      : { head: Array.isArray(prefixItems) ? prefixItems : [], rest: items }
  );
  return {
    length: Math.max(0, ...tuples.map(({ head }) => head.length)),
    at: (index) => place.at(tuples.map(({ head, rest }) => head[index] ?? rest)),
  };
}

function byPattern(place: Place, name: string): (Json | undefined)[] {
  return place.values("patternProperties").flatMap((map) => patternSchemas(map, name));
}

/** What a property had to be while `properties` did not name it. Nothing, where it was not allowed. */
function undeclared(place: Place, name: string): Place | undefined {
  const schemas = [byPattern(place, name), place.values("additionalProperties"), place.values("unevaluatedProperties")]
    .find((each) => each.length > 0) ?? [];
  return schemas.includes(false) ? undefined : place.at(schemas);
}

/** The changes to the properties at one place. */
export function objectShifts(before: Place, after: Place, comparing: Comparing): Shift[] {
  const [had, has] = [before.names("properties"), after.names("properties")];
  const [needed, needs] = [before, after].map((place) => new Set(place.values("required").flat().map(textOf)));
  const others = (place: Place): Place => place.at(place.values("additionalProperties"));
  const shifts = [...new Set([...had, ...has, ...needed, ...needs])].flatMap((name) => {
    const found: Shift[] = [];
    if (had.has(name) && !has.has(name)) return shift("other", "was removed", segment(name));
    if (has.has(name) && !had.has(name)) {
      const promised = comparing.direction === "output" &&
        (isClosed(before) || before.values("unevaluatedProperties").includes(false));
      const message = `is new, and ${needs.has(name) ? "required" : "optional"}`;
      const effect = promised ? "wider" : needs.has(name) && !needed.has(name) ? "narrower" : "same";
      found.push(shift(effect, promised ? `${message}, where no other properties were allowed` : message));
      if (needed.has(name) && !needs.has(name)) found.push(shift("wider", "is no longer required"));
      // Where the schema required this name, or said what other properties hold, callers may have used it already.
      const was = undeclared(before, name);
      if (was && (needed.has(name) || KINDS.some((each) => was.keywords.has(each)))) {
        const now = after.at([
          ...after.values("properties").filter(isObject).map((map) => getOwn(map, name)),
          ...byPattern(after, name),
        ]);
        found.push(...comparing.places(was, now).filter((each) => comparing.breaks(each)));
      }
      return under(segment(name), found);
    }
    if (needs.has(name) !== needed.has(name)) {
      found.push(needs.has(name) ? shift("narrower", "is now required") : shift("wider", "is no longer required"));
    }
    found.push(...comparing.places(before.named("properties", name), after.named("properties", name)));
    return under(segment(name), found);
  });
  if (isClosed(before) === isClosed(after)) {
    return [...shifts, ...under(".*", comparing.places(others(before), others(after)))];
  }
  const closed = shift("narrower", "other properties are no longer allowed");
  return [...shifts, isClosed(after) ? closed : shift("wider", "other properties are now allowed")];
}

/** The changes to the items at one place. */
export function arrayShifts(before: Place, after: Place, comparing: Comparing): Shift[] {
  const [was, now] = [itemsOf(before), itemsOf(after)];
  const length = Math.max(was.length, now.length);
  return Array.from({ length: length + 1 }, (_, index) => index)
    .flatMap((index) => under(`[${index < length ? index : ""}]`, comparing.places(was.at(index), now.at(index))));
}
