/** RE2 patterns, which match in linear time. */
import type { RE2JS } from "re2js";
import { messageOf, usageError } from "./errors.ts";

export type Regex = ReturnType<typeof createRegex>;

function createRegex(source: string, pattern: RE2JS) {
  const groups = pattern.groupCount();
  return {
    source,
    groups,
    /** Whether it is found anywhere in a text. */
    test: (text: string): boolean => pattern.test(text),
    /** The first group of the first match, or the whole match where the pattern has no group. */
    firstGroup(text: string): string | undefined {
      const matcher = pattern.matcher(text);
      return matcher.find() ? matcher.group(Math.min(groups, 1)) ?? undefined : undefined;
    },
    /** Replaces every match with a text, in which `$1` means nothing. */
    replaceAll: (text: string, literal: string): string => pattern.matcher(text).replaceAll(() => literal),
  };
}

const MAX_CACHED_PATTERNS = 500;
const cache = new Map<string, Regex>();
let loading: Promise<(source: string) => Regex> | undefined;

function compile(source: string, library: typeof RE2JS): Regex {
  try {
    if (cache.size >= MAX_CACHED_PATTERNS) cache.clear();
    if (!cache.has(source)) cache.set(source, createRegex(source, library.compile(source)));
    return cache.get(source)!;
  } catch (error) {
    // The library quotes a piece of the pattern, and a piece of a secret cannot be masked.
    const reason = messageOf(error).replace(/^error parsing regexp: /, "").replace(/: `[^]*$/, "");
    const hint = /\(\?<?[=!]|\\[1-9]/.test(source) ? "RE2 has no lookaround and no backreferences" : undefined;
    throw usageError(`bad regular expression "${source}": ${reason}`, { hint });
  }
}

/** Loads the library, and gives the function that compiles a pattern. It caches recent patterns. */
export function loadRegex(): Promise<(source: string) => Regex> {
  loading ??= import("re2js").then(({ RE2JS }) => (source) => compile(source, RE2JS));
  return loading;
}
