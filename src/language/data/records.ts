/** Splits delimited text into records, each with its place, whatever mix of line ends it has. */
import { usageError } from "../../base/errors.ts";
import type { Source } from "../../base/source.ts";

/** One record. It is a span of its source, and the next one starts at `next`. */
export interface CsvRecord {
  source: Source;
  start: number;
  end: number;
  next: number;
  cells: string[];
  /** Whether a space follows each delimiter that anything follows. */
  isSpaced: boolean;
}

/** The offset of the quote that closes the one at `open`, or -1. */
function closingQuote(text: string, open: number): number {
  let close = text.indexOf('"', open + 1);
  while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
  return close;
}

/**
 * Reads the record at `start`. A quote counts only at the start of a cell; with tabs, only around a whole cell.
 * With `dropSpace`, one space after a delimiter belongs to it.
 */
export function readRecord(source: Source, start: number, delimiter: string, dropSpace = false): CsvRecord {
  const { text } = source;
  const endsCell = (at: number): boolean =>
    at >= text.length || text[at] === delimiter || text[at] === "\n" || text[at] === "\r";
  const afterSpaces = (at: number): number => {
    while (text[at] === " " && delimiter !== " ") at++;
    return at;
  };
  const cells: string[] = [];
  let isSpaced = true;
  for (let at = start;; at++) {
    if (at > start && text[at] !== " ") isSpaced &&= endsCell(at);
    else if (at > start && dropSpace) at++;
    const open = afterSpaces(at);
    const close = text[open] === '"' ? closingQuote(text, open) : undefined;
    if (close !== undefined && close >= 0 && endsCell(afterSpaces(close + 1))) {
      cells.push(text.slice(open + 1, close).replaceAll('""', '"').replaceAll("\r\n", "\n"));
      at = afterSpaces(close + 1);
    } else if (close !== undefined && delimiter !== "\t") {
      throw usageError(close < 0 ? "a quote is not closed" : "a quoted cell goes on after its closing quote", {
        span: { source, start: open, end: open + 1 },
        hint: 'put quotes around the whole cell, and write "" for a quote inside it',
      });
    } else {
      const from = at;
      while (!endsCell(at)) at++;
      cells.push(text.slice(from, at));
    }
    if (text[at] !== delimiter) {
      return { source, start, end: at, next: at + (text.startsWith("\r\n", at) ? 2 : 1), cells, isSpaced };
    }
  }
}

/** How many of a record's cells hold more than white space. */
export function filled({ cells }: CsvRecord): number {
  return cells.reduce((count, cell) => cell.trim() === "" ? count : count + 1, 0);
}
