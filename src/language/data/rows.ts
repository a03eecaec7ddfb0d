/** The rows of a `--data` file: CSV, TSV, a JSON array of objects, or JSON Lines. */
import { extname } from "node:path";
import { usageError } from "../../base/errors.ts";
import { decodeSource, MIB, readBytes } from "../../base/files.ts";
import { textOf } from "../../base/json.ts";
import type { Version } from "../expr/template.ts";
import { checkColumnTypos } from "../v1/column_typos.ts";
import { guessEncoding } from "../v1/data_encodings.ts";
import { Value } from "../value.ts";
import { ColumnMatcher, noColumnReadError } from "./columns.ts";
import { readJsonTable } from "./json.ts";

export interface DataRows {
  readonly length: number;
  /** A row's cells as text, under the names of the rondo's variables. */
  at(index: number): ReadonlyMap<string, string>;
  /** The same as a run's inputs. A cell of a JSON row keeps its type, and a string is plain text. */
  inputsAt(index: number): ReadonlyMap<string, Value | string>;
  readonly columns: string[];
  warnings?: readonly string[];
}

function rejectBinaryFormats(path: string, bytes: Uint8Array): void {
  const head = String.fromCharCode(...bytes.subarray(0, 4));
  const hint = "save it as CSV in UTF-8";
  const isWorkbook = head === "PK\x03\x04" || head === "\xd0\xcf\x11\xe0";
  if (isWorkbook) throw usageError(`${path} is a workbook or an archive, not text`, { hint });
  if (head === "\xff\xfe\0\0" || head === "\0\0\xfe\xff") throw usageError(`${path} is UTF-32 text`, { hint });
}

/** Reads and checks a whole data file, for a rondo that reads `variables`. Anything ambiguous is an error. */
export async function readRows(path: string, variables: ReadonlySet<string>, version: Version = 1): Promise<DataRows> {
  const bytes = readBytes(path, 256 * MIB);
  rejectBinaryFormats(path, bytes);
  const guessedEncoding = guessEncoding(bytes);
  if (guessedEncoding && version === 2) {
    throw usageError(`${path} is not UTF-8, and has no byte order mark to say what it is`, {
      hint: "save it as UTF-8",
    });
  }
  // Some programs write a second byte order mark, or the end-of-file mark of DOS.
  const { text } = decodeSource(path, bytes, guessedEncoding);
  const source = { path, text: text.slice(text[0] === "\ufeff" ? 1 : 0, text.endsWith("\x1a") ? -1 : undefined) };
  const extension = extname(path).toLowerCase();
  const looksLikeJson = /^\s*(?:\[\s*(?:[{[\]"]|$)|\{\s*["}])/.test(source.text);
  const matcher = new ColumnMatcher(variables);
  const isJson = looksLikeJson || [".json", ".jsonl", ".ndjson"].includes(extension);
  const table = isJson
    ? readJsonTable(source, matcher)
    : (await import("./csv.ts")).readCsvTable(source, matcher, extension === ".tsv" ? "\t" : ",");
  const warnings = checkColumnTypos(table.headers, matcher);
  const guessWarning = `this file is not UTF-8, so it is read as ${guessedEncoding}, which may be wrong`;
  if (guessedEncoding) warnings.unshift(`${guessWarning}; save it as UTF-8`);
  const columns = [...new Set(table.headers.flatMap(({ names }) => names))];
  if (table.length === 0) throw usageError(`${path} has no rows`);
  if (!columns.some((name) => variables.has(name))) throw noColumnReadError(path, columns, variables);
  // A row is read twice running: for the names of its steps, and for its variables.
  let latest: { index: number; row: Map<string, string> } | undefined;
  function at(index: number): ReadonlyMap<string, string> {
    if (latest?.index === index) return latest.row;
    const row = new Map<string, string>();
    for (const [name, value] of table.cellsAt(index)) row.set(name, textOf(value));
    latest = { index, row };
    return row;
  }
  function valuesAt(index: number): Map<string, Value> {
    const row = new Map<string, Value>();
    for (const [name, value] of table.cellsAt(index)) row.set(name, Value.fromJson(value, "given"));
    return row;
  }
  return { length: table.length, columns, warnings, at, inputsAt: isJson ? valuesAt : at };
}
