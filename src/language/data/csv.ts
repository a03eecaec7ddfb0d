/** CSV and TSV: finds the delimiter and the header, and checks every row. */
import { usageError } from "../../base/errors.ts";
import { lineOf, type Source } from "../../base/source.ts";
import { plural } from "../../base/text.ts";
import type { DataRows } from "./rows.ts";
import type { ColumnMatcher } from "./columns.ts";
import { type CsvRecord, filled, readRecord } from "./records.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const MOST_TITLE_ROWS = 20;

interface Layout {
  delimiter: string;
  header: CsvRecord;
  /** How many of the header's cells the rondo reads. */
  score: number;
}

/** The first rows that hold anything, up to one that this delimiter cannot read. */
function firstRows(source: Source, start: number, delimiter: string): CsvRecord[] {
  const rows: CsvRecord[] = [];
  try {
    for (let at = start; at < source.text.length && rows.length <= MOST_TITLE_ROWS;) {
      const record = readRecord(source, at, delimiter);
      if (filled(record) > 0) rows.push(record);
      at = record.next;
    }
  } catch { /* If this is the file's delimiter, reading the rows meets the same mistake. */ }
  return rows;
}

/** The header is the first row that names a variable, provided that what stands above it cannot be a header itself. */
function layoutFor(source: Source, start: number, delimiter: string, match: ColumnMatcher): Layout | undefined {
  const rows = firstRows(source, start, delimiter);
  const scoreOf = (row: CsvRecord): number => row.cells.filter(match.isWanted).length;
  const [first, second] = rows.filter(scoreOf);
  const header = second && filled(first) === 1 && filled(second) > 1 ? second : first;
  if (header) {
    const above = rows.slice(0, rows.indexOf(header));
    const isSetApart = above.at(-1)?.next !== header.start && rows[above.length + 1]?.start === header.next;
    const isTitle = (row: CsvRecord): boolean =>
      filled(row) < filled(header) || row.cells[0].startsWith("#") ||
      (filled(row) === 1 && row.cells.join("").trim().includes(" "));
    if (isSetApart || above.every(isTitle)) return { delimiter, header, score: scoreOf(header) };
  }
  return rows[0] && { delimiter, header: rows[0], score: 0 };
}

/** The rows of delimited text. `usual` is the delimiter where nothing speaks for another. */
export function csvRows(source: Source, match: ColumnMatcher, usual: string): DataRows {
  const declared = /^"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)/i.exec(source.text);
  const start = declared?.[0].length ?? 0;
  const [layout] = (declared ? [declared[1]] : [...new Set([usual, ...DELIMITERS])])
    .flatMap((delimiter) => layoutFor(source, start, delimiter, match) ?? [])
    .sort((a, b) => b.score - a.score || b.header.cells.length - a.header.cells.length);
  // Where no delimiter splits the first row, a bad quote in it is the likely cause.
  if (layout?.score === 0 && layout.header.cells.length === 1) readRecord(source, start, usual);
  if (!layout) return { length: 0, columns: [], at: () => new Map() };
  const { delimiter, header } = layout;
  const names = match.names(header.cells, header);
  const named = names.findLastIndex((name) => name !== "") + 1;
  const starts: number[] = [];
  let width: number | undefined;
  let { isSpaced } = header;
  for (let at = header.next; at < source.text.length;) {
    const row = readRecord(source, at, delimiter);
    at = row.next;
    // In a file of one column, `""` is how an empty cell differs from a blank line.
    if (filled(row) === 0 && !(names.length === 1 && source.text[row.start] === '"')) continue;
    width ??= row.cells.length === named ? named : names.length;
    if (layout.score > 0 && row.cells.length !== width) {
      throw usageError(
        `this row has ${plural(row.cells.length, "cell")}, and the header on line ${lineOf(header)} has ${width}`,
        {
          span: row,
          hint: row.cells.length > width
            ? `put quotes around a cell that holds ${JSON.stringify(delimiter)}`
            : "an empty cell needs its delimiter too",
        },
      );
    }
    if (named > 1 && row.cells.every((cell, index) => cell.replace("\ufeff", "") === header.cells[index])) {
      throw usageError(`this row repeats the header on line ${lineOf(header)}`, { span: row, hint: "remove it" });
    }
    isSpaced &&= row.isSpaced;
    starts.push(row.start);
  }
  return {
    length: starts.length,
    columns: names.filter((name) => name !== ""),
    at(index) {
      const { cells } = readRecord(source, starts[index], delimiter, isSpaced);
      return new Map(names.flatMap((name, column) => name === "" ? [] : [[name, cells[column]]]));
    },
  };
}
