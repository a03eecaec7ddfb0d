/** A JSON array of objects, or JSON Lines. */
import { usageError } from "../../base/errors.ts";
import { type JsonObject, textOf, tryParseJson } from "../../base/json.ts";
import type { Source, Span } from "../../base/source.ts";
import { closest } from "../../base/suggest.ts";
import type { DataRows } from "./rows.ts";
import { type ColumnMatcher, misspeltColumn, nearColumn } from "./columns.ts";

const SHAPE = 'a data file holds [{"name": …}, …], or one such object on each line';

/** Where the object at `start` ends, how deep it nests, and its keys as they are spelt, repeated ones included. */
function scanObject(text: string, start: number): { end: number; keys: string[]; deepest: number } {
  const keys: string[] = [];
  let [at, depth, deepest, string] = [start, 0, 0, ""];
  do {
    const char = text[at];
    if (char === '"') {
      const open = at++;
      while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
      string = text.slice(open, at + 1);
    } else if (char === "{" || char === "[") deepest = Math.max(deepest, ++depth);
    else if (char === "}" || char === "]") depth--;
    else if (char === ":" && depth === 1) keys.push(string);
  } while (++at < text.length && depth > 0);
  return { end: at, keys, deepest };
}

/** The rows that have the same keys: those keys, the variable for each, and the first such row. */
interface Layout {
  keys: string[];
  names: string[];
  span: Span;
}

/**
 * Refuses an unread key that stands only where a key of nearly that name, which other rows have, is lacking. Another
 * letter may make another word, as `user_ip` beside `user_id`, so that gives a warning.
 */
function checkStandIns(layouts: readonly Layout[], columns: readonly string[], match: ColumnMatcher): string[] {
  const read = columns.filter(match.isWanted);
  const unread = layouts.flatMap((layout) =>
    layout.names.flatMap((name) => match.isWanted(name) ? [] : { name, ...layout })
  );
  return [...Map.groupBy(unread, ({ name }) => name)].flatMap(([column, having]) => {
    const meant = closest(column, read.filter((name) => having.every(({ names }) => !names.includes(name))));
    if (meant === undefined) return [];
    if (meant.length === column.length) return nearColumn(column, meant);
    throw misspeltColumn(column, meant, having[0].span);
  });
}

/** The rows of JSON text. A row may lack a column, and its variable then keeps the value under `keys`. */
export function jsonRows(source: Source, match: ColumnMatcher): DataRows {
  const { text } = source;
  const spanAt = (start: number, end = start + 1): Span => ({ source, start, end });
  const layouts = new Map<string, Layout>();

  function readRow(start: number): { end: number; cells: Map<string, string> } {
    if (text[start] === "]") throw usageError("JSON allows no comma before this ]", { span: spanAt(start) });
    if (text[start] !== "{") {
      throw usageError(start < text.length ? "a row must be a JSON object" : "the file ends too early", {
        span: spanAt(Math.min(start, text.trimEnd().length - 1)),
        hint: SHAPE,
      });
    }
    const { end, keys, deepest } = scanObject(text, start);
    if (deepest > 1000) {
      throw usageError("this row nests deeper than the limit of 1000 levels", { span: spanAt(start) });
    }
    const row = tryParseJson(text.slice(start, end)) as JsonObject | undefined;
    if (!row) {
      throw usageError("this row is not valid JSON", {
        span: spanAt(start, end),
        hint: "JSON has double quotes, no comments, and no comma before a closing bracket",
      });
    }
    const id = keys.join();
    if (!layouts.has(id)) {
      const [decoded, span] = [JSON.parse(`[${id}]`), spanAt(start, end)];
      layouts.set(id, { keys: decoded, names: match.names(decoded, span), span });
    }
    const layout = layouts.get(id)!;
    return { end, cells: new Map(layout.names.map((name, index) => [name, textOf(row[layout.keys[index]]!)])) };
  }

  let at = 0;
  const peek = (): string | undefined => {
    while (at < text.length && " \t\r\n\ufeff".includes(text[at])) at++;
    return text[at];
  };
  const accept = (char: string): boolean => peek() === char && ++at > 0;
  const starts: number[] = [];
  const takeRow = (): void => {
    peek();
    starts.push(at);
    at = readRow(at).end;
  };
  if (!accept("[")) { while (peek() !== undefined) takeRow(); }
  else if (!accept("]")) {
    do takeRow(); while (accept(","));
    if (!accept("]")) {
      throw usageError("a , or ] is missing here", {
        span: spanAt(Math.min(at, text.trimEnd().length - 1)),
        hint: SHAPE,
      });
    }
  }
  if (peek() !== undefined) throw usageError("there is more after the array's end", { span: spanAt(at), hint: SHAPE });
  const columns = [...new Set([...layouts.values()].flatMap(({ names }) => names))];
  const warnings = checkStandIns([...layouts.values()], columns, match);
  return { length: starts.length, columns, warnings, at: (index) => readRow(starts[index]).cells };
}
