/** A schema's patterns are JavaScript's, and those backtrack: `^(\w+ ?)*$` can take years on one line of a reply. */
import { isObject, type Json } from "../base/json.ts";
import { loadRegex } from "../base/regex.ts";

type Matchers = ReadonlyMap<string, { test(text: string): boolean }>;

const SPACE = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const NOT_SPACE = String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
  String.raw`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const ALL = String.raw`\x00-\x{10ffff}`;

/** What RE2 reads otherwise, inside a class and outside. */
const IN_CLASS = new Map([["\\s", SPACE], ["\\S", NOT_SPACE], ["\\b", "\\x08"], ["[", "\\["]]);
const OUTSIDE = new Map([
  ["\\s", `[${SPACE}]`],
  ["\\S", `[${NOT_SPACE}]`],
  [".", String.raw`[^\n\r\x{2028}\x{2029}]`],
  ["[]", `[^${ALL}]`],
  ["[^]", `[${ALL}]`],
]);

const ATOM = /\\[pPu]\{[^}]*\}|\\u[\da-f]{4}|\\[^]|\[(?:\\[^]|[^\]\\])*\]|[^]/giu;

/** Backreferences, lookaround and modifiers, which RE2 lacks, and the halves of a surrogate pair. */
const BEYOND_RE2 = /\\[1-9k]|\(\?(?!:|<\w)|\\u[dD][89a-fA-F]/;

/** The validator reads patterns in Unicode mode, which refuses the needless escapes (`\-`, `\_`) that other languages allow. */
export function unicodePattern(pattern: string): string | undefined {
  const strict = pattern.replaceAll("(?P<", "(?<").replace(
    /\\([^])/g,
    (whole, char: string) => /[ -/:-@[-`{-~]/.test(char) ? `\\x${char.charCodeAt(0).toString(16)}` : whole,
  );
  for (const candidate of [pattern, strict, strict.replace(/(\\[wds])-(?!\])/gi, "$1\\x2d")]) {
    try {
      new RegExp(candidate, "u");
      return candidate;
    } catch { /* The next spelling may do. */ }
  }
}

/** Whether matching may take more than linear time. Most patterns, such as `^[a-z]+$`, need no library. */
export function mayBacktrack(pattern: string): boolean {
  const bare = pattern.replace(ATOM, (atom) => atom.length > 1 ? "a" : atom);
  const searches = /^\^[^|]*$/.test(bare) ? 0 : 1;
  return /\)[*+{]/.test(bare) || searches + (bare.match(/[*+]|,\d*\}|(?<![(*+}])\?/g)?.length ?? 0) > 1;
}

function re2Spelling(pattern: string): string {
  const spelt = (atom: string, others: ReadonlyMap<string, string>): string =>
    others.get(atom) ?? atom.replace(/^\\u\{?([\da-f]+)\}?$/i, "\\x{$1}");
  return pattern.replace(
    ATOM,
    (atom) =>
      atom[0] !== "[" || OUTSIDE.has(atom)
        ? spelt(atom, OUTSIDE)
        : `[${atom.slice(1, -1).replace(/\\u\{[^}]*\}|\\u[\da-f]{4}|\\[^]|\[/gi, (part) => spelt(part, IN_CLASS))}]`,
  );
}

/** A matcher that takes linear time, for each of these patterns that RE2 can express. */
export async function linearMatchers(patterns: readonly string[]): Promise<Matchers> {
  const compile = await loadRegex();
  return new Map(patterns.flatMap((pattern) => {
    try {
      return BEYOND_RE2.test(pattern) ? [] : [[pattern, compile(re2Spelling(pattern))]];
    } catch {
      return [];
    }
  }));
}

/** The schemas under `patternProperties` that apply to a name. A pattern that does not compile applies to none. */
export function patternSchemas(patternProperties: Json | undefined, name: string): (Json | undefined)[] {
  return Object.entries(isObject(patternProperties) ? patternProperties : {}).flatMap(([pattern, schema]) => {
    try {
      return new RegExp(pattern).test(name) ? [schema] : [];
    } catch {
      return [];
    }
  });
}
