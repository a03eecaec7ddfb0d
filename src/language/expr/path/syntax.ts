/** Reads GJSON paths. A form that is not supported is an error, never a guess. */
import { type OcarinaError, usageError } from "../../../base/errors.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../../base/json.ts";
import { MODIFIERS } from "./modifiers.ts";

type Operator = "==" | "!=" | "<" | "<=" | ">" | ">=" | "%" | "!%";

/** The test inside `#(…)`. Without an operator, an item passes where `steps` match something. */
export interface Query {
  steps: Step[];
  operator?: Operator;
  operand: string;
  /** `~true`, `~false`, `~null` or `~*`, which stands in place of an operand. */
  typeTest?: string;
}

/** One path between `{}` or `[]`. */
type Member = { name: string; steps: Step[] };

/** One part of a path. `text` is its source. `each` applies `rest` to every item that it selects. */
export type Step = { text: string } & StepKind;

type StepKind =
  | { kind: "key"; key: string }
  | { kind: "wildcard" | "length" }
  | { kind: "modifier"; name: string; options: JsonObject }
  | { kind: "dig"; steps: Step[] }
  | { kind: "literal"; value: Json }
  | { kind: "first"; query: Query }
  | { kind: "each"; query?: Query; rest: Step[] }
  | { kind: "pick"; members: Member[]; isList: boolean };

// JSONPath's and jq's brackets, which must not be taken for a list of keys.
const FOREIGN_BRACKETS = /^\[(?:|\*|-\d+|\?.*|-?\d*:.*|'.*'|"[^"]*")\]$/;
const MAX_DEPTH = 100;
const MAX_PARTS = 1000;
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const FORMS =
  'a path may use a.b, a[0], #, #.name, #(age>40), #(kind=="x")#, *, |, {a,b}, [a,b] and GJSON\'s @ modifiers';

const syntaxError = (reason: string, hint = FORMS): OcarinaError => usageError(reason, { hint });

/** The offset of the quote that closes the one at `start`. */
function closingQuote(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at += text[at] === "\\" ? 2 : 1) {
    if (text[at] === '"') return at;
  }
  throw syntaxError('a " is not closed');
}

/**
 * The offset of the first of `stops` that is not escaped, nested or quoted; else the length.
 * Outside brackets a key may contain quotes, and `quotesInKeys` says that the text starts there.
 */
function findStop(text: string, stops: string, from = 0, { quotesInKeys = false } = {}): number {
  const open: string[] = [];
  for (let at = from; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (open.length === 0 && stops.includes(char)) return at;
    else if (char === '"' && (!quotesInKeys || open.length > 0)) at = closingQuote(text, at);
    else if (char === open.at(-1)) open.pop();
    else if (CLOSERS[char]) open.push(CLOSERS[char]);
    if (open.length > MAX_DEPTH) throw syntaxError(`it nests deeper than the limit of ${MAX_DEPTH} levels`);
  }
  if (open.length === 0) return text.length;
  throw syntaxError(`a ${open.at(-1)} is missing`, "write \\ before a bracket that is part of a key");
}

function unquote(literal: string): string {
  try {
    return JSON.parse(literal);
  } catch {
    throw syntaxError(`${literal} is not one quoted string`, "chain comparisons like this: #(a==1)#|#(b==2)");
  }
}

function parseQuery(body: string): Query {
  const at = findStop(body, "=!<>%");
  const left = body.slice(0, at).trim();
  if (at === body.length && left === "") throw syntaxError("a query is empty");
  const steps = left === "" ? [] : parseSteps(left);
  if (at === body.length) return { steps, operand: "" };
  const symbol = /^(?:[=!<>]=|!%|[=<>%])/.exec(body.slice(at))?.[0] ?? "";
  const right = body.slice(at + symbol.length).trim();
  if (/^'.*'$/.test(right)) throw syntaxError(`${right} is in single quotes`, `write "${right.slice(1, -1)}"`);
  const operator = (symbol === "=" ? "==" : symbol) as Operator;
  if (/^[=!]=$/.test(operator) && /^~(?:true|false|null|\*)$/.test(right)) {
    return { steps, operator, operand: "", typeTest: right };
  }
  if (symbol && right[0] === '"') return { steps, operator, operand: unquote(right) };
  if (!symbol || /^$|^[~=<>]|&&|\|\|/.test(right)) throw syntaxError(`the query ${body} is not supported`);
  return { steps, operator, operand: operator.endsWith("%") ? right : right.replace(/\\(\W)/g, "$1") };
}

/** The key that a member without a label gets: the last key of its path, as in GJSON. */
function defaultName(steps: Step[]): string {
  const last = steps.at(-1)!;
  if (last.kind === "each" && last.rest.length > 0) return defaultName(last.rest);
  if (last.kind === "key") return last.key;
  return /^[#{[!]/.test(last.text) ? "_" : last.text;
}

function parseMember(text: string): Member {
  // A colon after an `@` starts a modifier's options, and ends no label.
  const colon = findStop(text, ":@");
  const label = text[colon] === ":" ? text.slice(0, colon).trim() : undefined;
  const steps = parseSteps(label === undefined ? text : text.slice(colon + 1).trim());
  if (label === undefined) return { steps, name: defaultName(steps) };
  return { steps, name: label[0] === '"' ? unquote(label) : label };
}

function parseMembers(body: string): Member[] {
  if (body === "") throw syntaxError("{} is empty");
  const members = [];
  for (let from = 0; from <= body.length;) {
    const end = findStop(body, ",", from);
    members.push(parseMember(body.slice(from, end).trim()));
    from = end + 1;
  }
  return members;
}

function parseModifier(text: string, name: string, optionsText: string | undefined): Step {
  const { options: known = {} } = MODIFIERS[name];
  const options = tryParseJson(optionsText ?? "{}");
  if (isObject(options) && Object.entries(options).every(([key, value]) => known[key] === (typeof value as string))) {
    return { text, kind: "modifier", name, options };
  }
  const listed = Object.entries(known).map(([key, type]) => `"${key}": a ${type}`).join(", ");
  throw syntaxError(`${text} is not supported`, `${name} takes ${listed ? `{${listed}}` : "no options"}`);
}

/** `#(…)`, `#(…)#`, `{…}` or `[…]`. */
function parseBrackets(text: string): Step {
  const isQuery = text[0] === "#";
  const start = isQuery ? 2 : 1;
  const end = findStop(text, CLOSERS[text[start - 1]], start);
  const body = text.slice(start, end);
  const after = text.slice(end + 1);
  if (!isQuery && after === "") return { text, kind: "pick", members: parseMembers(body), isList: text[0] === "[" };
  if (isQuery && after === "") return { text, kind: "first", query: parseQuery(body) };
  if (isQuery && after === "#") return { text, kind: "each", query: parseQuery(body), rest: [] };
  throw syntaxError(`${text} is not supported`);
}

/** A key with any indexes after it, such as `rows[0][1]`. */
function parseKey(text: string): Step[] {
  const name = text.slice(0, findStop(text, "[", 0, { quotesInKeys: true }));
  const indexes = text.slice(name.length);
  if (text[0] === "!" || !/^(?:\[\d+\])*$/.test(indexes)) {
    const hint = /\[\*?\]/.test(indexes) ? "write .#. for every item, as in items.#.id" : FORMS;
    throw syntaxError(`${text} is not supported`, hint);
  }
  if (/^(?:[^\\]|\\[^])*\\$/.test(name)) throw syntaxError("it ends in a \\");
  const steps = (indexes.match(/\d+/g) ?? []).map((key): Step => ({ text: key, kind: "key", key }));
  if (/[*?]/.test(name.replace(/\\[^]/g, ""))) steps.unshift({ text: name, kind: "wildcard" });
  else if (name) steps.unshift({ text: name, kind: "key", key: name.replace(/\\([^])/g, "$1") });
  return steps;
}

/** The steps in one part of a path. `separator` is the `.` or `|` after it. */
function parsePart(text: string, separator: string | undefined): Step[] {
  if (text === "") throw syntaxError("a part of it is empty", "write \\. for a dot in a key");
  if (text === "#") return [separator === "." ? { text, kind: "each", rest: [] } : { text, kind: "length" }];
  const [, modifier, options] = /^(@\w+)(?::([^]*))?$/.exec(text) ?? [];
  if (modifier === "@dig") {
    if (options && !options.includes("@dig")) return [{ text, kind: "dig", steps: parseSteps(options) }];
    throw syntaxError("@dig takes a path with no other @dig", "write @dig:name");
  }
  if (modifier in MODIFIERS) return [parseModifier(text, modifier, options)];
  const value = text[0] === "!" ? tryParseJson(text.slice(1)) : undefined;
  if (value !== undefined) return [{ text, kind: "literal", value }];
  const isBracketed = /^(?:#[([]|\{|\[(?!\d+\]))/.test(text) && !FOREIGN_BRACKETS.test(text);
  return isBracketed ? [parseBrackets(text)] : parseKey(text);
}

/** Reads a path that has no leading dot or `$`. */
export function parseSteps(text: string): Step[] {
  const steps: Step[] = [];
  // The steps after `#.` apply to each item, until a `|` returns to the whole list.
  let target = steps;
  for (let from = 0, count = 0; from <= text.length; count++) {
    if (count === MAX_PARTS) throw syntaxError(`it has more parts than the limit of ${MAX_PARTS}`);
    // The path that `@dig` takes, and a literal, may have dots of their own.
    const isLiteral = text[from] === "!";
    if (isLiteral && text[from - 1] === ".") throw syntaxError("a ! follows a dot", "write \\! for a ! in a key");
    const hasDots = text.startsWith("@dig:", from) || (isLiteral && /[-\d]/.test(text[from + 1]));
    const end = findStop(text, hasDots ? "|" : ".|", from, { quotesInKeys: !isLiteral });
    for (const step of parsePart(text.slice(from, end), text[end])) {
      target.push(step);
      if (step.kind === "each") target = step.rest;
    }
    if (text[end] === "|") target = steps;
    from = end + 1;
  }
  return steps;
}
