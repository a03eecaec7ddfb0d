/** RE2 patterns, which match in linear time. */
import type { RE2JS } from "re2js";
import { messageOf, usageError } from "./errors.ts";

export interface Regex {
  readonly source: string;
  /** How many capturing groups it has. */
  readonly groups: number;
  /** Whether it is found anywhere in a text. */
  test(text: string): boolean;
  /** The first group of the first match (the whole match where it has no group); `undefined` without one. */
  firstGroup(text: string): string | undefined;
  /** Replaces every match with a text, in which `$1` means nothing. */
  replaceAll(text: string, literal: string): string;
}

const MAX_MAX_CACHED_PATTERNS = 500;

type CompileRegex = (source: string) => Regex;

function describe(source: string, pattern: RE2JS): Regex {
  const groups = pattern.groupCount();
  return {
    source,
    groups,
    test: (text) => pattern.test(text),
    firstGroup(text) {
      const matcher = pattern.matcher(text);
      return matcher.find() ? matcher.group(Math.min(groups, 1)) ?? undefined : undefined;
    },
    replaceAll: (text, literal) => pattern.matcher(text).replaceAll(() => literal),
  };
}

function patternError(source: string, error: unknown): Error {
  // The library quotes a piece of the pattern, and a piece of a secret cannot be masked.
  const reason = messageOf(error).replace(/^error parsing regexp: /, "").replace(/: `[^]*$/, "");
  const hint = /\(\?<?[=!]|\\[1-9]/.test(source) ? "RE2 has no lookaround and no backreferences" : undefined;
  return usageError(`bad regular expression "${source}": ${reason}`, { hint });
}

let loading: Promise<CompileRegex> | undefined;

/** Loads the library, and gives the function that compiles a pattern. It caches recent patterns. */
export function loadRegex(): Promise<CompileRegex> {
  loading ??= import("re2js").then((library) => {
    const cache = new Map<string, Regex>();
    return (source) => {
      try {
        if (cache.size >= MAX_MAX_CACHED_PATTERNS) cache.clear();
        if (!cache.has(source)) cache.set(source, describe(source, library.RE2JS.compile(source)));
        return cache.get(source)!;
      } catch (error) {
        throw patternError(source, error);
      }
    };
  });
  return loading;
}
