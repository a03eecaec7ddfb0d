/**
 * Recognizes an error that a server sent as an ordinary result, without `isError`. Most are the body of an API's
 * response, or the text of an exception. This is a guess, so it may cause a warning or a comment, and never a failure.
 */
import { isObject, type Json, type JsonObject, textOf, tryParseJson } from "../../base/json.ts";

/** A longer text is not parsed: only its start is read. */
const MAX_PARSED_LENGTH = 32_000;
const OPENING_LENGTH = 160;
const MAX_DEPTH = 4;

const anyOf = (patterns: RegExp[], flags = ""): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);

/** How the text of an error begins, after up to two other words. */
const OPENINGS = anyOf([
  /error|failed|failure|fatal|exception|traceback|panic(?=:)/,
  /unauthori[sz]ed|unauthenticated|forbidden|not (?:authenticated|authori[sz]ed|logged in|found|configured|connected)/,
  /(?:access|permission) denied|(?:authentication|authorization|login) (?:is )?required|bad (?:credentials|request)/,
  /(?:invalid|missing|expired|incorrect) (?:\w+ ){0,2}(?:key|token|credentials?|auth\w*|arguments?|param\w*|input)/,
  /(?:unable to|could not|couldn't|cannot|can't) (?:connect|reach|fetch|get|find|read|open|load|access|retrieve)/,
  /no (?:api key|token|credentials)|rate limit (?:exceeded|reached)|quota exceeded|too many requests/,
  /connection (?:refused|reset|closed)|timed out|service unavailable|bad gateway|gateway time-?out|something went wrong/,
]);
const ERROR_OPENING = new RegExp(
  String.raw`^\W*(?!(?:no|0|without) (?:error|fail|exception))(?:\S+ ){0,2}(?:${OPENINGS.source})(?!\w|\.\w)`,
  "i",
);

/** What marks an error in its first line, in this very case of letters. */
const ERROR_MARK = anyOf([
  /^\W*(?:[\w.]+(?:Error|Exception)(?::|$)|❌)/,
  /^(?:HTTP(?:\/[\d.]+)?|[Ss]tatus(?: code)?:?) [45]\d\d\b/,
  /\b(?:status code|returned status|HTTP status):? [45]\d\d\b/,
  /\b(?:ECONNREFUSED|ECONNRESET|ENOTFOUND|ETIMEDOUT|EACCES|ENOENT|EAI_AGAIN)\b|\[Errno -?\d+\]/,
  /\b[A-Z]+_[A-Z_]+ (?:(?:environment|env) var\w* )?(?:is )?(?:not set|required|missing|must be set)/,
]);

/** An error page, an XML error, and a Python dict that was printed in place of JSON. */
const ERROR_MARKUP = /<title>\s*[45]\d\d\b|<Error(?:Response)?>|^\{'error': ['"{]|^\{'(?:success|ok)': False/;

// Keys are compared in lower case, without underscores and hyphens.
const ERROR_KEY = /^(?:err|error|iserror|exception|fault|err(?:or)?(?:code|msg|message|messages|description))$/;
const SUCCESS_KEY = /^(?:ok|success|successful|succeeded)$/;
const STATUS_KEY = /^(?:(?:http)?status(?:code)?|(?:http)?code|object|type|kind|result)$/;
const MESSAGE_KEY = /^(?:message|msg|detail|details|reason|title|errors)$/;
const WRAPPER_KEY = /^(?:result|content|text|output|response|body|data)$/;
const TRACE_KEY = /^(?:(?:request|trace|correlation)id|timestamp|path|url|instance|documentationurl|hint|stack|meta)$/;

function textIsError(text: string, depth: number): boolean {
  const start = text.trimStart();
  if (start.length <= MAX_PARSED_LENGTH) {
    // JSON often comes in a code fence, or after a few words.
    const from = start.slice(0, OPENING_LENGTH).search(/[[{]/);
    const json = from < 0 ? undefined : tryParseJson(start.slice(from).replace(/```\s{0,9}$/, ""));
    if (json !== undefined && valueIsError(json, depth)) return true;
    if (json !== undefined && from === 0) return false;
  } else if (/^[[{]/.test(start)) return false;
  const [opening] = start.slice(0, OPENING_LENGTH).split("\n");
  return ERROR_OPENING.test(opening) || ERROR_MARK.test(opening) || ERROR_MARKUP.test(start.slice(0, 1000));
}

/** Successful replies often have the key of an error too, with one of these values. */
function isBlank(value: Json | undefined): boolean {
  if (typeof value === "string") return /^(?:|0|ok|none|null|success)$/i.test(value);
  return !value || ((Array.isArray(value) || isObject(value)) && Object.values(value).length === 0);
}

/** Such as 401, `"fail"`, `"NOT_FOUND"` or `"invalid_api_key"`. */
function isErrorStatus(value: Json): boolean {
  if (typeof value === "number") return (value >= 400 && value < 600) || (value <= -32000 && value >= -32768);
  if (typeof value !== "string") return false;
  return /^(?:[45]\d\d|fail)$|(?:error|exception)$/i.test(value) || ERROR_OPENING.test(value.replaceAll("_", " "));
}

function objectIsError(object: JsonObject, depth: number): boolean {
  const fields = Object.entries(object).map(([key, value]) => ({ key: key.toLowerCase().replace(/[_-]/g, ""), value }));
  const has = (keys: RegExp, test: (value: Json) => boolean): boolean =>
    fields.some(({ key, value }) => keys.test(key) && test(value ?? null));
  if (has(ERROR_KEY, (value) => !isBlank(value)) || has(SUCCESS_KEY, (value) => value === false)) return true;
  if (has(STATUS_KEY, (value) => typeof value === "string" && value.toLowerCase() === "error")) return true;
  const hasHttpError = has(STATUS_KEY, (value) => /^[45]\d\d$/.test(textOf(value)));
  if (hasHttpError && has(MESSAGE_KEY, (value) => !isBlank(value))) return true;

  // Beside data, the other signs describe that data: a build that failed, an issue's title, a linter's findings.
  const envelopeKeys = [STATUS_KEY, MESSAGE_KEY, WRAPPER_KEY, TRACE_KEY];
  if (fields.some(({ key, value }) => !isBlank(value) && !envelopeKeys.some((keys) => keys.test(key)))) return false;
  if (has(STATUS_KEY, isErrorStatus) || has(WRAPPER_KEY, (value) => valueIsError(value, depth + 1))) return true;
  if (has(WRAPPER_KEY, (value) => !isBlank(value))) return false;
  const hasErrorList = has(/^errors$/, (value) => !isBlank(value));
  return hasErrorList || has(MESSAGE_KEY, (value) => typeof value === "string" && textIsError(value, depth + 1));
}

function valueIsError(value: Json, depth: number): boolean {
  if (depth > MAX_DEPTH) return false;
  if (typeof value === "string") return textIsError(value, depth + 1);
  if (Array.isArray(value)) return value.length === 1 && valueIsError(value[0], depth + 1);
  return isObject(value) && objectIsError(value, depth);
}

/** Whether a call's output, as text, reads as an error. */
export function looksLikeError(output: string): boolean {
  return textIsError(output, 0);
}
