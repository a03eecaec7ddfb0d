/** Splits delimited text into records with csv-parse. All offsets here count UTF-8 bytes, as the library does. */
import { CsvError, type Options, parse } from "csv-parse/sync";
import { type OcarinaError, usageError } from "../../base/errors.ts";
import type { Source, Span } from "../../base/source.ts";

const RECORDS_AT_ONCE = 64;

export interface CsvFile {
  source: Source;
  bytes: Buffer;
  delimiter: string;
}

export interface CsvRecord {
  start: number;
  /** Where the next record starts. */
  end: number;
  cells: string[];
  /** The cells as they are in the file, with their quotes. */
  written: string[];
}

export function spanOf({ source, bytes }: CsvFile, { start, end }: { start: number; end: number }): Span {
  return { source, start: bytes.toString("utf8", 0, start).length, end: bytes.toString("utf8", 0, end).length };
}

function quoteError(file: CsvFile, cellStart: number, message: string): OcarinaError {
  const start = file.bytes.indexOf('"', cellStart);
  const hint = 'put quotes around the whole cell, and write "" for a quote inside it';
  return usageError(message, { span: spanOf(file, { start, end: start + 1 }), hint });
}

/** Reads records from `start` on. If a quote is misplaced, it gives the records before that one, and the error. */
function parseFrom(file: CsvFile, start: number, options: Options): { records: CsvRecord[]; error?: () => Error } {
  const { bytes, delimiter } = file;
  const records: CsvRecord[] = [];
  let written: string[] = [];
  let cellStart = start;
  try {
    parse(bytes.subarray(start), {
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      // These two allow `5" disk`, and spaces around a quoted cell. `cast` undoes the rest of what they allow.
      relax_quotes: true,
      trim: true,
      cast(value, { bytes: end, quoting }) {
        const text = bytes.toString("utf8", cellStart, start + end);
        if (quoting && text.trim() !== `"${value.replaceAll('"', '""')}"`) {
          throw new CsvError("CSV_INVALID_CLOSING_QUOTE", text);
        }
        written.push(text);
        cellStart = start + end + Buffer.byteLength(delimiter);
        return quoting ? value.replaceAll("\r\n", "\n") : text;
      },
      on_record(cells, { bytes: end }) {
        records.push({ start: records.at(-1)?.end ?? start, end: start + end, cells, written });
        written = [];
        cellStart = start + end;
        return null;
      },
      ...options,
    });
    return { records };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const isOpen = error.code === "CSV_QUOTE_NOT_CLOSED";
    const message = isOpen ? "a quote is not closed" : "a quoted cell goes on after its closing quote";
    return { records, error: () => quoteError(file, cellStart, message) };
  }
}

/** Many programs write TSV without quoting, so there a misplaced quote is only text. */
function parseTsvLine(file: CsvFile, start: number): CsvRecord {
  const [record] = parseFrom(file, start, { to: 1, quote: false }).records;
  const unquote = (cell: string) => /^ *"((?:[^"]|"")*)" *$/.exec(cell)?.[1].replaceAll('""', '"') ?? cell;
  return { ...record, cells: record.cells.map(unquote) };
}

export function* readRecords(file: CsvFile, start: number): Generator<CsvRecord> {
  for (let offset = start;;) {
    const { records, error } = parseFrom(file, offset, { to: RECORDS_AT_ONCE });
    if (error && file.delimiter === "\t") records.push(parseTsvLine(file, records.at(-1)?.end ?? offset));
    yield* records;
    if (error && file.delimiter !== "\t") throw error();
    if (records.length === 0) return;
    offset = records.at(-1)!.end;
  }
}
