/** Where the keys of a config file are. The parsers give values only. */
import { textOf, tryParseJson } from "../../base/json.ts";
import { locate, type Location, type Source } from "../../base/source.ts";
import { isToml } from "./config_file.ts";
import { jsonKeys } from "./jsonc.ts";

const TOML_KEY = /[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'/g;
const DOTTED_KEY = String.raw`(?:${TOML_KEY.source})(?:[ \t]*\.[ \t]*(?:${TOML_KEY.source}))*`;
const TOML_LINE = new RegExp(
  String.raw`^[ \t]*(?:\[+[ \t]*(?<table>${DOTTED_KEY})|(?<key>${DOTTED_KEY})[ \t]*=)`,
  "gm",
);

/** A key in double quotes has JSON's escapes, and a few more. One with those stays as written, and is never found. */
function keyName(written: string): string {
  if (written.startsWith('"')) return textOf(tryParseJson(written) ?? written);
  return written.startsWith("'") ? written.slice(1, -1) : written;
}

/** The keys that start a line: a table's, or one before `=`. */
function* tomlKeys(text: string): Generator<{ keys: string[]; offset: number }> {
  const split = (dotted: string): string[] => dotted.match(TOML_KEY)!.map(keyName);
  let table: string[] = [];
  for (const { groups, index: offset } of text.matchAll(TOML_LINE)) {
    if (groups!.table) table = split(groups!.table);
    yield { keys: groups!.table ? table : [...table, ...split(groups!.key)], offset };
  }
}

/**
 * Gives the place of what some keys lead to, or else of the nearest thing around it. A place has no source line, since
 * that may well hold a token.
 */
export function createKeyLocator(source: Source): (keys: readonly string[]) => Location {
  const offsets = new Map<string, number>();
  for (const { keys, offset } of isToml(source.path) ? tomlKeys(source.text) : jsonKeys(source.text)) {
    offsets.set(JSON.stringify(keys), offset);
  }
  return (keys) => {
    const outward = keys.map((_, dropped) => offsets.get(JSON.stringify(keys.slice(0, keys.length - dropped))));
    const start = outward.find((offset) => offset !== undefined) ?? 0;
    return { ...locate({ source, start, end: start }), length: 0, sourceLine: "" };
  };
}
