/** A schema's patterns are JavaScript's, and those backtrack: `^(\w+ ?)*$` can take years on one line of a reply. */
import { attempt } from "../base/errors.ts";
import { type Json, objectOrEmpty } from "../base/json.ts";
import type { Regex } from "../base/regex.ts";

const SPACE = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const NOT_SPACE = String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
  String.raw`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const ALL = String.raw`\x00-\x{10ffff}`;

/** The atoms that mean something else to RE2, inside a character class and outside, with their translations. */
const IN_CLASS = new Map([["\\s", SPACE], ["\\S", NOT_SPACE], ["\\b", "\\x08"], ["[", "\\["]]);
const OUTSIDE_CLASS = new Map([
  ["\\s", `[${SPACE}]`],
  ["\\S", `[${NOT_SPACE}]`],
  [".", String.raw`[^\n\r\x{2028}\x{2029}]`],
  ["[]", `[^${ALL}]`],
  ["[^]", `[${ALL}]`],
]);

/** One escape, character class or character of a pattern. */
export const ATOM = /\\[pPu]\{[^}]*\}|\\u[\da-f]{4}|\\[^]|\[(?:\\[^]|[^\]\\])*\]|[^]/giu;
const CLASS_ATOM = /\\u\{[^}]*\}|\\u[\da-f]{4}|\\[^]|\[/gi;

/** Backreferences, lookaround and modifiers, and the halves of a surrogate pair: RE2 has none of them. */
const NOT_IN_RE2 = /\\[1-9k]|\(\?(?!:|<\w)|\\u[dD][89a-fA-F]/;

/** The validator reads patterns in Unicode mode, which refuses the needless escapes (`\-`, `\_`) that other languages allow. */
export function unicodePattern(pattern: string): string | undefined {
  const strict = pattern.replaceAll("(?P<", "(?<").replace(
    /\\([^])/g,
    (whole, char: string) => /[ -/:-@[-`{-~]/.test(char) ? `\\x${char.charCodeAt(0).toString(16)}` : whole,
  );
  const candidates = [pattern, strict, strict.replace(/(\\[wds])-(?!\])/gi, "$1\\x2d")];
  return candidates.find((candidate) => attempt(() => new RegExp(candidate, "u")));
}

/** Whether matching may take more than linear time. Most patterns, such as `^[a-z]+$`, need no library. */
export function mayBacktrack(pattern: string): boolean {
  const outline = pattern.replace(ATOM, (atom) => atom.length > 1 ? "a" : atom);
  const repeatsGroup = /\)[*+{]/.test(outline);
  const repetitions = outline.match(/[*+]|,\d*\}|(?<![(*+}])\?/g)?.length ?? 0;
  // The search for the start of a match is one more repetition.
  const isAnchored = /^\^[^|]*$/.test(outline);
  return repeatsGroup || repetitions > (isAnchored ? 1 : 0);
}

function translateAtom(atom: string, translations: ReadonlyMap<string, string>): string {
  return translations.get(atom) ?? atom.replace(/^\\u\{?([\da-f]+)\}?$/i, "\\x{$1}");
}

function toRe2(pattern: string): string {
  return pattern.replace(ATOM, (atom) => {
    if (atom[0] !== "[" || OUTSIDE_CLASS.has(atom)) return translateAtom(atom, OUTSIDE_CLASS);
    return `[${atom.slice(1, -1).replace(CLASS_ATOM, (member) => translateAtom(member, IN_CLASS))}]`;
  });
}

/** A matcher that takes linear time, or `undefined` if RE2 cannot express the pattern. */
export function linearMatcher(pattern: string, compile: (source: string) => Regex): Regex | undefined {
  return NOT_IN_RE2.test(pattern) ? undefined : attempt(() => compile(toRe2(pattern)));
}

/** The schemas under `patternProperties` that apply to a name. A pattern that does not compile applies to none. */
export function patternSchemas(patternProperties: Json | undefined, name: string): (Json | undefined)[] {
  const entries = Object.entries(objectOrEmpty(patternProperties));
  return entries.filter(([pattern]) => attempt(() => new RegExp(pattern).test(name))).map(([, schema]) => schema);
}
