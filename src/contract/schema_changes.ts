/** How a JSON Schema changed. A narrower input breaks callers, and so does a wider output. */
import { isObject, type Json } from "../base/json.ts";
import { type Change, listed, segment } from "./change.ts";
import { type Effect, keywordShift, type Shift, VALUE_KEYWORDS, valueShifts, without } from "./keyword_changes.ts";
import { mayOverlap, pairUp } from "./pairing.ts";
import { type Alternative, covers, Place } from "./place.ts";

/** Whether callers write the values, or read them. */
export type Direction = "input" | "output";

const MOST_SHIFTS = 200;
const DEEPEST = 100;

/** Keywords whose schema restricts like a property's does. */
const RESTRICTING = ["propertyNames", "contains", "unevaluatedProperties", "unevaluatedItems", "then", "else"];
/** Keywords whose schema may work either way. */
const DECIDING = ["not", "if"];
const DEPENDENT = ["patternProperties", "dependentSchemas", "dependencies"];
const CONDITIONS = [...RESTRICTING, ...DECIDING, ...DEPENDENT];
const STRUCTURE = new Set([
  ...["type", "nullable", "allOf", "anyOf", "oneOf", "properties", "required", "additionalProperties"],
  ...["items", "prefixItems", "additionalItems", "$ref", "$dynamicRef", "$recursiveRef", "$defs", "definitions"],
  ...[...CONDITIONS, ...VALUE_KEYWORDS],
]);

const shift = (effect: Effect, message: string, path = ""): Shift => ({ effect, path, message });
const under = (path: string, shifts: Shift[]): Shift[] => shifts.map((each) => ({ ...each, path: path + each.path }));
const typesOf = (all: Alternative[]): string => [...new Set(all.map(({ type }) => type))].join(" or ") || "nothing";
const depthOf = ({ path }: Shift): number => path.split(".").length;
const isClosed = (place: Place): boolean => place.values("additionalProperties").includes(false);

function nameOf({ place, type }: Alternative): string {
  const [[name, value] = []] = place.tags();
  return name
    ? `${name}=${value}`
    : place.allowed
    ? listed(place.allowed)
    : String(place.values("title").at(-1) ?? type);
}

function annotationShifts(before: Place, after: Place): Shift[] {
  const names = new Set([...before.keywords.keys(), ...after.keywords.keys()]);
  return [...names].filter((name) => !STRUCTURE.has(name))
    .flatMap((name) => keywordShift(name, before.values(name), after.values(name), "same"));
}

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

class Comparison {
  /** A pair that is being compared has no shifts yet: where a schema meets itself again, they are told further up. */
  readonly #done = new Map<string, Shift[]>();
  #depth = 0;

  constructor(readonly direction: Direction) {}

  breaks({ effect }: Shift): boolean {
    return effect === "other" || effect === (this.direction === "input" ? "narrower" : "wider");
  }

  places(before: Place, after: Place): Shift[] {
    const { text } = before;
    if (text !== undefined && text === after.text) return [];
    const key = `${before.key}|${after.key}`;
    if (this.#done.has(key)) return this.#done.get(key)!;
    if (++this.#depth > DEEPEST) throw new RangeError("too deep");
    this.#done.set(key, []);
    const all = this.#unions(before.alternatives(), after.alternatives());
    const distinct = all.length < 2 ? all : [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
    const kept = distinct.sort((a, b) => Number(this.breaks(b)) - Number(this.breaks(a)) || depthOf(a) - depthOf(b))
      .slice(0, MOST_SHIFTS);
    this.#depth--;
    return this.#done.set(key, kept).get(key)!;
  }

  #unions(before: Alternative[], after: Alternative[]): Shift[] {
    if (before.length === 1 && after.length === 1 && before[0].type === after[0].type) {
      return this.#alternatives(before[0], after[0]);
    }
    const outside = (all: Alternative[]) => (one: Alternative) => !all.some(({ type }) => covers(type, one.type));
    const [lost, gained] = [before.filter(outside(after)), after.filter(outside(before))];
    const { pairs, removed, added } = pairUp(before, after);
    const shifts = pairs.flatMap(([a, b]) => this.#alternatives(a, b));
    if (lost.length + gained.length > 0) {
      const effect = gained.length === 0 ? "narrower" : lost.length === 0 ? "wider" : "other";
      shifts.unshift(shift(effect, `type was ${typesOf(before)}, is now ${typesOf(after)}`));
    }
    for (const one of removed) {
      if (!lost.includes(one)) shifts.push(shift("narrower", `lost the alternative ${nameOf(one)}`));
    }
    for (const one of added) {
      if (!gained.includes(one)) shifts.push(shift("wider", `has the new alternative ${nameOf(one)}`));
    }
    const [overlapped, overlaps] = [before, after].map((all) =>
      all.some((one) => one.exclusive && all.some((other) => other !== one && mayOverlap(one, other)))
    );
    if (!overlapped && !overlaps) return shifts;
    // A oneOf refuses a value that fits two branches, so where they overlap a wider branch may take fewer values.
    const moved = removed.length + added.length > 0 ||
      pairs.some(([{ exclusive: a }, { exclusive: b }]) =>
        a && b ? this.places(a, b).some(({ effect }) => effect !== "same") : a !== b
      );
    if (moved && overlaps) {
      shifts.push(shift("narrower", "a value may now fit two branches of a oneOf, which refuses it"));
    }
    if (moved && overlapped) shifts.push(shift("wider", "a value that fitted two branches of a oneOf may now pass"));
    return shifts;
  }

  #alternatives(a: Alternative, b: Alternative): Shift[] {
    const [before, after, type] = [a.place, b.place, covers(a.type, b.type) ? b.type : a.type];
    return [
      ...valueShifts(before, after, type),
      ...covers(type, "object") ? this.#objects(before, after) : [],
      ...covers(type, "array") ? this.#arrays(before, after) : [],
      ...this.#conditions(before, after),
      ...keywordShift("$ref", before.unresolved, after.unresolved),
      ...annotationShifts(before, after),
    ];
  }

  #objects(before: Place, after: Place): Shift[] {
    const [had, has] = [before.names("properties"), after.names("properties")];
    const [needed, needs] = [before, after].map((place) => new Set(place.values("required").flat().map(String)));
    const others = (place: Place): Place => place.at(place.values("additionalProperties"));
    const shifts = [...new Set([...had, ...has, ...needed, ...needs])].flatMap((name) => {
      const found: Shift[] = [];
      if (had.has(name) && !has.has(name)) return shift("other", "was removed", segment(name));
      if (has.has(name) && !had.has(name)) {
        const promised = this.direction === "output" && isClosed(before);
        const message = `is new, and ${needs.has(name) ? "required" : "optional"}`;
        const effect = promised ? "wider" : needs.has(name) && !needed.has(name) ? "narrower" : "same";
        found.push(shift(effect, promised ? `${message}, where no other properties were allowed` : message));
        // Where the schema said what other properties hold, callers may have used this name already.
        if (others(before).parts.some((part) => part.type !== undefined)) {
          found.push(
            ...this.places(others(before), after.named("properties", name)).filter((each) => this.breaks(each)),
          );
        }
        return under(segment(name), found);
      }
      if (needs.has(name) !== needed.has(name)) {
        found.push(needs.has(name) ? shift("narrower", "is now required") : shift("wider", "is no longer required"));
      }
      found.push(...this.places(before.named("properties", name), after.named("properties", name)));
      return under(segment(name), found);
    });
    if (isClosed(before) === isClosed(after)) {
      return [...shifts, ...under(".*", this.places(others(before), others(after)))];
    }
    const closed = shift("narrower", "other properties are no longer allowed");
    return [...shifts, isClosed(after) ? closed : shift("wider", "other properties are now allowed")];
  }

  #arrays(before: Place, after: Place): Shift[] {
    const [was, now] = [itemsOf(before), itemsOf(after)];
    const length = Math.max(was.length, now.length);
    return Array.from({ length: length + 1 }, (_, index) => index)
      .flatMap((index) => under(`[${index < length ? index : ""}]`, this.places(was.at(index), now.at(index))));
  }

  #conditions(before: Place, after: Place): Shift[] {
    if (!CONDITIONS.some((name) => before.keywords.has(name) || after.keywords.has(name))) return [];
    const compare = (name: string, was: Json[], now: Json[], exact: boolean): Shift[] => {
      if (was.length !== 1 || now.length !== 1 || !isObject(was[0]) || !isObject(now[0])) {
        const shifts = keywordShift(name, was, now, exact ? undefined : "other");
        // The same text may still mean something else, through a reference.
        const kept = without(was, without(was, now));
        return [
          ...shifts,
          ...either(
            name,
            this.places(before.at(kept.length > 0 ? was : []), after.at(kept.length > 0 ? now : [])),
            false,
          ),
        ];
      }
      return either(name, this.places(before.at(was), after.at(now)), exact);
    };
    const either = (name: string, shifts: Shift[], exact: boolean): Shift[] =>
      under(
        `(${name})`,
        exact
          ? shifts
          : shifts.map((each) => /^(description|title) /.test(each.message) ? each : { ...each, effect: "other" }),
      );
    const entries = (place: Place, keyword: string, name: string): Json[] =>
      place.values(keyword).flatMap((map) => isObject(map) && Object.hasOwn(map, name) ? [map[name]!] : []);
    return [
      ...[...RESTRICTING, ...DECIDING].flatMap((name) =>
        compare(name, before.values(name), after.values(name), RESTRICTING.includes(name))
      ),
      ...DEPENDENT.flatMap((keyword) =>
        [...before.names(keyword).union(after.names(keyword))].flatMap((name) =>
          compare(`${keyword} ${name}`, entries(before, keyword, name), entries(after, keyword, name), false)
        )
      ),
    ];
  }
}

/** The changes between two schemas, the breaking ones first. Each path starts with `path`. */
export function schemaChanges(
  was: Json | undefined,
  now: Json | undefined,
  direction: Direction,
  path: string,
): Change[] {
  const comparison = new Comparison(direction);
  let shifts: Shift[];
  try {
    shifts = comparison.places(Place.of(was), Place.of(now));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    shifts = [shift("other", "changed, and is too deep or has too many alternatives to compare")];
  }
  return under(path, shifts).map((each) => {
    const { effect: _, ...change } = each;
    return { verdict: comparison.breaks(each) ? "breaking" : "compatible", ...change };
  });
}
