/** Matches the names in a data file to the variables that a rondo reads. */
import { type OcarinaError, usageError } from "../../base/errors.ts";
import type { Span } from "../../base/source.ts";
import { closest } from "../../base/suggest.ts";

/** Matches headers to variables. */
export interface ColumnMatcher {
  /** Whether a header names a variable that the rondo reads. */
  isWanted(header: string): boolean;
  /** The variable for each header. A header that the rondo does not read keeps its own name. */
  names(headers: readonly string[], span: Span): string[];
}

const tidy = (header: string): string => header.replace(/[\u200b\ufeff]/g, "").trim();
const fold = (name: string): string => tidy(name).normalize("NFKC").toLowerCase().replace(/[\s_-]/g, "");

/**
 * The misspellings of a name that are hardly ever another word: swapped neighbours, a letter doubled or undoubled, and
 * an inner letter left out of a long word. `county` for `country`, or `date` for `data`, may well be meant.
 */
function slipsOf(name: string): string[] {
  if (name.length < 4 || name.length > 64) return [];
  return [...name.matchAll(/[a-z]/gi)].flatMap(({ 0: letter, index }) => {
    const [before, after] = [name.slice(0, index), name.slice(index + 1)];
    const [left, right] = [/[A-Z]?[a-z]*$/.exec(before)![0], /^[a-z]*/.exec(after)![0]];
    const isInner = left !== "" && right !== "" && /[a-z]/.test(letter) && left.length + right.length >= 7;
    return [
      before + letter + letter + after,
      ...(right === "" ? [] : [before + after[0] + letter + after.slice(1)]),
      ...(isInner || after[0] === letter ? [before + after] : []),
    ].map(fold);
  });
}

/** The mistake for a column whose cells would go unread while its variable keeps another value. */
export function misspeltColumn(column: string, name: string, span: Span): OcarinaError {
  return usageError(`nothing reads the column "${column}", and no column here gives "${name}"`, {
    span,
    hint: `spell it "${name}"; if it is something else, give it a name that is less alike`,
  });
}

/** An exact name wins. Otherwise case, spaces, `_` and `-` do not count. */
export function columnMatcher(wanted: ReadonlySet<string>): ColumnMatcher {
  const byFold = Map.groupBy(wanted, fold);
  const bySlip = new Map([...wanted].flatMap((name) => slipsOf(name).map((slip) => [slip, name])));
  return {
    isWanted: (header) => byFold.has(fold(header)),
    names(headers, span) {
      const exact = new Set(headers.map(tidy));
      const seen = new Map<string, string>();
      const names = headers.map(tidy).map((header) => {
        const near = wanted.has(header) ? [] : (byFold.get(fold(header)) ?? []).filter((name) => !exact.has(name));
        if (near.length > 1) {
          throw usageError(`the column "${header}" could be ${near.join(" or ")}`, {
            span,
            hint: "spell it as the rondo does",
          });
        }
        const name = near[0] ?? header;
        if (name !== "" && seen.has(name)) {
          const both = seen.get(name) === header ? "" : `, as "${seen.get(name)}" and "${header}"`;
          throw usageError(`the column "${name}" is there twice${both}`, {
            span,
            hint: "rename or remove one of them",
          });
        }
        seen.set(name, header);
        return name;
      });
      for (const column of names) {
        const meant = byFold.has(fold(column)) ? undefined : bySlip.get(fold(column));
        if (meant !== undefined && !seen.has(meant)) throw misspeltColumn(column, meant, span);
      }
      return names;
    },
  };
}

/** The mistake for a file whose rows would all play alike. */
export function unreadColumns(path: string, columns: readonly string[], wanted: ReadonlySet<string>): OcarinaError {
  const [typo] = columns.flatMap((column) => {
    const near = closest(column, wanted);
    return near === undefined ? [] : [`should the column "${column}" be "${near}"?`];
  });
  // What a step answers is no column, and `user.id` is read from the column `user`.
  const variables = [...new Set(Array.from(wanted, (name) => name.split(".")[0]))].filter((name) =>
    !/^(?:output|reply)$/.test(name)
  );
  return usageError(`the rondo reads no column of ${path}`, {
    notes: [{ label: "columns", text: columns.join(", ") || "(none)" }, {
      label: "it reads",
      text: variables.join(", ") || "(no variable)",
    }],
    hint: typo ?? "name the columns after the rondo's variables, which it reads as {{name}}",
  });
}

/** The warning for an unread column that may be meant for a variable. */
export function nearColumn(column: string, name: string): string {
  return `nothing reads the column "${column}"; did you mean "${name}"?`;
}

/** Warns of each unread column whose name is like that of a variable which gets nothing from the file. */
export function columnWarnings(unread: readonly string[], unfilled: readonly string[]): string[] {
  const words = (name: string): string[] => name.split(/[\s_.-]+|(?<=[a-z])(?=[A-Z])/).map(fold);
  const isPart = (part: string, whole: string): boolean => words(part).every((word) => words(whole).includes(word));
  return unread.flatMap((column) => {
    const near = closest(column, unfilled) ?? unfilled.find((name) => isPart(name, column) || isPart(column, name));
    return near === undefined ? [] : nearColumn(column, near);
  });
}
