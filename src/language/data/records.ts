/**
 * Splits delimited text into records. csv-parse reads the cells. No set of its options gives our rules for quotes, and
 * its offsets are slow, so a pattern finds where each record ends, and the text is made standard CSV first.
 */
import { parse } from "csv-parse/sync";
import { type OcarinaError, usageError } from "../../base/errors.ts";
import type { Source, Span } from "../../base/source.ts";

const RECORDS_AT_ONCE = 500;
const QUOTED = /"[^"]*(?:""[^"]*)*"(?!")/.source;
/** `relax_quotes` allows a quote inside an unquoted cell, as in `5" disk`. */
const OPTIONS = { record_delimiter: ["\n", "\r\n", "\r"], relax_column_count: true, relax_quotes: true };

/** Its span includes its line break. */
export type CsvRecord = Span & { cells: string[] };

/** Spaces around a quoted cell are dropped. In TSV, which is often written unquoted, a misplaced quote is only text. */
export class CsvReader {
  readonly #validCell: string;
  /** Finds the cells that start with a quote. It captures the spaces before, and the quoted text if it is valid. */
  readonly #cellsWithQuote: RegExp;

  constructor(readonly source: Source, readonly delimiter: string) {
    const char = `[^${RegExp.escape(delimiter)}\r\n]`;
    const spaces = delimiter === " " ? "" : " *";
    const unquoted = delimiter === "\t" ? `${char}*` : `(?!${spaces}")${char}*`;
    this.#validCell = `(?:${spaces}${QUOTED}${spaces}(?!${char})|${unquoted})`;
    this.#cellsWithQuote = new RegExp(`(?<!${char})(${spaces})(?:(${QUOTED})${spaces}(?!${char})|"${char}*)`, "g");
  }

  /** Gives the records from `start` on, and throws when it reaches one with a misplaced quote. */
  *records(start: number): Generator<CsvRecord> {
    const { source } = this;
    const delimiter = RegExp.escape(this.delimiter);
    const record = new RegExp(`${this.#validCell}(?:${delimiter}${this.#validCell})*(?:\r\n?|\n|$)`, "y");
    while (start < source.text.length) {
      const ends: number[] = [];
      record.lastIndex = start;
      while (ends.length < RECORDS_AT_ONCE && record.lastIndex < source.text.length && record.test(source.text)) {
        ends.push(record.lastIndex);
      }
      if (ends.length === 0) throw quoteError(source, start, `(?:${this.#validCell}${delimiter})*`);
      for (const [index, cells] of this.#split(source.text.slice(start, ends.at(-1)), ends.length).entries()) {
        yield { source, start, end: ends[index], cells };
        start = ends[index];
      }
    }
  }

  #split(text: string, count: number): string[][] {
    // Text without a quote needs no parser, and is read several times faster without one.
    if (!text.includes('"')) return text.split(/\r\n?|\n/, count).map((line) => line.split(this.delimiter));
    return parse(text.replace(this.#cellsWithQuote, toStandardCell), { ...OPTIONS, delimiter: this.delimiter });
  }

  /** A record's cells as they are in the file. Quoted text becomes NUL, which no file contains. */
  outline({ start, end }: CsvRecord): string[] {
    const hideQuoted = (cell: string, spaces: string, quoted?: string): string => quoted ? `${spaces}\0` : cell;
    const line = this.source.text.slice(start, end).replace(this.#cellsWithQuote, hideQuoted);
    return line.replace(/[\r\n]/g, "").split(this.delimiter);
  }
}

function toStandardCell(cell: string, _spaces: string, quoted?: string): string {
  return quoted?.replaceAll("\r\n", "\n") ?? `"${cell.replaceAll('"', '""')}"`;
}

function quoteError(source: Source, recordStart: number, validCells: string): OcarinaError {
  const start = source.text.indexOf('"', recordStart + source.text.slice(recordStart).match(validCells)![0].length);
  const isClosed = new RegExp(`^${QUOTED}`).test(source.text.slice(start));
  const message = isClosed ? "a quoted cell goes on after its closing quote" : "a quote is not closed";
  const hint = 'put quotes around the whole cell, and write "" for a quote inside it';
  return usageError(message, { span: { source, start, end: start + 1 }, hint });
}
