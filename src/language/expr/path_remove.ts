/** Leaves out of a value what a path names, for `snapshot.ignore`. */
import { usageError } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import { holds, type Path } from "./path.ts";
import { entriesOf } from "./path_modifiers.ts";
import { fitsPattern } from "./path_query.ts";
import type { Step } from "./path_syntax.ts";

function assertPlaces(path: Path, steps: readonly Step[], isLast: boolean): void {
  for (const [index, step] of steps.entries()) {
    const ends = isLast && index === steps.length - 1;
    if (["modifier", "dig", "literal"].includes(step.kind) || (step.kind === "each" && !ends)) {
      throw usageError(`the path ${path.text} names no place to leave out`, {
        hint: "here a path takes no @, no ! and no | after #",
      });
    }
    if (step.kind === "each") assertPlaces(path, step.rest, true);
    if (step.kind === "pick") { for (const member of step.members) assertPlaces(path, member.steps, ends); }
  }
}

/** Refuses a path that computes a value, or names all of one, and so is of no use to {@link removePath}. */
export function assertRemovable(path: Path): void {
  if (path.steps.length === 0) throw usageError(`the path ${path.text} would leave out everything`);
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
