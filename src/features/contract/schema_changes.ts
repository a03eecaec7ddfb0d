/** How a JSON Schema changed. A narrower input breaks callers, and so does a wider output. */
import { type Json, textOf } from "../../base/json.ts";
import { covers } from "../../schema/types.ts";
import { type Change, listed } from "./change.ts";
import { CONDITIONS, conditionShifts } from "./condition_changes.ts";
import { keywordShift, VALUE_KEYWORDS, valueShifts } from "./keyword_changes.ts";
import { arrayShifts, objectShifts } from "./member_changes.ts";
import { aligned, mayOverlap, pairUp } from "./pairing.ts";
import { type Alternative, Place } from "./place.ts";
import { type Comparing, type Direction, type Shift, shift, under } from "./shift.ts";

const MOST_SHIFTS = 200;
const DEEPEST = 100;

const STRUCTURE = new Set([
  ...["type", "nullable", "allOf", "anyOf", "oneOf", "properties", "required", "additionalProperties"],
  ...["items", "prefixItems", "additionalItems", "$ref", "$dynamicRef", "$recursiveRef", "$defs", "definitions"],
  ...[...CONDITIONS, ...VALUE_KEYWORDS],
]);

const typesOf = (all: Alternative[]): string => [...new Set(all.map(({ type }) => type))].join(" or ") || "nothing";
const depthOf = ({ path }: Shift): number => path.split(".").length;

function nameOf({ place, type }: Alternative): string {
  const [[name, value] = []] = place.tags();
  return name
    ? `${name}=${value}`
    : place.allowed
    ? listed(place.allowed)
    : textOf(place.values("title").at(-1) ?? type);
}

function annotationShifts(before: Place, after: Place): Shift[] {
  const names = new Set([...before.keywords.keys(), ...after.keywords.keys()]);
  return [...names].filter((name) => !STRUCTURE.has(name))
    .flatMap((name) => keywordShift(name, before.values(name), after.values(name), "same"));
}

class Comparison implements Comparing {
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
    const all = this.#unions(...aligned(before.alternatives(), after.alternatives()));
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
      ...covers(type, "object") ? objectShifts(before, after, this) : [],
      ...covers(type, "array") ? arrayShifts(before, after, this) : [],
      ...conditionShifts(before, after, this),
      ...keywordShift("$ref", before.unresolved, after.unresolved),
      ...annotationShifts(before, after),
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
