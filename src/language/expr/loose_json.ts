/** Reads output that is JSON, or a Python literal as `str(rows)` prints it. */
import { type Json, JSON_NUMBER, numberFrom, tryParseJson } from "../../base/json.ts";

const MAX_DEPTH = 1000;
const NOT_PYTHON = new SyntaxError("not a Python literal");
const WORD = /True|False|None|set\(\)|-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/y;
const WORDS: Record<string, Json> = { True: true, False: false, None: null };
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|([0-7]{1,3})|([^]))/g;
const ESCAPED = new Map(Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\n": "" }));
const CLOSERS: Record<string, string> = { "[": "]", "(": ")", "{": "}" };

type Cursor = { readonly text: string; at: number };

/** Skips white space and gives the next character. */
function peek(cursor: Cursor): string {
  while (cursor.at < cursor.text.length && " \t\r\n".includes(cursor.text[cursor.at])) cursor.at++;
  return cursor.text[cursor.at];
}

function accept(cursor: Cursor, char: string): boolean {
  if (peek(cursor) !== char) return false;
  cursor.at++;
  return true;
}

function unescape(whole: string, hex2?: string, hex4?: string, hex8?: string, octal?: string, char = ""): string {
  if (!char) return String.fromCodePoint(octal ? parseInt(octal, 8) : parseInt((hex2 ?? hex4 ?? hex8)!, 16));
  if ("xuUN".includes(char)) throw NOT_PYTHON;
  return ESCAPED.get(char) ?? ("\\'\"".includes(char) ? char : whole);
}

function readString(cursor: Cursor): string {
  const { text, at } = cursor;
  let end = at + 1;
  while (text[end] !== text[at]) {
    if (end >= text.length || text[end] === "\n") throw NOT_PYTHON;
    end += text[end] === "\\" ? 2 : 1;
  }
  cursor.at = end + 1;
  const body = text.slice(at + 1, end);
  return body.includes("\\") ? body.replace(ESCAPE, unescape) : body;
}

function readWord(cursor: Cursor): Json {
  WORD.lastIndex = cursor.at;
  const word = WORD.exec(cursor.text)?.[0] ?? "";
  cursor.at += word.length;
  if (word in WORDS) return WORDS[word];
  if (word === "set()") return [];
  // Python allows `.5` and `5.`, and JSON does not.
  const literal = word.replace(/^(-?)\./, "$10.").replace(/\.(?!\d)/, ".0");
  if (!JSON_NUMBER.test(literal)) throw NOT_PYTHON;
  return numberFrom(literal);
}

/** A list, tuple or set as an array, and a dict as an object with the keys that `json.dumps` would write. */
function readCollection(cursor: Cursor, depth: number): Json {
  const open = cursor.text[cursor.at++];
  const items: Json[] = [];
  const entries: [string, Json][] = [];
  let hasComma = true;
  while (!accept(cursor, CLOSERS[open])) {
    if (!hasComma) throw NOT_PYTHON;
    const item = readValue(cursor, depth + 1);
    if (open === "{" && accept(cursor, ":")) {
      entries.push([typeof item === "string" ? item : JSON.stringify(item), readValue(cursor, depth + 1)]);
    } else items.push(item);
    hasComma = accept(cursor, ",");
  }
  if (entries.length > 0 && items.length > 0) throw NOT_PYTHON;
  if (open === "{" && items.length === 0) return Object.fromEntries(entries);
  // Without a comma, `(1)` is a value in parentheses and not a tuple.
  return open === "(" && items.length === 1 && !hasComma ? items[0] : items;
}

function readValue(cursor: Cursor, depth: number): Json {
  if (depth > MAX_DEPTH) throw NOT_PYTHON;
  const char = peek(cursor);
  if (char in CLOSERS) return readCollection(cursor, depth);
  if ((char === "b" || char === "u") && /['"]/.test(cursor.text[cursor.at + 1] ?? "")) cursor.at++;
  return cursor.text[cursor.at] === "'" || cursor.text[cursor.at] === '"' ? readString(cursor) : readWord(cursor);
}

/** Parses a whole text as JSON or else as a Python literal. Gives `undefined` where it is neither. */
export function parseLoose(text: string): Json | undefined {
  const json = tryParseJson(text);
  if (json !== undefined) return json;
  const cursor = { text, at: 0 };
  try {
    const value = readValue(cursor, 0);
    return peek(cursor) === undefined ? value : undefined;
  } catch {
    return undefined;
  }
}
