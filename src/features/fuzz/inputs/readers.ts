/** Finds the reads that may show a thing. */
import { fieldOf } from "../../../schema/generate/field.ts";
import type { Random } from "../../../schema/generate/random.ts";
import { MADE_UP_WORD } from "../../../schema/generate/values.ts";
import { type DraftObject, type Input, Known } from "../call.ts";
import { converted } from "./drafter.ts";
import { FIT, fitOf, isIdentifier, meaningOf, overlap, SEARCH } from "../names.ts";
import { argumentLike, type Operation } from "../operations.ts";

const MAX_GETTERS = 3;

/** A `getter` takes the thing's id, a `search` a word of its text, and a `list` nothing. */
export interface Reader extends Input {
  role: "getter" | "list" | "search";
  /** Whether each of its arguments means the same as the value that it got. */
  isExact: boolean;
}

/** The word by which a search can find a value that we made up. */
function wordIn({ value, meaning, origin, context }: Known): Known[] {
  const word = MADE_UP_WORD.exec(String(value))?.[0];
  return word ? [new Known(word, meaning, { call: origin.call }, context)] : [];
}

function readerOf(
  operation: Operation,
  subject: readonly Known[],
  given: DraftObject,
  random: Random,
): Reader | undefined {
  const { view, nouns, kind } = operation;
  const draft: DraftObject = {};
  const reader: Reader = { operation, draft, role: "list", isExact: true };
  const searchArgument = argumentLike(operation, SEARCH);
  for (const name of view.propertyNames) {
    const field = fieldOf(view.property(name).narrowed(0), name);
    if (field.isWait && field.view.default !== undefined) return undefined;
    if (given[name] !== undefined) draft[name] = given[name];
    if (given[name] !== undefined || !view.required.includes(name) || field.view.default !== undefined) continue;
    const item = field.type === "array" ? fieldOf(field.view.item(0).narrowed(0), name) : field;
    const wanted = meaningOf(name, nouns);
    const fits = (known: Known): boolean =>
      converted(known.value, item) !== undefined && (kind === "tool" || /^[\w.-]+$/.test(String(known.value)));
    const best = (fit: number): Known | undefined =>
      subject.find((known) => fitOf(wanted, known.meaning) === fit && fits(known));
    const words = name === searchArgument ? subject.flatMap(wordIn) : [];
    const known = words.length > 0 ? random.pick(words) : best(FIT.same) ?? best(FIT.likely);
    if (!known) return undefined;
    if (words.length > 0) reader.role = "search";
    else if (reader.role === "list") reader.role = "getter";
    reader.isExact &&= fitOf(wanted, known.meaning) === FIT.same && isIdentifier(wanted);
    const value = known.as(converted(known.value, item) ?? known.value);
    draft[name] = field.type === "array" ? [value] : value;
  }
  return reader;
}

/** A few getters, a list and a search. `subject` has the values of one call, and `nouns` says what that works on. */
export function readersOf(
  reads: readonly Operation[],
  { subject, nouns, given }: { subject: readonly Known[]; nouns: readonly string[]; given: DraftObject },
  random: Random,
): Reader[] {
  const all = random.shuffled(reads.flatMap((operation) => readerOf(operation, subject, given, random) ?? []));
  const isRelated = ({ operation }: Reader): boolean => overlap(operation.nouns, nouns);
  const inRole = (wanted: Reader["role"]): Reader[] => {
    const readers = all.filter(({ role }) => role === wanted);
    return random.chance(0.7) ? [...readers.filter(isRelated), ...readers.filter((each) => !isRelated(each))] : readers;
  };
  return [...inRole("getter").slice(0, MAX_GETTERS), ...inRole("list").slice(0, 1), ...inRole("search").slice(0, 1)];
}
