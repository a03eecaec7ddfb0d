/** A decoded file. `path` is written as the user would recognise it. */
export type Source = { readonly path: string; readonly text: string };

/** A range of a source, in UTF-16 offsets. */
export type Span = { readonly source: Source; readonly start: number; readonly end: number };

/** A span as a reader needs it: plain data, with the line and column counted from 1. */
export type Location = { file: string; line: number; column: number; length: number; sourceLine: string };

const lineStartCache = new WeakMap<Source, number[]>();

function lineStarts(source: Source): number[] {
  const known = lineStartCache.get(source);
  if (known) return known;
  const starts = [0];
  const lineBreak = /\r\n?|\n/g;
  while (lineBreak.test(source.text)) starts.push(lineBreak.lastIndex);
  lineStartCache.set(source, starts);
  return starts;
}

/** The line on which a span starts, counted from 1. */
export function lineOf({ source, start }: Pick<Span, "source" | "start">): number {
  const starts = lineStarts(source);
  let low = 0;
  let high = starts.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (starts[middle] <= start) low = middle;
    else high = middle - 1;
  }
  return low + 1;
}

export function locate(span: Span): Location {
  const starts = lineStarts(span.source);
  const line = lineOf(span);
  const sourceLine = span.source.text.slice(starts[line - 1], starts[line]).replace(/[\r\n]+$/, "");
  const offset = span.start - starts[line - 1];
  const length = Math.max(1, Math.min(span.end - span.start, sourceLine.length - offset));
  return { file: span.source.path, line, column: offset + 1, length, sourceLine };
}
