/** Finds which alternative of an old union became which of the new one. */
import { sortedJson } from "../../base/json.ts";
import { covers, schemaTypeOf } from "../../schema/types.ts";
import type { Alternative } from "./place.ts";

/** The pairs, and the alternatives that have no counterpart. */
export interface Pairing {
  pairs: [Alternative, Alternative][];
  removed: Alternative[];
  added: Alternative[];
}

interface Marks {
  text: string;
  tags: Map<string, string>;
  names: Set<string>;
  values?: Set<string>;
}

/** Pairing takes a pass over all values for each value. */
const MOST_VALUES = 500;

const known = new WeakMap<Alternative, Marks>();

function marksOf(alternative: Alternative): Marks {
  const { place } = alternative;
  return known.get(alternative) ?? known.set(alternative, {
    text: sortedJson(place.parts.at(-1) ?? {}),
    tags: place.tags(),
    names: place.names("properties"),
    values: place.allowed && new Set(place.allowed.map((value) => sortedJson(value))),
  }).get(alternative)!;
}

const related = (a: Alternative, b: Alternative): boolean => covers(a.type, b.type) || covers(b.type, a.type);

/** Whether one value might fit both, as far as their types, tags and allowed values tell. */
export function mayOverlap(a: Alternative, b: Alternative): boolean {
  if (!related(a, b)) return false;
  const [left, right] = [marksOf(a), marksOf(b)];
  if (left.values && right.values && left.values.isDisjointFrom(right.values)) return false;
  return [...left.tags].every(([name, value]) => (right.tags.get(name) ?? value) === value);
}

function likeness(a: Alternative, b: Alternative): number {
  const [left, right] = [marksOf(a), marksOf(b)];
  const shared = left.names.intersection(right.names).size / (left.names.union(right.names).size || 1);
  return (a.type === b.type ? 4 : 0) + (left.text === right.text ? 2 : 0) + shared;
}

/** Each alternative that lists its values, as one alternative for each value. */
function byValue(all: Alternative[]): Alternative[] {
  return all.flatMap((one) => {
    const { place, type } = one;
    if (!place.allowed || type === "null") return one;
    return place.allowed.filter((value) => covers(type, schemaTypeOf(value)))
      .map((value) => ({ ...one, place: place.at([...place.parts, { const: value }]), type: schemaTypeOf(value) }));
  });
}

/** Two unions in like terms, where one has an `enum` for what the other spreads over several branches. */
export function aligned(before: Alternative[], after: Alternative[]): [Alternative[], Alternative[]] {
  const [was, now] = [before, after].map((all) =>
    [...new Set(all.map(({ place }) => place))].map(({ allowed }) => allowed).filter((values) => values !== undefined)
  );
  const regrouped = was.length > 0 && now.length > 0 && was.length !== now.length;
  return regrouped && [...was, ...now].flat().length <= MOST_VALUES
    ? [byValue(before), byValue(after)]
    : [before, after];
}

/** Pairs the most alike first. A poor pair can only make a change look worse than it is, never better. */
export function pairUp(before: Alternative[], after: Alternative[]): Pairing {
  const alone = (one: Alternative, all: Alternative[]): boolean => all.filter((each) => related(each, one)).length < 2;
  const candidates = before.flatMap((a) => {
    const only = alone(a, before) && alone(a, after);
    return after.filter((b) => only ? related(a, b) : mayOverlap(a, b)).map((b) => ({
      a,
      b,
      score: only ? 0 : likeness(a, b),
    }));
  }).sort((x, y) => y.score - x.score);
  const [removed, added] = [new Set(before), new Set(after)];
  const pairs: Pairing["pairs"] = [];
  // First one to one; then a wider type, such as `any`, also stands for the alternatives that are left.
  for (const widening of [false, true]) {
    for (const { a, b } of candidates) {
      const free = widening
        ? a.type !== b.type && (covers(a.type, b.type) ? added.has(b) : removed.has(a))
        : removed.has(a) && added.has(b);
      if (!free) continue;
      pairs.push([a, b]);
      removed.delete(a);
      added.delete(b);
    }
  }
  return { pairs, removed: [...removed], added: [...added] };
}
