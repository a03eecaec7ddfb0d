/** The checks that `hum --save` writes: the values that stayed the same in two calls, and the shape of the rest. */
import { diffArrays } from "diff";
import {
  getOwn,
  isCollection,
  isNumber,
  isObject,
  type Json,
  type JsonObject,
  objectOrEmpty,
  tryParseJson,
} from "../../base/json.ts";
import { sameJson } from "../../base/json_compare.ts";
import type { Host } from "../../process/host.ts";
import { celField, DAY_OR_MONTH } from "./first_checks.ts";

const MAX_TEXT_LENGTH = 500;
const MAX_ITEMS = 20;
const MAX_KEYS = 50;
const MAX_RULES = 12;
const MAX_PHRASES = 5;
const MAX_PHRASE_WORDS = 12;
const MAX_COMPARED_WORDS = 2000;
const DAY_MS = 86_400_000;

/** A key such as an id or a date is data, and the next call may not have it. */
const FIELD_NAME = /^[A-Za-z_][A-Za-z_ -]*\d?$/;

/** Two calls a second apart show the same date and the same minute, so what reads as the present is left out as well. */
function mayBePresentTime(value: Json, now: number): boolean {
  const isNow = (number: number): boolean =>
    [1000, 1, 1e-3, 1e-6].some((unit) => Math.abs(number * unit - now) < DAY_MS);
  if (isNumber(value)) return isNow(Number(value));
  if (typeof value !== "string") return false;
  const years = [now - DAY_MS, now + DAY_MS].map((time) => new Date(time).getUTCFullYear());
  const hasDate = new RegExp(`(?<!\\d)(${years.join("|")})([-/.]\\d|\\d{4}|\\s*年)|[-/. ](${years.join("|")})\\b`).test(
    value,
  );
  const hasClock = /\b\d\d?:\d\d\b/.test(value) && !/\d{4}-\d\d-\d\d/.test(value);
  return hasDate || hasClock || (value.match(/\d{10,}/g) ?? []).some((digits) => isNow(Number(digits)));
}

function isWorthKeeping(value: Json, { clock, redactor }: Host): boolean {
  const isLong = typeof value === "string" && value.length > MAX_TEXT_LENGTH;
  return !isLong && !redactor.hasSecret(value) && !mayBePresentTime(value, clock.now());
}

/** The part of `first` that `second` has too, as `json` takes it. A list cannot leave an item out, so it is whole or absent. */
function stablePart(first: Json, second: Json | undefined, host: Host): Json | undefined {
  if (Array.isArray(first)) {
    if (!Array.isArray(second) || first.length !== second.length || first.length > MAX_ITEMS) return undefined;
    const items = first.map((item, index) => stablePart(item, second[index], host));
    return items.includes(undefined) ? undefined : items as Json[];
  }
  if (!isObject(first)) return sameJson(first, second) && isWorthKeeping(first, host) ? first : undefined;
  if (!isObject(second)) return undefined;
  const entries = Object.entries(first).filter(([key]) => isWorthKeeping(key, host)).slice(0, MAX_KEYS);
  const stable = entries.map(([key, item]) => [key, stablePart(item!, getOwn(second, key), host)]);
  return Object.fromEntries(stable.filter(([, item]) => item !== undefined));
}

/** A rule on the type of a value, if every sample has the same one. Null says nothing of what a field usually holds. */
function typeRule(path: string, samples: readonly Json[]): string | undefined {
  if (samples.every(isNumber)) return `type(${path}) in [int, double]`;
  if (samples.every(isObject)) return `type(${path}) == map`;
  if (samples.every(Array.isArray)) return `type(${path}) == list`;
  if (samples.every((sample) => typeof sample === "string")) return `type(${path}) == string`;
  if (samples.every((sample) => typeof sample === "boolean")) return `type(${path}) == bool`;
}

/** Rules for the fields of an object that `stable` does not have, the outer ones first. */
function fieldRules(path: string, samples: readonly JsonObject[], stable: JsonObject, host: Host): string[] {
  const names = Object.keys(samples[0]).filter((name) => FIELD_NAME.test(name) && !host.redactor.hasSecret(name));
  const outer: string[] = [];
  const inner: string[] = [];
  for (const name of names.filter((each) => samples.every((sample) => Object.hasOwn(sample, each)))) {
    const values = samples.map((sample) => sample[name]!);
    const known = getOwn(stable, name);
    const { read, has } = celField(path, name);
    if (known === undefined) outer.push(typeRule(read, values) ?? has);
    if (values.every(isObject)) inner.push(...fieldRules(read, values, objectOrEmpty(known), host));
  }
  return [...outer, ...inner];
}

function jsonChecks(values: readonly Json[], host: Host): JsonObject {
  const stable = values.length > 1 ? stablePart(values[0], values[1], host) : undefined;
  const json = isObject(stable) && Object.keys(stable).length === 0 ? undefined : stable;
  const rules = values.every(isObject) ? fieldRules("output", values, objectOrEmpty(json), host) : [];
  if (json === undefined && rules.length === 0) rules.push(typeRule("output", values) ?? "type(output) in [list, map]");
  return { json, rule: rules.length > 1 ? rules.slice(0, MAX_RULES) : rules[0] };
}

/** The runs of words that both texts have. A number or a date beside a word that changed is likely to change too. */
function commonPhrases(first: string, second: string, { redactor }: Host): string[] {
  const tokensOf = (text: string): string[] => text.split(/(\s+)/, MAX_COMPARED_WORDS);
  const common = diffArrays(tokensOf(first), tokensOf(second)).filter(({ added, removed }) => !added && !removed);
  const mayChange = (token: string): boolean => /[\d\n]/.test(token) || DAY_OR_MONTH.test(token);
  const lines = common.flatMap(({ value }) =>
    value.map((token) => mayChange(token) ? "\n" : token).join("").split("\n")
  );
  const phrases = lines.map((line) => line.trim().split(/(?<= )/, MAX_PHRASE_WORDS).join("").trim());
  const isUseful = (phrase: string): boolean =>
    /\p{L}{3}/u.test(phrase) && phrase.length <= MAX_TEXT_LENGTH && !redactor.hasSecret(phrase) &&
    first.includes(phrase);
  return [...new Set(phrases)].filter(isUseful).slice(0, MAX_PHRASES);
}

function textChecks(texts: readonly string[], host: Host): JsonObject {
  const [first, second] = texts;
  if (first === second && isWorthKeeping(first, host)) return { equals: first.trim() };
  // A secret of several words could be cut between them, and would then not be found.
  const phrases = second === undefined || host.redactor.hasSecret(first) ? [] : commonPhrases(first, second, host);
  if (phrases.length > 0) return { contains: phrases.length > 1 ? phrases : phrases[0] };
  return texts.every((text) => text.trim() !== "") ? { matches: "\\S" } : { is_error: false };
}

/** The `expect` for a call's outputs. With one output nothing is known to be stable, so only its shape is checked. */
export function savedChecks(outputs: readonly string[], host: Host): JsonObject {
  const values = outputs.map((output) => tryParseJson(output));
  return values.every(isCollection) ? jsonChecks(values, host) : textChecks(outputs, host);
}
