/** Matches the columns of a data file to the variables that a rondo reads. */
import { type OcarinaError, usageError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";
import { closest, foldName } from "../../base/suggest.ts";

/** The names of columns, as the rondo spells them. */
export type Header = { names: string[]; span: Span };

/** A data file whose rows have all been checked. CSV has one header, and JSON has one for each set of keys. */
export interface Table {
  length: number;
  headers: Header[];
  /** A CSV cell is a string, and a JSON cell keeps its type. */
  cellsAt(index: number): [name: string, value: Json][];
}

const trimColumn = (column: string): string => column.replace(/[\u200b\ufeff]/g, "").trim();
export const foldColumn = (column: string): string => foldName(trimColumn(column).normalize("NFKC"));

/** A column gives the variable of the same name. If there is none, case, spaces, `_` and `-` are ignored. */
export class ColumnMatcher {
  readonly #byFoldedName: Map<string, string[]>;

  constructor(readonly variables: ReadonlySet<string>) {
    this.#byFoldedName = Map.groupBy(variables, foldColumn);
  }

  isRead(column: string): boolean {
    return this.#byFoldedName.has(foldColumn(column));
  }

  /** Gives each column the name of its variable. A column that the rondo does not read keeps its own name. */
  header(written: readonly string[], span: Span): Header {
    const columns = written.map(trimColumn);
    const columnsByName = new Map<string, string>();
    const names = columns.map((column) => {
      const matches = this.variables.has(column) ? [] : this.#byFoldedName.get(foldColumn(column)) ?? [];
      const candidates = matches.filter((variable) => !columns.includes(variable));
      if (candidates.length > 1) {
        const hint = "spell it as the rondo does";
        throw usageError(`the column "${column}" could be ${candidates.join(" or ")}`, { span, hint });
      }
      const name = candidates[0] ?? column;
      const earlier = columnsByName.get(name);
      if (earlier) {
        const both = earlier === column ? "" : `, as "${earlier}" and "${column}"`;
        throw usageError(`the column "${name}" is there twice${both}`, { span, hint: "rename or remove one of them" });
      }
      columnsByName.set(name, column);
      return name;
    });
    return { names, span };
  }
}

export function noColumnReadError(path: string, columns: string[], variables: ReadonlySet<string>): OcarinaError {
  const typo = columns.find((column) => closest(column, variables) !== undefined);
  // `user.id` is read from the column `user`, and a step's output comes from no column.
  const roots = new Set(Array.from(variables, (name) => name.split(".")[0]));
  const inputs = [...roots].filter((name) => name !== "output" && name !== "reply");
  const notes = [
    { label: "columns", text: columns.join(", ") || "(none)" },
    { label: "it reads", text: inputs.join(", ") || "(no variable)" },
  ];
  const hint = typo === undefined
    ? "name the columns after the rondo's variables, which it reads as {{name}}"
    : `should the column "${typo}" be "${closest(typo, variables)}"?`;
  return usageError(`the rondo reads no column of ${path}`, { notes, hint });
}

export function similarColumnWarning(column: string, variable: string): string {
  return `nothing reads the column "${column}"; did you mean "${variable}"?`;
}

/** Warns of each unread column whose name is similar to that of a variable which gets no value. */
export function columnWarnings(unread: readonly string[], unset: readonly string[]): string[] {
  const words = (name: string): string[] => name.split(/[\s_.-]+|(?<=[a-z])(?=[A-Z])/).map(foldColumn);
  const isPart = (part: string, whole: string): boolean => words(part).every((word) => words(whole).includes(word));
  return unread.flatMap((column) => {
    const similar = closest(column, unset) ?? unset.find((name) => isPart(name, column) || isPart(column, name));
    return similar === undefined ? [] : similarColumnWarning(column, similar);
  });
}
