/**
 * Version 1's guesses at whether a name is a typo. A mistyped name gets an error from the server too, so a step that
 * expects an error would pass without testing what its author meant.
 */
import { closest, foldName } from "../../base/suggest.ts";

/** The names of the arguments that a tool or a prompt takes. */
export type Signature = { propertyNames: readonly string[]; required: readonly string[] };

type NamePair = { given: string; intended: string };
type NamedCall = { kind: "tool" | "prompt"; name: string; args: readonly string[] };
type SignatureOf = (name: string) => Signature;

/** A name that the server does not know, and that looks like one that it does. */
export interface Typo extends NamePair {
  /** Such as `the server has no tool "sya"`. */
  message: string;
  /** A step that looks for one of these words in the error is testing the wrong name on purpose. */
  words: string[];
}

/** A required argument that is missing, and the given one that looks like it. */
export function findMistypedArgument(signature: Signature, args: readonly string[]): NamePair | undefined {
  const unknown = args.filter((name) => !signature.propertyNames.includes(name));
  for (const intended of signature.required.filter((name) => !args.includes(name))) {
    const given = closest(intended, unknown);
    if (given !== undefined) return { given, intended };
  }
}

/**
 * Whether two names differ by at most two letters inside one word. Another first letter or number makes another name:
 * beside `get_key`, a read-only server should refuse `set_key`, and a new one may have dropped `get_key_v1`.
 */
function differByTypo(name: string, listed: string): boolean {
  const left = foldName(name);
  const right = foldName(listed);
  if (left === right) return true;
  const shortest = Math.min(left.length, right.length);
  let prefix = 0;
  while (prefix < shortest && left[prefix] === right[prefix]) prefix++;
  let suffix = 0;
  while (prefix + suffix < shortest && left.at(-1 - suffix) === right.at(-1 - suffix)) suffix++;
  if (Math.max(left.length, right.length) - prefix - suffix > 2) return false;
  const boundaries = [...listed.matchAll(/^|(?<=[-_ ./])|(?<=[a-z])(?=[A-Z])/g)];
  const startsWord = boundaries.some(({ index }) => foldName(listed.slice(0, index)).length === prefix);
  return !startsWord && left.replace(/\D/g, "") === right.replace(/\D/g, "");
}

/** The typo in a call's name or arguments, given the names that the server lists. */
export function findTypo(call: NamedCall, listed: readonly string[], signatureOf: SignatureOf): Typo | undefined {
  const { kind, name, args } = call;
  if (listed.includes(name)) {
    const argument = findMistypedArgument(signatureOf(name), args);
    if (!argument) return undefined;
    const message = `the ${kind} "${name}" has no argument "${argument.given}"`;
    return { ...argument, message, words: [argument.given, "missing", "required"] };
  }
  const intended = closest(name, listed.filter((each) => differByTypo(name, each)));
  if (intended === undefined) return undefined;
  // A listed name that takes none of the call's arguments is not the intended one.
  const { propertyNames } = signatureOf(intended);
  const takesNone = args.length > 0 && propertyNames.length > 0 && !args.some((each) => propertyNames.includes(each));
  if (takesNone) return undefined;
  return { message: `the server has no ${kind} "${name}"`, given: name, intended, words: [name, kind] };
}

const wordsIn = (text: string): string[] => text.toLowerCase().split(/[^\w-]+/);

/** Whether the texts that a step expects show that its author knows that the name is wrong. */
export function isDeliberate({ words }: Typo, expectedTexts: readonly string[]): boolean {
  const expected = new Set(expectedTexts.flatMap(wordsIn));
  return words.some((word) => wordsIn(word).every((part) => expected.has(part)));
}

const sortedLetters = (word: string): string => [...foldName(word)].sort().join("");

/** The undeclared argument that a caller of `serve` seems to have written in place of a param. */
export function findMistypedParam(param: string, undeclared: readonly string[]): string | undefined {
  if (param.length > 2) return closest(param, undeclared);
  // A name of one or two letters is close to many others, so only its own letters in another order count.
  return undeclared.find((word) => word.length < 10 && sortedLetters(word) === sortedLetters(param));
}
