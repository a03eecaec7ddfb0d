/** Version 1 refuses a data column that looks like a typo, because its variable would silently keep another value. */
import { type OcarinaError, usageError } from "../../base/errors.ts";
import type { Span } from "../../base/source.ts";
import { closest } from "../../base/suggest.ts";
import { type ColumnMatcher, foldColumn, type Header, similarColumnWarning } from "../data/columns.ts";

/**
 * The misspellings of a name that are hardly ever another word: swapped neighbours, a letter doubled or undoubled, and
 * an inner letter left out of a long word. `county` for `country`, or `date` for `data`, may well be intended.
 */
function typosOf(name: string): string[] {
  if (name.length < 4 || name.length > 64) return [];
  const typos: string[] = [];
  for (const { 0: letter, index } of name.matchAll(/[a-z]/gi)) {
    const before = name.slice(0, index);
    const after = name.slice(index + 1);
    const wordBefore = /[A-Z]?[a-z]*$/.exec(before)![0];
    const wordAfter = /^[a-z]*/.exec(after)![0];
    const isInsideLongWord = wordBefore && wordAfter && /[a-z]/.test(letter) && (wordBefore + wordAfter).length >= 7;
    typos.push(before + letter + letter + after);
    if (wordAfter) typos.push(before + after[0] + letter + after.slice(1));
    if (isInsideLongWord || after[0] === letter) typos.push(before + after);
  }
  return typos.map(foldColumn);
}

function typoError(column: string, variable: string, span: Span): OcarinaError {
  const hint = `spell it "${variable}"; if it is something else, give it a name that is less alike`;
  return usageError(`nothing reads the column "${column}", and no column here gives "${variable}"`, { span, hint });
}

/** Throws for a column that misspells a variable. Returns warnings for those that may be other words. */
export function checkColumnTypos(headers: readonly Header[], matcher: ColumnMatcher): string[] {
  const byTypo = new Map([...matcher.variables].flatMap((name) => typosOf(name).map((typo) => [typo, name])));
  const columns = headers.flatMap(({ names, span }) => names.map((column) => ({ column, names, span })));
  const unread = columns.filter(({ column }) => !matcher.isRead(column));
  for (const { column, names, span } of unread) {
    const variable = byTypo.get(foldColumn(column));
    if (variable !== undefined && !names.includes(variable)) throw typoError(column, variable, span);
  }
  // A JSON key is also suspect if it is only in rows that lack a similar key, which other rows have.
  const read = [...new Set(columns.map(({ column }) => column))].filter((column) => matcher.isRead(column));
  return [...Map.groupBy(unread, ({ column }) => column)].flatMap(([column, rows]) => {
    const variable = closest(column, read.filter((name) => rows.every(({ names }) => !names.includes(name))));
    if (variable === undefined) return [];
    // One changed letter often makes another word, such as `user_ip` beside `user_id`.
    if (variable.length === column.length) return similarColumnWarning(column, variable);
    throw typoError(column, variable, rows[0].span);
  });
}
