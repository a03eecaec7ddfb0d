import { usageError } from "../base/errors.ts";

const PIECE = /(\s+)|'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([\s'"\\$`])|(['"])|([^\s'"\\]+|\\)/g;

/**
 * Splits a command line as a POSIX shell would, and expands nothing. Unlike a shell, and the libraries that follow one,
 * it keeps a backslash before a letter, so that Windows paths need no quotes.
 */
export function shellWords(line: string): string[] {
  const words: string[] = [];
  let inWord = false;
  for (const [, space, single, double, escaped, unclosed, bare] of line.matchAll(PIECE)) {
    if (unclosed) throw usageError(`a ${unclosed} is not closed in: ${line}`);
    const piece = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? bare;
    if (!space) words.push(inWord ? words.pop() + piece : piece);
    inWord = !space;
  }
  return words;
}
