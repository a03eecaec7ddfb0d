/** Reads GJSON paths. A form that is not read here is a mistake, never a guess. */
import { type OcarinaError, usageError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import { MODIFIERS } from "./path_modifiers.ts";

/** How a query compares. */
export type Operator = "==" | "!=" | "<" | "<=" | ">" | ">=" | "%" | "!%";

/** The test inside `#(…)`. Without an operator, an item passes where `steps` match. */
export interface Query {
  steps: Step[];
  operator?: Operator;
  operand: string;
  /** `~true`, `~false`, `~null` or `~*`: what is compared is whether the value is of that sort. */
  sort?: string;
}

/** One path between `{}` or `[]`. */
export interface Member {
  name: string;
  steps: Step[];
}

/** One move along a path. `text` is its spelling. `each` applies `rest` to every item that it takes. */
export type Step =
  & { text: string }
  & (
    | { kind: "key"; key: string }
    | { kind: "wildcard" | "length" }
    | { kind: "modifier"; name: string; options: JsonObject }
    | { kind: "dig"; steps: Step[] }
    | { kind: "literal"; value: Json }
    | { kind: "first"; query: Query }
    | { kind: "each"; query?: Query; rest: Step[] }
    | { kind: "pick"; members: Member[]; isList: boolean }
  );

// JSONPath's and jq's brackets, which would be read as a list of keys.
const FOREIGN_BRACKETS = /^\[(?:|\*|-\d+|\?.*|-?\d*:.*|'.*'|"[^"]*")\]$/;
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const FORMS = 'paths read a.b, a[0], #, #.name, #(age>40), #(kind=="x")#, *, |, {a,b}, [a,b] and GJSON\'s @ modifiers';

function wrong(reason: string, hint = FORMS): OcarinaError {
  return usageError(reason, { hint });
}

/** The offset of the first of `stops` outside brackets, quotes within brackets, and escapes; else the length. */
function find(text: string, stops: string, from = 0, inBrackets = false): number {
  const open: string[] = [];
  for (let at = from; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (open.length === 0 && stops.includes(char)) return at;
    else if (char === '"' && (inBrackets || open.length > 0)) {
      for (at++; text[at] !== '"'; at += text[at] === "\\" ? 2 : 1) {
        if (at >= text.length) throw wrong('a " is not closed');
      }
    } else if (char === open.at(-1)) open.pop();
    else if (CLOSERS[char] && open.push(CLOSERS[char]) > 100) {
      throw wrong("it nests deeper than the limit of 100 levels");
    }
  }
  if (open.length > 0) throw wrong(`a ${open.at(-1)} is missing`, "write \\ before a bracket that is part of a key");
  return text.length;
}

function unquote(literal: string): string {
  try {
    return JSON.parse(literal);
  } catch {
    throw wrong(`${literal} is not one quoted string`, "a query holds one comparison; chain them as #(a==1)#|#(b==2)");
  }
}

function parseQuery(body: string): Query {
  const at = find(body, "=!<>%", 0, true);
  const left = body.slice(0, at).trim();
  if (at === body.length && left === "") throw wrong("a query is empty");
  const steps = left === "" ? [] : parseSteps(left);
  if (at === body.length) return { steps, operand: "" };
  const spelt = /^(?:[=!<>]=|!%|[=<>%])/.exec(body.slice(at))?.[0] ?? "";
  const right = body.slice(at + spelt.length).trim();
  if (/^'.*'$/.test(right)) throw wrong(`${right} is in single quotes`, `write "${right.slice(1, -1)}"`);
  const operator = (spelt === "=" ? "==" : spelt) as Operator;
  if (/^[=!]=$/.test(operator) && /^~(?:true|false|null|\*)$/.test(right)) {
    return { steps, operator, operand: "true", sort: right };
  }
  if (!spelt || (right[0] !== '"' && /^$|^[~=<>]|&&|\|\|/.test(right))) throw wrong(`the query ${body} is not read`);
  if (right[0] === '"') return { steps, operator, operand: unquote(right) };
  return { steps, operator, operand: operator.endsWith("%") ? right : right.replace(/\\(\W)/g, "$1") };
}

function parseMembers(body: string): Member[] {
  const members = [];
  for (let from = 0, end = 0; end < body.length; from = end + 1) {
    const member = body.slice(from, end = find(body, ",", from, true)).trim();
    const first = find(member, ":@", 0, true);
    // The colon of a modifier's options ends no label.
    const colon = member[first] === ":" ? first : member.length;
    const steps = parseSteps(colon < member.length ? member.slice(colon + 1).trim() : member);
    let last = steps.at(-1)!;
    while (last.kind === "each" && last.rest.length > 0) last = last.rest.at(-1)!;
    const label = member.slice(0, colon).trim();
    const implied = last.kind === "key" ? last.key : /^[#{[!]/.test(last.text) ? "_" : last.text;
    members.push({ name: colon === member.length ? implied : label[0] === '"' ? unquote(label) : label, steps });
  }
  if (members.length === 0) throw wrong("{} names nothing");
  return members;
}

function parseModifier(text: string, name: string, given: string | undefined): Step {
  const { options: known = {} } = MODIFIERS[name];
  const options = tryParseJson(given ?? "{}");
  if (isObject(options) && Object.entries(options).every(([key, value]) => known[key] === (typeof value as string))) {
    return { text, kind: "modifier", name, options };
  }
  const listed = Object.entries(known).map(([key, type]) => `"${key}": a ${type}`).join(", ");
  throw wrong(`${text} is not read`, `${name} takes ${listed ? `{${listed}}` : "no options"}`);
}

function parseDug(path: string): Step[] {
  if (path === "" || path.includes("@dig")) throw wrong("@dig takes a path with no other @dig", "write @dig:name");
  return parseSteps(path);
}

/** The steps in one part between separators. `mapped` says that a dot follows it. */
function parsePart(text: string, mapped: boolean): Step[] {
  if (text === "") throw wrong("a part of it is empty", "write \\. for a dot in a key");
  if (text === "#") return [mapped ? { text, kind: "each", rest: [] } : { text, kind: "length" }];
  const [, modifier, options] = /^(@\w+)(?::([^]*))?$/.exec(text) ?? [];
  if (modifier === "@dig") return [{ text, kind: "dig", steps: parseDug(options ?? "") }];
  if (modifier in MODIFIERS) return [parseModifier(text, modifier, options)];
  const value = text[0] === "!" ? tryParseJson(text.slice(1)) : undefined;
  if (value !== undefined) return [{ text, kind: "literal", value }];
  if (/^(?:#[([]|\{|\[(?!\d+\]))/.test(text) && !FOREIGN_BRACKETS.test(text)) {
    const start = text[0] === "#" ? 2 : 1;
    const end = find(text, CLOSERS[text[start - 1]], start, true);
    const [body, after] = [text.slice(start, end), text.slice(end + 1)];
    if (start === 1 && after === "") {
      return [{ text, kind: "pick", members: parseMembers(body), isList: text[0] === "[" }];
    }
    if (start === 2 && after === "") return [{ text, kind: "first", query: parseQuery(body) }];
    if (start === 2 && after === "#") return [{ text, kind: "each", query: parseQuery(body), rest: [] }];
    throw wrong(`${text} is not read`);
  }
  const bracket = find(text, "[");
  const [name, indexes] = [text.slice(0, bracket), text.slice(bracket)];
  if (text[0] === "!" || !/^(?:\[\d+\])*$/.test(indexes)) {
    throw wrong(`${text} is not read`, /\[\*?\]/.test(indexes) ? "write .#. for every item, as in items.#.id" : FORMS);
  }
  if (/^(?:[^\\]|\\[^])*\\$/.test(name)) throw wrong("it ends in a \\");
  const steps = (indexes.match(/\d+/g) ?? []).map((key): Step => ({ text: key, kind: "key", key }));
  if (/[*?]/.test(name.replace(/\\[^]/g, ""))) steps.unshift({ text: name, kind: "wildcard" });
  else if (name) steps.unshift({ text: name, kind: "key", key: name.replace(/\\([^])/g, "$1") });
  return steps;
}

/** Reads a path that has no leading dot or `$`. */
export function parseSteps(text: string): Step[] {
  const steps: Step[] = [];
  let into = steps;
  for (let from = 0, count = 0; from <= text.length; count++) {
    if (count === 1000) throw wrong("it has more parts than the limit of 1000");
    // The path that `@dig` takes, and a literal, may have dots of their own.
    const isLiteral = text[from] === "!";
    if (isLiteral && text[from - 1] === ".") throw wrong("a ! follows a dot", "write \\! for a ! in a key");
    const hasDots = text.startsWith("@dig:", from) || (isLiteral && /[-\d]/.test(text[from + 1]));
    const end = find(text, hasDots ? "|" : ".|", from, isLiteral);
    for (const step of parsePart(text.slice(from, end), text[end] === ".")) {
      into.push(step);
      if (step.kind === "each") into = step.rest;
    }
    if (text[end] === "|") into = steps;
    from = end + 1;
  }
  return steps;
}
