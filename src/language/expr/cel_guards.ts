/** Where CEL would answer "no" only because two types differ, these fail instead: under `!` that answer would pass. */
import {
  type CelFunc,
  celFunc,
  CelScalar,
  celType,
  type CelValue,
  isCelList,
  isCelMap,
  isCelUint,
} from "@bufbuild/cel";
import { JSON_NUMBER } from "../../base/json.ts";
import { celFailure } from "./cel_errors.ts";

const { BOOL, DYN, STRING } = CelScalar;

/** `TEXT_GUARD(other, variable, name, operator)` gives `other`, unless the variable's value cannot meet it. */
export const TEXT_GUARD = "@text_guard";

/** `HAS(value, key, name, place)` stands for `has(name.key)`. `place` tells the calls in one expression apart. */
export const HAS = "@has";

/** The operators that a checked function stands for, with its name. It takes the operands and a `place`. */
export const CHECKED: Record<string, string> = { "_==_": "@equal", "_!=_": "@unequal", "@in": "@among" };

/** Matches the operators that put two values in order. */
export const ORDERING = /^_[<>]=?_$/;

const isNumeric = (value: CelValue): boolean =>
  typeof value === "number" || typeof value === "bigint" || isCelUint(value);
const isCollection = (value: CelValue): boolean => isCelList(value) || isCelMap(value);

function kindOf(value: CelValue): string {
  if (typeof value === "string") return "text";
  if (isCollection(value)) return isCelList(value) ? "a list" : "a map";
  return isNumeric(value) ? "a number" : typeof value === "boolean" ? "a boolean" : `a ${celType(value).name}`;
}

/** Whether two texts are numbers that stand in another order than their characters do, as 9 and 10. */
function sortsWrongly(a: string, b: CelValue): boolean {
  if (typeof b !== "string" || !JSON_NUMBER.test(a) || !JSON_NUMBER.test(b)) return false;
  return a < b ? Number(a) > Number(b) : Number(a) < Number(b);
}

function guardText(other: CelValue, text: CelValue, name: string, operator: string): CelValue {
  if (typeof text !== "string") {
    if (typeof other !== "string" || !/^\s*[[{]/.test(other) || !isCollection(text)) return other;
    throw celFailure(`${name} is ${kindOf(text)}, and here it meets text`, { hint: "put json() around that text" });
  }
  const refuse = (what: string, instead: string): never => {
    throw celFailure(`${name} is text, and ${what}`, { hint: `write ${instead}` });
  };
  const number = (): string => `${/^-?\d*\.\d/.test(text) ? "double" : "int"}(${name})`;
  if (operator === "size") {
    return text === "[]" || text === "{}" ? refuse("size() counts its two brackets", `size(json(${name}))`) : other;
  }
  if (operator === "null") {
    // A field that is null in some rows may well be compared with a variable. The word null may not.
    if (name === "output" && !/^\s*(?:null|None)?\s*$/.test(text)) return other;
    refuse("here it meets null", `${name} == "": a null is kept as empty text`);
  }
  if (ORDERING.test(operator) && sortsWrongly(text, other)) {
    const [first, second] = [text, other].sort();
    refuse(`as text "${first}" is less than "${second}"`, `${number()}, and a number on the other side`);
  }
  let met = other;
  if (operator === "@in") {
    const items = isCelList(other) ? [...other] : [];
    met = items.find((item) => typeof item === "string") ?? items.find((item) => item !== null) ?? null;
  }
  if (isNumeric(met)) refuse("here it meets a number", number());
  if (typeof met === "boolean") {
    refuse("here it meets a boolean", `bool(${name}), or compare it with "${met}" in quotes`);
  }
  if (isCollection(met)) refuse(`here it meets ${kindOf(met)}`, `json(${name})`);
  return other;
}

function refuseNoMap(value: CelValue, key: string, name: string): void {
  if (value === null) return;
  const hint = typeof value === "string"
    ? `where it spells JSON or a Python literal, write has(json(${name || "…"}).${key})`
    : isCelList(value)
    ? `to ask its items, write ${name || "…"}.exists(x, has(x.${key}))`
    : undefined;
  throw celFailure(`has() looks for "${key}" in a map, but ${name || "this"} is ${kindOf(value)}`, { hint });
}

/** Fails where one value is the text that spells the other. */
function refuseLookalikes(a: CelValue, b: CelValue): void {
  const [text, value] = typeof a === "string" ? [a, b] : [b, a];
  if (typeof text !== "string" || typeof value === "string") return;
  const isAlike = isNumeric(value)
    ? JSON_NUMBER.test(text) && Number(text) === Number(isCelUint(value) ? value.value : value)
    : typeof value === "boolean" && text === String(value);
  if (!isAlike) return;
  throw celFailure(`the text "${text}" meets ${kindOf(value)}, ${text}, and the two are never equal`, {
    hint: "convert one of them with string(), int(), double() or bool(); type(x) tells them apart",
  });
}

function refuseStranger(value: CelValue, collection: CelValue): void {
  const items = isCelList(collection) ? [...collection] : isCelMap(collection) ? [...collection.keys()] : [];
  for (const item of items) refuseLookalikes(value, item);
  if (value === null || isCollection(value) || items.length === 0 || !items.every(isCollection)) return;
  throw celFailure(`in looks for ${kindOf(value)}, but each item of the list is ${kindOf(items[0])}`, {
    hint: "look inside the items, as in list.exists(x, x.name == …)",
  });
}

/** The guards of one environment. */
export interface Guards {
  functions: CelFunc[];
  /**
   * Evaluates with CEL's own answers, and gives the result if each place that would have refused a value also met one
   * that fits. A macro over items of mixed types does that, and its author knows the types.
   */
  overMixedItems<T>(evaluate: () => T): { result: T } | undefined;
}

/** Makes the guards. `operate` applies one of the library's own operators. */
export function makeGuards(operate: (name: string, args: CelValue[]) => unknown): Guards {
  let places: { fitted: Set<string>; refused: Set<string> } | undefined;
  function fits(place: string, fitted: boolean, refuse: () => void): boolean {
    try {
      if (fitted) places?.fitted.add(place);
      else refuse();
    } catch (error) {
      if (!places) throw error;
      places.refused.add(place);
    }
    return fitted;
  }
  function has(value: CelValue, key: string, name: string, place: string): boolean {
    fits(place, isCelMap(value), () => refuseNoMap(value, key, name));
    // A reply's `result` and `error` are both there, and one of them is null.
    return isCelMap(value) && value.has(key) && (name !== "reply" || value.get(key) !== null);
  }
  const equal = (a: CelValue, b: CelValue, place: string): boolean =>
    fits(place, operate("_==_", [a, b]) === true, () => refuseLookalikes(a, b));
  function among(value: CelValue, collection: CelValue, place: string): boolean {
    const found = operate("@in", [value, collection]);
    if (typeof found === "boolean") return fits(place, found, () => refuseStranger(value, collection));
    throw celFailure(`in cannot look for ${kindOf(value)} in ${kindOf(collection)}`, {
      hint: typeof collection === "string" ? "search text with .contains(…), or parse it with json(…)" : undefined,
    });
  }
  return {
    functions: [
      celFunc(TEXT_GUARD, [DYN, DYN, STRING, STRING], DYN, guardText),
      celFunc(HAS, [DYN, STRING, STRING, STRING], BOOL, has),
      celFunc(CHECKED["_==_"], [DYN, DYN, STRING], BOOL, equal),
      celFunc(CHECKED["_!=_"], [DYN, DYN, STRING], BOOL, (a, b, place) => !equal(a, b, place)),
      celFunc(CHECKED["@in"], [DYN, DYN, STRING], BOOL, among),
    ],
    overMixedItems(evaluate) {
      places = { fitted: new Set(), refused: new Set() };
      try {
        const result = evaluate();
        return places.refused.size > 0 && places.refused.isSubsetOf(places.fitted) ? { result } : undefined;
      } finally {
        places = undefined;
      }
    },
  };
}
