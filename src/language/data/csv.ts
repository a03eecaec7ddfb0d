/** CSV and TSV: finds the delimiter and the header, and checks every row. */
import { usageError } from "../../base/errors.ts";
import { lineOf, type Source } from "../../base/source.ts";
import { plural } from "../../base/text.ts";
import type { ColumnMatcher, Table } from "./columns.ts";
import { type CsvFile, type CsvRecord, readRecords, spanOf } from "./records.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const MAX_TITLE_ROWS = 20;

/** The header that the file has with one of the delimiters, and how many of its columns the rondo reads. */
type Layout = { file: CsvFile; header: CsvRecord; columnsRead: number };

function countFilled({ cells }: CsvRecord): number {
  return cells.filter((cell) => cell.trim() !== "").length;
}

function hasSpaceAfterDelimiters({ written }: CsvRecord): boolean {
  return written.every((cell, column) => column === 0 || cell === "" || cell.startsWith(" "));
}

function firstFilledRows(file: CsvFile, start: number): CsvRecord[] {
  const rows: CsvRecord[] = [];
  try {
    for (const row of readRecords(file, start)) {
      if (countFilled(row) > 0) rows.push(row);
      if (rows.length > MAX_TITLE_ROWS) break;
    }
  } catch {
    // If this is the file's delimiter, the same error is reported when the rows are read.
  }
  return rows;
}

/** The header is the first row that names a variable, provided that the rows above it cannot be a header themselves. */
function findHeader(file: CsvFile, start: number, matcher: ColumnMatcher): Layout | undefined {
  const rows = firstFilledRows(file, start);
  const countRead = (row: CsvRecord): number => row.cells.filter((cell) => matcher.isRead(cell)).length;
  const [first, second] = rows.filter((row) => countRead(row) > 0);
  const header = second && countFilled(first) === 1 && countFilled(second) > 1 ? second : first;
  if (header) {
    const above = rows.slice(0, rows.indexOf(header));
    const followsBlankLine = above.at(-1)?.end !== header.start && rows[above.length + 1]?.start === header.end;
    const isTitle = (row: CsvRecord): boolean =>
      countFilled(row) < countFilled(header) || row.cells[0].startsWith("#") ||
      (countFilled(row) === 1 && row.cells.join("").trim().includes(" "));
    if (followsBlankLine || above.every(isTitle)) return { file, header, columnsRead: countRead(header) };
  }
  return rows[0] && { file, header: rows[0], columnsRead: 0 };
}

/** Chooses the delimiter that gives the most columns which the rondo reads, and then the most columns. */
function findLayout(source: Source, matcher: ColumnMatcher, defaultDelimiter: string): Layout | undefined {
  const bytes = Buffer.from(source.text);
  const declared = /^"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)/i.exec(source.text);
  const start = Buffer.byteLength(declared?.[0] ?? "");
  const delimiters = declared ? [declared[1]] : [...new Set([defaultDelimiter, ...DELIMITERS])];
  const [layout] = delimiters.flatMap((delimiter) => findHeader({ source, bytes, delimiter }, start, matcher) ?? [])
    .sort((a, b) => b.columnsRead - a.columnsRead || b.header.cells.length - a.header.cells.length);
  // If no delimiter splits the first row, the likely cause is a misplaced quote in it, which this throws.
  if (layout?.columnsRead === 0 && layout.header.cells.length === 1) {
    readRecords({ source, bytes, delimiter: defaultDelimiter }, start).next();
  }
  return layout;
}

export function readCsvTable(source: Source, matcher: ColumnMatcher, defaultDelimiter: string): Table {
  const layout = findLayout(source, matcher, defaultDelimiter);
  if (!layout) return { length: 0, headers: [], cellsAt: () => [] };
  const { file, header } = layout;
  const { names, span } = matcher.header(header.cells, spanOf(file, header));
  // The header may end in delimiters that the rows do not have.
  const namedWidth = names.findLastIndex((name) => name !== "") + 1;
  let width: number | undefined;
  let isSpaced = hasSpaceAfterDelimiters(header);
  // One JSON string for each row takes much less memory than an array of strings.
  const rows: string[] = [];
  const rowsWithoutSpaces: string[] = [];
  for (const row of readRecords(file, header.end)) {
    const { cells, written } = row;
    // In a file of one column, `""` is how an empty cell differs from a blank line.
    if (countFilled(row) === 0 && !(names.length === 1 && written[0].startsWith('"'))) continue;
    width ??= cells.length === namedWidth ? namedWidth : names.length;
    if (layout.columnsRead > 0 && cells.length !== width) {
      const message = `this row has ${plural(cells.length, "cell")}, and the header on line ${
        lineOf(span)
      } has ${width}`;
      const quoteHint = `put quotes around a cell that contains ${JSON.stringify(file.delimiter)}`;
      const hint = cells.length > width ? quoteHint : "an empty cell needs its delimiter too";
      throw usageError(message, { span: spanOf(file, row), hint });
    }
    if (namedWidth > 1 && cells.every((cell, column) => cell.replace("\ufeff", "") === header.cells[column])) {
      const message = `this row repeats the header on line ${lineOf(span)}`;
      throw usageError(message, { span: spanOf(file, row), hint: "remove it" });
    }
    rows.push(JSON.stringify(cells));
    isSpaced &&= names.length > 1 && hasSpaceAfterDelimiters(row);
    if (!isSpaced) continue;
    const trimmed = cells.map((cell, column) => column > 0 && cell === written[column] ? cell.slice(1) : cell);
    rowsWithoutSpaces.push(JSON.stringify(trimmed));
  }
  return {
    length: rows.length,
    headers: [{ names: names.filter((name) => name !== ""), span }],
    cellsAt(index) {
      const cells: string[] = JSON.parse(isSpaced ? rowsWithoutSpaces[index] : rows[index]);
      return names.flatMap((name, column) => name === "" ? [] : [[name, cells[column]]]);
    },
  };
}
