/** A misspelt name earns an error too, so a step that expects one would pass without testing what its author meant. */
import { createFailure, EXIT, type Failure } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import type { Span } from "../base/source.ts";
import { closest } from "../base/suggest.ts";
import { expand } from "../language/expr/template.ts";
import type { Call, Expect } from "../language/plan.ts";
import type { Scope } from "./scope.ts";

/** The names of the arguments that a tool or a prompt takes. */
export interface Signature {
  propertyNames: readonly string[];
  required: readonly string[];
}

/** A name that the server does not know, beside one that it does. */
export interface NearMiss {
  /** Such as `the server has no tool "sya"`. */
  message: string;
  meant: string;
  /** A check that looks for one of these words is about the wrong name itself. */
  words: string[];
}

/** A required argument that is missing, and the given one that seems to misspell it. */
export function misspeltArgument(
  { propertyNames, required }: Signature,
  args: JsonObject,
): { meant: string; given: string } | undefined {
  const strangers = Object.keys(args).filter((name) => !propertyNames.includes(name));
  for (const meant of required.filter((name) => !Object.hasOwn(args, name))) {
    const given = closest(meant, strangers);
    if (given !== undefined) return { meant, given };
  }
}

/**
 * Two letters at most, inside one word. Another first letter or number makes another name: beside `get_key`, a
 * read-only server should refuse `set_key`, and a new one may have dropped `get_key_v1`.
 */
function differBySlip(name: string, listed: string): boolean {
  const fold = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  const [left, right] = [fold(name), fold(listed)];
  if (left === right) return true;
  const shortest = Math.min(left.length, right.length);
  let [start, end] = [0, 0];
  while (start < shortest && left[start] === right[start]) start++;
  while (start + end < shortest && left.at(-1 - end) === right.at(-1 - end)) end++;
  if (Math.max(left.length, right.length) - start - end > 2) return false;
  const wordStarts = [...listed.matchAll(/^|(?<=[-_ ./])|(?<=[a-z])(?=[A-Z])/g)]
    .map(({ index }) => fold(listed.slice(0, index)).length);
  return !wordStarts.includes(start) && left.replace(/\D/g, "") === right.replace(/\D/g, "");
}

/** The slip in a call, if any. A listed name that takes none of the call's arguments is not what was meant. */
export function nearMissOf(
  kind: "tool" | "prompt",
  name: string,
  args: JsonObject,
  listed: ReadonlyMap<string, JsonObject>,
  signatureOf: (definition: JsonObject) => Signature,
): NearMiss | undefined {
  const own = listed.get(name);
  if (own) {
    const slip = misspeltArgument(signatureOf(own), args);
    return slip &&
      {
        message: `the ${kind} "${name}" has no argument "${slip.given}"`,
        meant: slip.meant,
        words: [slip.given, "missing", "required"],
      };
  }
  const meant = closest(name, [...listed.keys()].filter((each) => differBySlip(name, each)));
  if (meant === undefined) return undefined;
  const [given, { propertyNames }] = [Object.keys(args), signatureOf(listed.get(meant)!)];
  const fits = given.length === 0 || propertyNames.length === 0 || given.some((each) => propertyNames.includes(each));
  return fits ? { message: `the server has no ${kind} "${name}"`, meant, words: [name, kind] } : undefined;
}

/** The failure for a near miss, unless what the step looks for, or its baseline, shows that its author knows. */
export function nearMissFailure(
  { message, meant, words }: NearMiss,
  { baseline, expect }: Call,
  scope: Scope,
  span: Span,
  actual: string,
): Failure | undefined {
  const sought = [...soughtTexts(expect, scope), ...baseline?.blocks.map(({ text }) => text ?? "") ?? []]
    .flatMap((text) => text.toLowerCase().split(/[^\w-]+/));
  const isSought = (word: string): boolean =>
    word.toLowerCase().split(/[^\w-]+/).every((part) => sought.includes(part));
  if (words.some(isSought)) return undefined;
  return createFailure(EXIT.failed, `${message}, so the error may be about that alone`, {
    span,
    actual,
    code: "check_failed",
    hint: `did you mean "${meant}"? If not, look for "${words[0]}" with contains, or send the call with request`,
  });
}

function soughtTexts({ checks = [], outcome }: Partial<Expect> = {}, scope: Scope): string[] {
  return [
    ...checks.flatMap((check) =>
      check.kind === "contains" || check.kind === "matches" || check.kind === "equals" ? check.text : []
    ),
    ...outcome?.error ? outcome.error.contains : [],
  ].map((template) => expand(template, scope, true))
    .concat(checks.flatMap((check) => check.kind === "rule" ? check.rule.cel.source : []));
}
