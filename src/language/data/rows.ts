/** The rows of a `--data` file: CSV, TSV, a JSON array of objects, or JSON Lines. */
import { extname } from "node:path";
import { usageError } from "../../base/errors.ts";
import { MIB, readBytes } from "../../base/files.ts";
import { columnMatcher, unreadColumns } from "./columns.ts";
import { csvRows } from "./csv.ts";
import { decodeData } from "./decode.ts";
import { jsonRows } from "./json.ts";

/** Rows that were all checked. They stay in the file's text until they are asked for. */
export interface DataRows {
  readonly length: number;
  /** A row's cells, under the rondo's spelling of each name that it reads. */
  at(index: number): ReadonlyMap<string, string>;
  readonly columns: string[];
  /** What seems to be a slip in the file. */
  warnings?: readonly string[];
}

/** Reads a data file for a rondo that reads the variables `wanted`. Whatever is ambiguous is a mistake. */
export function readRows(path: string, wanted: ReadonlySet<string>): Promise<DataRows> {
  return new Promise((resolve) => {
    const source = decodeData(path, readBytes(path, 256 * MIB));
    const extension = extname(path).toLowerCase();
    const looksLikeJson = /^\s*(?:\[\s*(?:[{[\]"]|$)|\{\s*["}])/.test(source.text);
    const isJson = /^\.(?:json|jsonl|ndjson)$/.test(extension) || looksLikeJson;
    const match = columnMatcher(wanted);
    const rows = isJson ? jsonRows(source, match) : csvRows(source, match, extension === ".tsv" ? "\t" : ",");
    if (rows.length === 0) throw usageError(`${path} has no rows`);
    if (!rows.columns.some((name) => wanted.has(name))) throw unreadColumns(path, rows.columns, wanted);
    resolve(rows);
  });
}
