/**
 * Reads `--env-file`, and the `envFile` of a config.
 *
 * `dotenv` and Node's `parseEnv` silently cut `A=pa#ss` to `pa`, keep the backslash of `\"`, and skip a line that they
 * cannot read. Any of these would send a wrong secret.
 */
import { usageError } from "./errors.ts";
import { readSource } from "./files.ts";
import { lineOf } from "./source.ts";

const QUOTED_VALUE = /[ \t]*(?:"((?:[^"\\]|\\[^])*)"|'([^']*)')/.source;
/** In a value without quotes, `#` starts a comment only after a space or tab. */
const BARE_VALUE = /(?![ \t]*["'])((?:[^\s#]|(?<![ \t])#|[ \t]+(?=[^\s#]))*)/.source;
const ASSIGNMENT = String.raw`(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=(?:${QUOTED_VALUE}|${BARE_VALUE})`;
const LINE = new RegExp(String.raw`[ \t]*(?![ \t])(?:${ASSIGNMENT})?[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n|$)`, "y");
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** Reads `NAME=value` lines, with comments, `export` and quotes. Nothing in a value is expanded. */
export function readEnvFile(path: string): Map<string, string> {
  const source = readSource(path);
  const entries = new Map<string, string>();
  for (let start = 0; start < source.text.length; start = LINE.lastIndex) {
    LINE.lastIndex = start;
    const found = LINE.exec(source.text);
    if (!found) {
      // The error has no span, because that would show the line, which probably contains a secret.
      const line = lineOf({ source, start });
      throw usageError(`${path}:${line}: this line is not NAME=value, or a quote is not closed`);
    }
    const [, name, double, single, bare] = found;
    const unescaped = double?.replace(/\r\n/g, "\n").replace(/\\([nrt"\\$])/g, (_match, char) => ESCAPES[char] ?? char);
    if (name) entries.set(name, unescaped ?? single?.replace(/\r\n/g, "\n") ?? bare.trim());
  }
  return entries;
}
