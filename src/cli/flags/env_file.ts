/** `--env-file`. A line that cannot be read is an error, where dotenv libraries pass over it. */
import { usageError } from "../../base/errors.ts";
import { readSource } from "../../base/files.ts";
import { lineOf } from "../../base/source.ts";

const ENTRY =
  /[ \t]*(?![ \t])(?:(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=(?:[ \t]*(?:"((?:[^"\\]|\\[^])*)"|'([^']*)')|(?![ \t]*["'])((?:[^\s#]|(?<![ \t])#|[ \t]+(?=[^\s#]))*)))?[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n|$)/y;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** Reads `NAME=value` lines, with comments, `export` and quotes. Nothing in a value is expanded. */
export function readEnvFile(path: string): Map<string, string> {
  const source = readSource(path);
  const entries = new Map<string, string>();
  for (let start = 0; start < source.text.length; start = ENTRY.lastIndex) {
    ENTRY.lastIndex = start;
    const found = ENTRY.exec(source.text);
    // The line is not shown: it is likely a secret.
    if (!found) {
      throw usageError(
        `${path}:${lineOf({ source, start, end: start })}: this line is not NAME=value, or a quote is not closed`,
      );
    }
    const [, name, double, single, bare] = found;
    const unescaped = double?.replace(/\r\n/g, "\n").replace(/\\([nrt"\\$])/g, (_match, char) => ESCAPES[char] ?? char);
    if (name) entries.set(name, unescaped ?? single?.replace(/\r\n/g, "\n") ?? bare.trim());
  }
  return entries;
}
