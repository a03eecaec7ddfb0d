/** Finds the recorded exchanges for a request. */
import { getOwn, isNumber, isObject, type Json, type JsonObject, sortedJson } from "../../base/json.ts";
import { differences, sameJson } from "../../base/json_compare.ts";
import { closest } from "../../base/suggest.ts";
import { commonStart } from "../../base/text.ts";
import { MASK, type Redactor } from "../../secrets/redactor.ts";
import { type RecordedExchange, requestKey, stableParams, subjectOf } from "./exchange.ts";

/** This is no regular expression, which would take polynomial time on a text with many masks. */
function matchesMaskedText(recorded: string, text: string): boolean {
  const [prefix, ...middle] = recorded.split(MASK);
  const suffix = middle.pop()!;
  if (!text.startsWith(prefix) || !text.endsWith(suffix)) return false;
  let position = prefix.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return position <= text.length - suffix.length;
}

/** Whether a value is the recorded one, where `***` stands for any text. */
export function matchesMasked(recorded: Json | undefined, value: Json | undefined): boolean {
  if (typeof recorded === "string" && recorded.includes(MASK)) {
    return (typeof value === "string" || isNumber(value)) && matchesMaskedText(recorded, String(value));
  }
  if (Array.isArray(recorded) && Array.isArray(value)) {
    return recorded.length === value.length && recorded.every((item, index) => matchesMasked(item, value[index]));
  }
  if (!isObject(recorded) || !isObject(value)) return sameJson(recorded, value);
  const keys = Object.keys({ ...recorded, ...value });
  return keys.every((key) => matchesMasked(getOwn(recorded, key), getOwn(value, key)));
}

/** The exchanges, grouped by their request. Each group is in recorded order. */
export class ExchangeIndex {
  readonly #groups: Map<string, RecordedExchange[]>;
  readonly #maskedGroups: RecordedExchange[][];
  readonly #namedGroups: Map<string, RecordedExchange[]>;

  constructor(exchanges: readonly RecordedExchange[], private readonly redactor: Redactor) {
    const normalized = exchanges.map((exchange) => ({ ...exchange, params: stableParams(exchange.params) }));
    this.#groups = Map.groupBy(normalized, ({ method, params }) => requestKey(method, params));
    this.#maskedGroups = [...this.#groups.values()].filter(([first]) => first.masked);
    const named = normalized.filter(({ namedParams }) => namedParams);
    this.#namedGroups = Map.groupBy(named, ({ method, namedParams }) => requestKey(method, namedParams!));
  }

  find(method: string, params: JsonObject): RecordedExchange[] | undefined {
    return this.#groups.get(requestKey(method, params)) ?? this.#findByNames(method, params) ??
      this.#maskedGroups.find(([first]) => first.method === method && matchesMasked(first.params, params));
  }

  /** The exchanges whose requests had the same secrets in the same places. */
  #findByNames(method: string, params: JsonObject): RecordedExchange[] | undefined {
    if (this.#namedGroups.size === 0) return undefined;
    return this.#namedGroups.get(requestKey(method, this.redactor.maskForRecording(params) as JsonObject));
  }

  /** For a hint: the recorded params of this method that are most like these, by their name and then their arguments. */
  nearest(method: string, params: JsonObject): JsonObject | undefined {
    const recorded = [...this.#groups.values()].flatMap(([first]) => first.method === method ? [first.params] : []);
    const bySubject = Map.groupBy(recorded, (each) => subjectOf(method, each));
    const subject = subjectOf(method, params);
    const nearestSubject = bySubject.has(subject) ? subject : closest(subject, bySubject.keys());
    const candidates = nearestSubject === undefined ? recorded : bySubject.get(nearestSubject)!;
    const text = sortedJson(params);
    const scored = candidates.map((candidate) => {
      const distance = [...differences(candidate, params)].length;
      return { candidate, distance, prefix: commonStart(text, sortedJson(candidate)) };
    });
    return scored.sort((a, b) => a.distance - b.distance || b.prefix - a.prefix)[0]?.candidate;
  }
}
