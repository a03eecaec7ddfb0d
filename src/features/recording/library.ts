/** A recording's exchanges, to be looked up by what is asked. */
import { getOwn, isNumber, isObject, type Json, type JsonObject, sortedJson } from "../../base/json.ts";
import { differences, sameJson } from "../../base/json_compare.ts";
import { MASK } from "../../secrets/redactor.ts";
import { closest } from "../../base/suggest.ts";
import { askedOf, type Exchange, keyOf, subjectOf } from "./exchange.ts";

function fitsText(recorded: string, text: string): boolean {
  const [first, ...rest] = recorded.split(MASK), last = rest.pop()!;
  let at = text.startsWith(first) ? first.length : -1;
  for (const piece of rest) {
    const found = at < 0 ? -1 : text.indexOf(piece, at);
    at = found < 0 ? -1 : found + piece.length;
  }
  return at >= 0 && text.endsWith(last) && at <= text.length - last.length;
}

/** Whether a value is the recorded one, where `***` stands for any text. */
export function fits(recorded: Json | undefined, value: Json | undefined): boolean {
  if (typeof recorded === "string" && recorded.includes(MASK)) {
    return (typeof value === "string" || isNumber(value)) && fitsText(recorded, String(value));
  }
  if (Array.isArray(recorded) && Array.isArray(value)) {
    return recorded.length === value.length && recorded.every((item, index) => fits(item, value[index]));
  }
  if (!isObject(recorded) || !isObject(value)) return sameJson(recorded, value);
  return Object.keys({ ...recorded, ...value }).every((key) => fits(getOwn(recorded, key), getOwn(value, key)));
}

function sharedStart(a: string, b: string): number {
  let count = 0;
  while (count < a.length && a[count] === b[count]) count++;
  return count;
}

/** The exchanges, grouped by what they ask. Each group is in recorded order. */
export class Library {
  readonly #groups = new Map<string, Exchange[]>();
  readonly #masked: Exchange[][];

  constructor(readonly exchanges: readonly Exchange[]) {
    for (const exchange of exchanges) {
      const key = keyOf(exchange.method, exchange.params = askedOf(exchange.params));
      (this.#groups.get(key) ?? this.#groups.set(key, []).get(key)!).push(exchange);
    }
    this.#masked = [...this.#groups.values()].filter(([first]) => first.masked);
  }

  /** The exchanges that asked the same. */
  find(method: string, asked: JsonObject): Exchange[] | undefined {
    return this.#groups.get(keyOf(method, asked)) ??
      this.#masked.find(([first]) => first.method === method && fits(first.params, asked));
  }

  /** The recorded request of this method that is most like one: by its name, then by its arguments. */
  nearest(method: string, asked: JsonObject): Exchange | undefined {
    const all = [...this.#groups.values()].map(([first]) => first).filter((each) => each.method === method);
    const [subject, subjects] = [subjectOf(method, asked), all.map(({ params }) => subjectOf(method, params))];
    const meant = subjects.includes(subject) ? subject : closest(subject, new Set(subjects));
    const text = sortedJson(asked);
    let best: Exchange | undefined, least = Infinity;
    for (const [index, each] of all.entries()) {
      if (meant !== undefined && subjects[index] !== meant) continue;
      const distance = [...differences(each.params, asked)].length +
        1 / (2 + sharedStart(text, sortedJson(each.params)));
      if (distance < least) [best, least] = [each, distance];
    }
    return best;
  }
}
