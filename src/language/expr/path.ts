/** GJSON paths into JSON values, for `grab`, templates and `snapshot.ignore`. */
import { failuresOf, type OcarinaError, runError, usageError } from "../../base/errors.ts";
import { getOwn, isNumber, isObject, type Json } from "../../base/json.ts";
import { closest } from "../../base/suggest.ts";
import { plural } from "../../base/text.ts";
import { childrenOf, entriesOf, MODIFIERS, prettyText } from "./path_modifiers.ts";
import { canCompare, fitsPattern, passes } from "./path_query.ts";
import { parseSteps, type Query, type Step } from "./path_syntax.ts";

/** A compiled path. */
export interface Path {
  readonly text: string;
  readonly steps: readonly Step[];
}

/** The step at which a path ran out, and the values that it was tried on. */
class Miss {
  constructor(readonly step: Step, readonly values: Json[], readonly reason?: string) {}

  /** Whether a sound query met a list, and no item passed. */
  get fitsNothing(): boolean {
    return this.step.kind === "first" && Array.isArray(this.values[0]) && !this.reason;
  }
}

/** Reads a path. `.` and `$` name the whole value. */
export function compilePath(text: string): Path {
  const bare = text.replace(/\n$/, "").replace(/^\$(?=$|[.[])/, "").replace(/^\./, "");
  try {
    if (/^\$\[(?!\d+\])/.test(text)) {
      throw usageError("after $, brackets hold one index", { hint: "write #.name for every item's name" });
    }
    return { text, steps: bare === "" && /^[.$]/.test(text) ? [] : parseSteps(bare) };
  } catch (error) {
    const [{ message, hint }] = failuresOf(error);
    throw usageError(`bad path "${text}": ${message}`, { hint });
  }
}

/** The matches among results; where there are results but no match, their misses as one. */
function matches(results: (Json | Miss)[]): Json[] | Miss {
  const found = results.filter((result): result is Json => !(result instanceof Miss));
  if (found.length > 0 || results.length === 0) return found;
  const misses = results as Miss[];
  const { step, reason } = misses[0];
  return new Miss(step, misses.flatMap((miss) => miss.step === step ? miss.values : []), reason);
}

/** Whether an item passes a query. */
export function holds(query: Query, item: Json): boolean {
  const value = follow(query.steps, item);
  return passes(query, value instanceof Miss ? undefined : value);
}

/** The items that pass a query. One that no item could ever pass is a miss, so that a typo is not an empty list. */
function select(step: Step, query: Query, items: Json[]): Json[] | Miss {
  const found = items.filter((item) => holds(query, item));
  const compares = query.operator ? !query.sort : query.steps.some(({ kind }) => kind === "first");
  if (found.length > 0 || !compares) return found;
  // An inner query that fitted nothing has had its say, unless its list was empty.
  const results = items.map((item) => follow(query.steps, item)).filter((result) =>
    !(result instanceof Miss && result.step.kind === "first" && childrenOf(result.values[0])?.length === 0)
  );
  if (results.some((result) => result instanceof Miss && result.fitsNothing)) return found;
  const compared = matches(results);
  if (compared instanceof Miss) return compared;
  const values = compared.filter((value) => value !== null);
  if (values.length === 0 || values.some((value) => canCompare(query, value))) return found;
  return new Miss(step, [items], `${step.text} cannot be asked of ${kindOf(values[0])}`);
}

/** What some steps name in a value and in everything under it, the outer ones first. */
function dig(steps: readonly Step[], value: Json, found: Json[] = []): Json[] {
  const here = follow(steps, value);
  if (!(here instanceof Miss)) found.push(here);
  for (const child of childrenOf(value) ?? []) dig(steps, child, found);
  return found;
}

function pick({ members, isList }: Step & { kind: "pick" }, value: Json): Json | Miss {
  const results = members.map(({ name, steps }) => ({ name, steps, result: follow(steps, value) }));
  const found = results.filter(({ result }) => !(result instanceof Miss));
  const missed = results.find(({ result }) => result instanceof Miss);
  if (missed && found.every(({ steps }) => steps[0].kind === "literal")) return missed.result;
  return (isList
    ? found.map(({ result }) => result)
    : Object.fromEntries(found.map(({ name, result }) => [name, result]))) as Json;
}

function take(step: Step, value: Json): Json | Miss | undefined {
  switch (step.kind) {
    case "key":
      if (Array.isArray(value)) return /^\d+$/.test(step.key) ? value[Number(step.key)] : undefined;
      return isObject(value) ? getOwn(value, step.key) : undefined;
    case "length":
      return Array.isArray(value) ? value.length : isObject(value) ? getOwn(value, "#") : undefined;
    case "first":
    case "each": {
      if (!Array.isArray(value)) return undefined;
      const items = step.query ? select(step, step.query, value) : value;
      if (items instanceof Miss) return items;
      return step.kind === "first" ? items[0] : matches(items.map((item) => follow(step.rest, item)));
    }
    case "pick":
      return pick(step, value);
    case "modifier":
      return MODIFIERS[step.name].apply(value, step.options);
    case "dig": {
      const found = dig(step.steps, value);
      return found.length > 0 ? found : undefined;
    }
    case "literal":
      return step.value;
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

function noMatch(path: Path, { step, values, reason, fitsNothing }: Miss): OcarinaError {
  const start = `the path ${path.text} matches nothing`;
  if (reason) return runError(`${start}: ${reason}`);
  if (step.kind === "modifier") return runError(`${start}: ${step.name} makes nothing of ${kindOf(values[0])}`);
  const keys = [...new Set(values.flatMap((value) => isObject(value) ? Object.keys(value) : []))];
  if (keys.length > 0) {
    const near = step.kind === "key" ? closest(step.key, keys) : undefined;
    const listed = keys.slice(0, 50).join(", ") + (keys.length > 50 ? ` and ${keys.length - 50} more` : "");
    const lack = step.text[0] === "#" ? `${step.text} needs a list` : `there is no "${step.text}"`;
    return runError(`${start}: ${lack}; the keys there are ${listed}`, { hint: near && `did you mean "${near}"?` });
  }
  const [value] = values;
  if (fitsNothing) return runError(`${start}: nothing in ${kindOf(value)} fits ${step.text}`);
  const hint = Array.isArray(value) && step.kind === "key" && !/^\d+$/.test(step.key)
    ? `write 0.${step.text} for the first item's, or #.${step.text} for every item's`
    : undefined;
  return runError(`${start}: there is no "${step.text}" in ${isObject(value) ? "an empty object" : kindOf(value)}`, {
    hint,
  });
}

/** What a path names in a value. Where that is nothing, it throws a failure that says what is there. */
export function applyPath(path: Path, value: Json): Json {
  const result = follow(path.steps, value);
  if (result instanceof Miss) throw noMatch(path, result);
  const last = path.steps.at(-1);
  const isPretty = last?.kind === "modifier" && last.name === "@pretty" && childrenOf(result) !== undefined;
  return isPretty ? prettyText(result, last.options) : result;
}
