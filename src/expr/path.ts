/** GJSON paths into JSON values, for `grab`, templates and `snapshot.ignore`. */
import { failed, failuresOf, mistake, type OcarinaError } from "../base/errors.ts";
import { isNumber, isObject, type Json, type JsonObject, own } from "../base/json.ts";
import { closest } from "../base/suggest.ts";
import { plural } from "../base/text.ts";
import { fitsPattern, passes } from "./path_query.ts";
import { parseSteps, type Query, type Step } from "./path_syntax.ts";

/** A compiled path. */
export interface Path {
  readonly text: string;
  readonly steps: readonly Step[];
}

/** The step at which a path ran out, and the values that it was tried on. */
class Miss {
  constructor(readonly step: Step, readonly values: Json[]) {}
}

/** Reads a path. `.` and `$` name the whole value. */
export function compilePath(text: string): Path {
  const bare = text.replace(/\n$/, "").replace(/^\$(?=$|[.[])/, "").replace(/^\./, "");
  try {
    return { text, steps: bare === "" && /^[.$]/.test(text) ? [] : parseSteps(bare) };
  } catch (error) {
    const [{ message, hint }] = failuresOf(error);
    throw mistake(`bad path "${text}": ${message}`, { hint });
  }
}

function entriesOf(object: JsonObject): [string, Json][] {
  return Object.entries(object).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

/** The matches among results; where there are results but no match, their misses as one. */
function matches(results: (Json | Miss)[]): Json[] | Miss {
  const found = results.filter((result): result is Json => !(result instanceof Miss));
  if (found.length > 0 || results.length === 0) return found;
  const misses = results as Miss[];
  const { step } = misses[0];
  return new Miss(step, misses.flatMap((miss) => miss.step === step ? miss.values : []));
}

function holds(query: Query, item: Json): boolean {
  const value = follow(query.steps, item);
  return !(value instanceof Miss) && passes(query, value);
}

/** The items that pass a query. Comparing a key that no item has is a miss, so that a typo is not an empty list. */
function select(query: Query, items: Json[]): Json[] | Miss {
  const found = items.filter((item) => holds(query, item));
  if (found.length > 0 || !query.operator) return found;
  const compared = matches(items.map((item) => follow(query.steps, item)));
  return compared instanceof Miss && compared.step.kind === "key" ? compared : found;
}

function take(step: Step, value: Json): Json | Miss | undefined {
  switch (step.kind) {
    case "key":
      if (Array.isArray(value)) return /^\d+$/.test(step.key) ? value[Number(step.key)] : undefined;
      return isObject(value) ? own(value, step.key) : undefined;
    case "length":
      return Array.isArray(value) ? value.length : isObject(value) ? own(value, "#") : undefined;
    case "first":
    case "each": {
      if (!Array.isArray(value)) return undefined;
      const items = step.query ? select(step.query, value) : value;
      if (items instanceof Miss) return items;
      return step.kind === "first" ? items[0] : matches(items.map((item) => follow(step.rest, item)));
    }
    case "pick": {
      const results = step.members.map(({ name, steps }) => [name, follow(steps, value)] as const);
      const found = results.filter(([, result]) => !(result instanceof Miss));
      return found.length > 0 ? Object.fromEntries(found) as JsonObject : results[0][1];
    }
    case "@reverse":
      if (Array.isArray(value)) return value.toReversed();
      return isObject(value) ? Object.fromEntries(entriesOf(value).reverse()) : undefined;
    case "@keys":
      return isObject(value) ? entriesOf(value).map(([key]) => key) : undefined;
    case "@values":
      return isObject(value) ? entriesOf(value).map(([, item]) => item) : Array.isArray(value) ? value : undefined;
  }
}

function follow(steps: readonly Step[], value: Json): Json | Miss {
  for (const [index, step] of steps.entries()) {
    if (step.kind === "wildcard") {
      const fitting = isObject(value) ? entriesOf(value).filter(([key]) => fitsPattern(step.text, key)) : [];
      if (fitting.length === 0) return new Miss(step, [value]);
      const found = matches(fitting.map(([, item]) => follow(steps.slice(index + 1), item)));
      return found instanceof Miss ? found : found[0];
    }
    const next = take(step, value);
    if (next === undefined) return new Miss(step, [value]);
    if (next instanceof Miss) return next;
    value = next;
  }
  return value;
}

function kindOf(value: Json): string {
  if (Array.isArray(value)) return `a list of ${plural(value.length, "item")}`;
  if (isObject(value)) return "an object";
  return value === null ? "null" : isNumber(value) ? "a number" : `a ${typeof value}`;
}

function noMatch(path: Path, { step, values }: Miss): OcarinaError {
  const start = `the path ${path.text} matches nothing`;
  const keys = [...new Set(values.flatMap((value) => isObject(value) ? Object.keys(value) : []))];
  if (keys.length > 0) {
    const near = step.kind === "key" ? closest(step.key, keys) : undefined;
    const listed = keys.slice(0, 50).join(", ") + (keys.length > 50 ? ` and ${keys.length - 50} more` : "");
    const reason = step.text[0] === "#" ? `${step.text} needs a list` : `there is no "${step.text}"`;
    return failed(`${start}: ${reason}; the keys there are ${listed}`, { hint: near && `did you mean "${near}"?` });
  }
  const [value] = values;
  if (step.kind === "first" && Array.isArray(value)) {
    return failed(`${start}: nothing in ${kindOf(value)} fits ${step.text}`);
  }
  const hint = Array.isArray(value) && step.kind === "key" && !/^\d+$/.test(step.key)
    ? `write 0.${step.text} for the first item's, or #.${step.text} for every item's`
    : undefined;
  return failed(`${start}: there is no "${step.text}" in ${isObject(value) ? "an empty object" : kindOf(value)}`, {
    hint,
  });
}

/** What a path names in a value. Where that is nothing, it throws a failure that says what is there. */
export function applyPath(path: Path, value: Json): Json {
  const result = follow(path.steps, value);
  if (result instanceof Miss) throw noMatch(path, result);
  return result;
}

function assertPlaces(path: Path, steps: readonly Step[], isLast: boolean): void {
  for (const [index, step] of steps.entries()) {
    const ends = isLast && index === steps.length - 1;
    if (step.kind[0] === "@" || (step.kind === "each" && !ends)) {
      throw mistake(`the path ${path.text} names no place to leave out`, {
        hint: "here a path takes no @ and no | after #",
      });
    }
    if (step.kind === "each") assertPlaces(path, step.rest, true);
    if (step.kind === "pick") { for (const member of step.members) assertPlaces(path, member.steps, ends); }
  }
}

/** Refuses a path that computes a value, or names all of one, and so is of no use to {@link removePath}. */
export function assertRemovable(path: Path): void {
  if (path.steps.length === 0) throw mistake(`the path ${path.text} would leave out everything`);
  assertPlaces(path, path.steps, true);
}

/** A value without what the steps name; `undefined` where they name all of it. */
function without(steps: readonly Step[], value: Json): Json | undefined {
  if (steps.length === 0) return undefined;
  const [step, ...after] = steps;
  if (step.kind === "pick") {
    return step.members.reduce((rest, member) => without([...member.steps, ...after], rest) ?? null, value);
  }
  if (isObject(value)) {
    return Object.fromEntries(
      entriesOf(value).flatMap(([key, item]) => {
        const named = step.kind === "key" ? key === step.key : step.kind === "wildcard" && fitsPattern(step.text, key);
        const rest = named ? without(after, item) : item;
        return rest === undefined ? [] : [[key, rest]];
      }),
    );
  }
  if (!Array.isArray(value)) return value;
  if (step.kind === "key") {
    return value.map((item, at) => String(at) === step.key ? without(after, item) ?? null : item);
  }
  const first = step.kind === "first" ? value.findIndex((item) => holds(step.query, item)) : -1;
  return value.flatMap((item, at) => {
    const named = step.kind === "each"
      ? !step.query || holds(step.query, item)
      : at === first || /^[#*]$/.test(step.text);
    const rest = named ? without(step.kind === "each" ? step.rest : after, item) : item;
    return rest === undefined ? [] : [rest];
  });
}

/**
 * A copy of a value without what a path names; no match is no error. Here `*` names every key or item that fits.
 * An item that is named by its index becomes null, so that the others keep theirs.
 */
export function removePath(path: Path, value: Json): Json {
  assertRemovable(path);
  return without(path.steps, value) ?? null;
}
