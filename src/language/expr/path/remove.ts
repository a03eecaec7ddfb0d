/** Removes what a path matches from a value, for `snapshot.ignore`. */
import { usageError } from "../../../base/errors.ts";
import { isObject, type Json } from "../../../base/json.ts";
import { compilePath, matchesQuery, type Path } from "../path.ts";
import { entriesOf } from "./modifiers.ts";
import { matchesPattern } from "./query.ts";
import type { Step } from "./syntax.ts";

/** Whether steps lead to parts of the value, and compute nothing. `isLast` says that no steps follow them. */
function isRemovable(steps: readonly Step[], { isLast } = { isLast: true }): boolean {
  return steps.every((step, index) => {
    const isEnd = isLast && index === steps.length - 1;
    if (step.kind === "each") return isEnd && isRemovable(step.rest);
    if (step.kind === "pick") return step.members.every((member) => isRemovable(member.steps, { isLast: isEnd }));
    return !["modifier", "dig", "literal"].includes(step.kind);
  });
}

/** Compiles a path for {@link removePath}, and rejects one that is of no use to it. */
export function compileRemovablePath(text: string): Path {
  const path = compilePath(text);
  if (path.steps.length === 0) throw usageError(`the path ${text} would leave out everything`);
  if (isRemovable(path.steps)) return path;
  throw usageError(`the path ${text} computes a value`, { hint: "here a path takes no @, no ! and no | after #" });
}

function matchesKey(step: Step, key: string): boolean {
  return step.kind === "key" ? key === step.key : step.kind === "wildcard" && matchesPattern(step.text, key);
}

/** A value without what the steps match; `undefined` where they match all of it. */
function without(steps: readonly Step[], value: Json): Json | undefined {
  if (steps.length === 0) return undefined;
  const [step, ...after] = steps;
  if (step.kind === "pick") {
    return step.members.reduce((rest, member) => without([...member.steps, ...after], rest) ?? null, value);
  }
  if (isObject(value)) {
    const entries = entriesOf(value).map(([key, item]) => [key, matchesKey(step, key) ? without(after, item) : item]);
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
  }
  if (!Array.isArray(value)) return value;
  if (step.kind === "key") {
    return value.map((item, index) => String(index) === step.key ? without(after, item) ?? null : item);
  }
  const first = step.kind === "first" ? value.findIndex((item) => matchesQuery(step.query, item)) : -1;
  const results = value.map((item, index) => {
    if (step.kind === "each") return !step.query || matchesQuery(step.query, item) ? without(step.rest, item) : item;
    return index === first || /^[#*]$/.test(step.text) ? without(after, item) : item;
  });
  return results.filter((item) => item !== undefined);
}

/**
 * A copy of a value without what a path matches, if anything. Here `*` matches every key or item, not only the first.
 * An item that is selected by its index becomes null, so that the others keep theirs.
 */
export const removePath = (path: Path, value: Json): Json => without(path.steps, value) ?? null;
