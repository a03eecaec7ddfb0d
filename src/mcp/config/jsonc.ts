/**
 * JSON with comments and trailing commas, as editors write it. `jsonc-parser` reads that too, but rounds a long id
 * under `env`.
 */
import { attempt, usageError } from "../../base/errors.ts";
import { type Json, parseJson, tryParseJson } from "../../base/json.ts";
import { locate, type Source } from "../../base/source.ts";
import { isTooDeep, MAX_MESSAGE_DEPTH } from "../protocol/messages.ts";

const STRING = /"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"/.source;
const STRING_OR_COMMENT = new RegExp(String.raw`(${STRING})|//.*|/\*[^]*?(?:\*/|$)`, "g");
const STRING_OR_TRAILING_COMMA = new RegExp(String.raw`(${STRING})|,(?=\s*[\]}])`, "g");
const TOKEN = new RegExp(String.raw`${STRING}|[\w.+-]+|[^ \t\r\n]`, "g");

/** What may come next in a JSON text, in the words of an error. */
type Expected = "a value" | "a name in double quotes" | "a colon" | "a comma or a closing bracket";

interface SyntaxProblem {
  offset: number;
  reason: string;
  hint?: string;
}

/** Spaces take the place of what is dropped, so that an offset in the result is one in the file. */
function asPlainJson(text: string): string {
  const blank = (match: string, string?: string): string => string ?? " ".repeat(match.length);
  return text.replace(STRING_OR_COMMENT, blank).replace(STRING_OR_TRAILING_COMMA, blank);
}

function stringProblem(token: string): Omit<SyntaxProblem, "offset"> | undefined {
  if (token === '"') return { reason: "a string is not closed on its line" };
  if (!token.startsWith('"') || tryParseJson(token) !== undefined) return undefined;
  const reason = "a string has an unknown escape or a control character";
  return { reason, hint: String.raw`write a backslash as \\, and a tab as \t` };
}

/** The first mistake in a text that `JSON.parse` refused. Its own errors have no position in Bun, and quote the text. */
function findProblem(text: string): SyntaxProblem {
  const closers: string[] = [];
  let expected = "a value" as Expected;
  let isFirstMember = false;
  for (const { 0: token, index: offset } of text.matchAll(TOKEN)) {
    const isAfterValue = expected === "a comma or a closing bracket";
    if (isAfterValue && closers.length === 0) return { offset, reason: "text follows the end of the JSON" };
    const problem = stringProblem(token);
    if (problem) return { offset, ...problem };
    const opens = expected === "a value" && (token === "{" || token === "[");
    if (opens) closers.push(token === "{" ? "}" : "]");
    if (opens || (isAfterValue && token === ",")) {
      expected = closers.at(-1) === "}" ? "a name in double quotes" : "a value";
    } else if ((isAfterValue || isFirstMember) && token === closers.at(-1)) {
      closers.pop();
      expected = "a comma or a closing bracket";
    } else if (expected === "a name in double quotes" && token.startsWith('"')) expected = "a colon";
    else if (expected === "a colon" && token === ":") expected = "a value";
    else if (expected === "a value" && tryParseJson(token) !== undefined) expected = "a comma or a closing bracket";
    else return { offset, reason: `expected ${expected}` };
    isFirstMember = opens;
  }
  return { offset: text.trimEnd().length, reason: "the file ends before its brackets are closed" };
}

function parseAtAnyDepth(source: Source): Json {
  const strict = tryParseJson(source.text);
  if (strict !== undefined) return strict;
  const plain = asPlainJson(source.text);
  const value = plain.trim() === "" ? {} : attempt(() => parseJson(plain));
  if (value !== undefined) return value;
  const { offset, reason, hint } = findProblem(plain);
  const { line, column } = locate({ source, start: offset, end: offset });
  throw usageError(`${source.path}:${line}:${column}: this is not valid JSON: ${reason}`, { hint });
}

/** An empty file is an empty object. An error gives its line, but does not show it: it may well hold a token. */
export function parseJsonc(source: Source): Json {
  const value = parseAtAnyDepth(source);
  if (!isTooDeep(source.text, value)) return value;
  throw usageError(`${source.path} nests deeper than the limit of ${MAX_MESSAGE_DEPTH} levels`);
}

/** Each key of a valid text, with the keys that lead to it. The place of an item in a list counts as a key. */
export function* jsonKeys(text: string): Generator<{ keys: string[]; offset: number }> {
  const open: { isList: boolean; key: string }[] = [];
  let previous = "";
  for (const { 0: token, index: offset } of asPlainJson(text).matchAll(TOKEN)) {
    const inner = open.at(-1);
    const startsMember = previous === "{" || previous === "[" || previous === ",";
    previous = token;
    if (token === "}" || token === "]") open.pop();
    else if (inner && startsMember) {
      inner.key = inner.isList ? String(Number(inner.key) + 1) : JSON.parse(token);
      yield { keys: open.map(({ key }) => key), offset };
    }
    if (token === "{" || token === "[") open.push({ isList: token === "[", key: "-1" });
  }
}
