/** Splits one string into a command and its arguments. */
import { usageError } from "../base/errors.ts";

const PIECE = /(\s+)|'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([\s'"\\$`])|(['"])|([^\s'"\\]+|\\)/g;

/** Reads quotes as a POSIX shell would, and expands nothing. A backslash before a letter stays, for Windows paths. */
export function shellWords(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const [, space, single, double, escaped, unclosed, bare] of line.matchAll(PIECE)) {
    if (unclosed) throw usageError(`a ${unclosed} is not closed in: ${line}`);
    if (space) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else word = (word ?? "") + (single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? bare);
  }
  return word === undefined ? words : [...words, word];
}
