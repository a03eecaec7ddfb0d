/**
 * Characters that take no room on a screen, while a model reads them: tag characters, zero-width spaces, variation
 * selectors and the like. A server can hide a whole instruction in them.
 */

const INVISIBLE = String.raw`[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]`;
const EMOJI = String.raw`\p{Extended_Pictographic}`;

/** The flags of England, Scotland and Wales are a black flag, and then their region's code in tag characters. */
const FLAG_REGIONS = ["gbeng", "gbsct", "gbwls"];
const BLACK_FLAG = "\u{1f3f4}";
const END_OF_TAGS = "\u{e007f}";
const asTags = (code: string): string =>
  code.replace(/./g, (char) => String.fromCodePoint(0xe0000 + char.charCodeAt(0)));

/** Where one of those characters does show, because it changes how its neighbours are drawn. */
const ordinaryUses = (): string[] => [
  // The style of an emoji or a keycap, and the joiner in an emoji of several parts.
  String.raw`(?<=${EMOJI})[\ufe0e\ufe0f]|(?<=[\d#*])\ufe0f(?=\u20e3)`,
  String.raw`(?<=${EMOJI}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=${EMOJI})`,
  `${BLACK_FLAG}(?:${FLAG_REGIONS.map(asTags).join("|")})${END_OF_TAGS}`,
  // One joiner or direction mark after a letter of the scripts from Hebrew to Myanmar, or of Khmer.
  String.raw`(?<=[\u0590-\u109f\u1780-\u17ff])[\u200c-\u200f]`,
];

/** It is made on first use: most texts have no character from U+00AD, the first that is invisible, upwards. */
let pattern: RegExp | undefined;
const MAY_HAVE_INVISIBLE = /[^\0-\xac]/;

/** Replaces each invisible character that is not in ordinary use. */
export function replaceInvisible(text: string, escape: (char: string) => string): string {
  if (!MAY_HAVE_INVISIBLE.test(text)) return text;
  // The lookahead spares all other characters the alternatives.
  pattern ??= new RegExp(`(?=${INVISIBLE}|${BLACK_FLAG})(?:(${ordinaryUses().join("|")})|${INVISIBLE})`, "gu");
  return text.replace(pattern, (char, ordinary?: string) => ordinary ?? escape(char));
}

export function hasInvisible(text: string): boolean {
  return replaceInvisible(text, () => "") !== text;
}

/** JSON with the same value, in which invisible characters and the controls that JSON allows are escapes. */
export function visibleJson(json: string): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const escape = (char: string): string => char.split("").map(escapeUnit).join("");
  return replaceInvisible(json.replace(/[\x7f-\x9f]/g, escape), escape);
}
