/** GJSON paths into JSON values, for `grab`, templates and `snapshot.ignore`. */
import { failuresOf, type OcarinaError, runError, usageError } from "../../base/errors.ts";
import { getOwn, isNumber, isObject, type Json } from "../../base/json.ts";
import { closest } from "../../base/suggest.ts";
import { plural } from "../../base/text.ts";
import { childrenOf, entriesOf, MODIFIERS, prettyText } from "./path/modifiers.ts";
import { canCompare, matchesPattern, satisfies } from "./path/query.ts";
import { parseSteps, type Query, type Step } from "./path/syntax.ts";

const MAX_LISTED_KEYS = 50;

export type Path = { readonly text: string; readonly steps: readonly Step[] };

/** The step that matched nothing, and the values that it was tried on. */
class NoMatch {
  constructor(readonly step: Step, readonly values: Json[], readonly reason?: string) {}

  /** Whether a valid `#(…)` was applied to a list, and no item satisfied it. */
  get isEmptyQuery(): boolean {
    return this.step.kind === "first" && Array.isArray(this.values[0]) && !this.reason;
  }
}

/** `.` and `$` name the whole value. */
export function compilePath(text: string): Path {
  const bare = text.replace(/\n$/, "").replace(/^\$(?=$|[.[])/, "").replace(/^\./, "");
  try {
    if (/^\$\[(?!\d+\])/.test(text)) {
      throw usageError("after $, brackets take one index", { hint: "write #.name for every item's name" });
    }
    return { text, steps: bare === "" && /^[.$]/.test(text) ? [] : parseSteps(bare) };
  } catch (error) {
    const [{ message, hint }] = failuresOf(error);
    throw usageError(`bad path "${text}": ${message}`, { hint });
  }
}

/** The results that matched. Where there are results and none matched, they are merged into one `NoMatch`. */
function collectMatches(results: (Json | NoMatch)[]): Json[] | NoMatch {
  const found = results.filter((result): result is Json => !(result instanceof NoMatch));
  if (found.length > 0 || results.length === 0) return found;
  const failed = results as NoMatch[];
  const { step, reason } = failed[0];
  return new NoMatch(step, failed.flatMap((each) => each.step === step ? each.values : []), reason);
}

export function matchesQuery(query: Query, item: Json): boolean {
  const value = follow(query.steps, item);
  return satisfies(query, value instanceof NoMatch ? undefined : value);
}

/** A query that no item could ever satisfy gives `NoMatch`, so that a typo does not give an empty list. */
function filterItems(step: Step, query: Query, items: Json[]): Json[] | NoMatch {
  const found = items.filter((item) => matchesQuery(query, item));
  const isComparison = query.operator ? !query.typeTest : query.steps.some(({ kind }) => kind === "first");
  if (found.length > 0 || !isComparison) return found;
  // An inner query on an empty list shows nothing. One that looked at items and rejected them is known to be valid.
  const results = items.map((item) => follow(query.steps, item)).filter((result) =>
    !(result instanceof NoMatch && result.step.kind === "first" && childrenOf(result.values[0])?.length === 0)
  );
  if (results.some((result) => result instanceof NoMatch && result.isEmptyQuery)) return found;
  const compared = collectMatches(results);
  if (compared instanceof NoMatch) return compared;
  const values = compared.filter((value) => value !== null);
  if (values.length === 0 || values.some((value) => canCompare(query, value))) return found;
  return new NoMatch(step, [items], `${step.text} cannot compare ${describe(values[0])}`);
}

/** What the steps match in a value and in everything under it, the outer matches first. */
function dig(steps: readonly Step[], value: Json, found: Json[] = []): Json[] {
  const result = follow(steps, value);
  if (!(result instanceof NoMatch)) found.push(result);
  for (const child of childrenOf(value) ?? []) dig(steps, child, found);
  return found;
}

/** `{a,b}` and `[a,b]` leave out the members that are missing, and match nothing where only constants remain. */
function pick({ members, isList }: Step & { kind: "pick" }, value: Json): Json | NoMatch {
  const results = members.map(({ name, steps }) => ({ name, steps, result: follow(steps, value) }));
  const found = results.filter(({ result }) => !(result instanceof NoMatch));
  const missing = results.find(({ result }) => result instanceof NoMatch);
  if (missing && found.every(({ steps }) => steps[0].kind === "literal")) return missing.result;
  const entries = found.map(({ name, result }) => [name, result as Json] as const);
  return isList ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

function applyStep(step: Step, value: Json): Json | NoMatch | undefined {
  switch (step.kind) {
    case "key":
      if (Array.isArray(value)) return /^\d+$/.test(step.key) ? value[Number(step.key)] : undefined;
      return isObject(value) ? getOwn(value, step.key) : undefined;
    case "length":
      if (Array.isArray(value)) return value.length;
      return isObject(value) ? getOwn(value, "#") : undefined;
    case "first":
    case "each": {
      if (!Array.isArray(value)) return undefined;
      const items = step.query ? filterItems(step, step.query, value) : value;
      if (items instanceof NoMatch) return items;
      return step.kind === "first" ? items[0] : collectMatches(items.map((item) => follow(step.rest, item)));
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

function follow(steps: readonly Step[], value: Json): Json | NoMatch {
  for (const [index, step] of steps.entries()) {
    if (step.kind === "wildcard") {
      const entries = isObject(value) ? entriesOf(value).filter(([key]) => matchesPattern(step.text, key)) : [];
      if (entries.length === 0) return new NoMatch(step, [value]);
      const found = collectMatches(entries.map(([, item]) => follow(steps.slice(index + 1), item)));
      return found instanceof NoMatch ? found : found[0];
    }
    const next = applyStep(step, value);
    if (next === undefined) return new NoMatch(step, [value]);
    if (next instanceof NoMatch) return next;
    value = next;
  }
  return value;
}

function describe(value: Json): string {
  if (Array.isArray(value)) return `a list of ${plural(value.length, "item")}`;
  if (value === null) return "null";
  if (isObject(value)) return Object.keys(value).length > 0 ? "an object" : "an empty object";
  return isNumber(value) ? "a number" : `a ${typeof value}`;
}

function noMatchError(path: Path, { step, values, reason, isEmptyQuery }: NoMatch): OcarinaError {
  const error = (why: string, hint?: string) => runError(`the path ${path.text} matches nothing: ${why}`, { hint });
  if (reason) return error(reason);
  if (step.kind === "modifier") return error(`${step.name} gives no result for ${describe(values[0])}`);
  const keys = [...new Set(values.flatMap((value) => isObject(value) ? Object.keys(value) : []))];
  if (keys.length > 0) {
    const suggestion = step.kind === "key" ? closest(step.key, keys) : undefined;
    const more = keys.length > MAX_LISTED_KEYS ? ` and ${keys.length - MAX_LISTED_KEYS} more` : "";
    const listed = keys.slice(0, MAX_LISTED_KEYS).join(", ") + more;
    const problem = step.text[0] === "#" ? `${step.text} needs a list` : `there is no "${step.text}"`;
    const unwrap = listed === "result" ? `the server wraps its value: put "result." before "${step.text}"` : undefined;
    return error(`${problem}; the keys there are ${listed}`, suggestion ? `did you mean "${suggestion}"?` : unwrap);
  }
  if (isEmptyQuery) return error(`nothing in ${describe(values[0])} matches ${step.text}`);
  const isKeyOfList = Array.isArray(values[0]) && step.kind === "key" && !/^\d+$/.test(step.key);
  const hint = `write 0.${step.text} for the first item's, or #.${step.text} for every item's`;
  return error(`there is no "${step.text}" in ${describe(values[0])}`, isKeyOfList ? hint : undefined);
}

/** What a path matches in a value. Where that is nothing, it throws a failure that says what is there. */
export function applyPath(path: Path, value: Json): Json {
  const result = follow(path.steps, value);
  if (result instanceof NoMatch) throw noMatchError(path, result);
  const last = path.steps.at(-1);
  const isPretty = last?.kind === "modifier" && last.name === "@pretty" && childrenOf(result) !== undefined;
  return isPretty ? prettyText(result, last.options) : result;
}
