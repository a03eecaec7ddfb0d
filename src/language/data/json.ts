/** Reads a JSON array of objects, or JSON Lines. The rows stay in the file's text until they are asked for. */
import { type OcarinaError, usageError } from "../../base/errors.ts";
import { type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import type { Source } from "../../base/source.ts";
import type { ColumnMatcher, Header, Table } from "./columns.ts";

const MAX_DEPTH = 1000;
const FORMAT_HINT = 'a data file contains [{"name": …}, …], or one such object on each line';

function errorAt(source: Source, offset: number, message: string, hint?: string): OcarinaError {
  const start = Math.min(offset, source.text.trimEnd().length - 1);
  return usageError(message, { span: { source, start, end: start + 1 }, hint });
}

/** Where the object at `start` ends, and its keys in their quotes. `JSON.parse` would hide a repeated key. */
function scanObject(source: Source, start: number): { end: number; quotedKeys: string[] } {
  const { text } = source;
  if (text[start] === "]") throw errorAt(source, start, "JSON allows no comma before this ]");
  if (start >= text.length) throw errorAt(source, start, "the file ends too early", FORMAT_HINT);
  if (text[start] !== "{") throw errorAt(source, start, "a row must be a JSON object", FORMAT_HINT);
  const quotedKeys: string[] = [];
  let lastString = "";
  let end = start + 1;
  for (let depth = 1; depth > 0 && end < text.length; end++) {
    const char = text[end];
    if (char === '"') {
      const open = end++;
      while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
      lastString = text.slice(open, end + 1);
    } else if (char === "{" || char === "[") depth++;
    else if (char === "}" || char === "]") depth--;
    else if (char === ":" && depth === 1) quotedKeys.push(lastString);
    if (depth > MAX_DEPTH) throw errorAt(source, start, `this row nests deeper than the limit of ${MAX_DEPTH} levels`);
  }
  return { end, quotedKeys };
}

/** A row may lack a column. Its variable then keeps the value under `keys`. */
export function readJsonTable(source: Source, matcher: ColumnMatcher): Table {
  const { text } = source;
  const headers = new Map<string, Header & { keys: string[] }>();

  function readRow(start: number): { end: number; cells: [string, Json][] } {
    const { end, quotedKeys } = scanObject(source, start);
    const span = { source, start, end };
    const row = tryParseJson(text.slice(start, end)) as JsonObject | undefined;
    const hint = "JSON has double quotes, no comments, and no comma before a closing bracket";
    if (!row) throw usageError("this row is not valid JSON", { span, hint });
    const keyList = quotedKeys.join();
    if (!headers.has(keyList)) {
      const keys = JSON.parse(`[${keyList}]`);
      headers.set(keyList, { ...matcher.header(keys, span), keys });
    }
    const { names, keys } = headers.get(keyList)!;
    return { end, cells: names.map((name, index) => [name, row[keys[index]]!]) };
  }

  function skipSpace(offset: number): number {
    while (offset < text.length && " \t\r\n\ufeff".includes(text[offset])) offset++;
    return offset;
  }

  const starts: number[] = [];
  let offset = skipSpace(0);
  const isArray = text[offset] === "[";
  if (isArray) offset = skipSpace(offset + 1);
  while (isArray ? text[offset] !== "]" : offset < text.length) {
    if (isArray && starts.length > 0) {
      if (text[offset] !== ",") throw errorAt(source, offset, "a , or ] is missing here", FORMAT_HINT);
      offset = skipSpace(offset + 1);
    }
    starts.push(offset);
    offset = skipSpace(readRow(offset).end);
  }
  const rest = skipSpace(offset + 1);
  if (rest < text.length) throw errorAt(source, rest, "there is more after the array's end", FORMAT_HINT);
  return { length: starts.length, headers: [...headers.values()], cellsAt: (index) => readRow(starts[index]).cells };
}
