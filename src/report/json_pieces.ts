/** Indented JSON in pieces, so that a long list is never in memory as a whole. */
import { isObject } from "../base/json.ts";

const isLazy = (value: unknown): value is Iterable<unknown> => value instanceof Iterator;

function* bracketed(
  [open, close]: string,
  items: Iterable<[label: string, value: unknown]>,
  margin: string,
): Generator<string> {
  let before = open;
  for (const [label, value] of items) {
    yield `${before}\n${margin}  ${label}`;
    yield* jsonPieces(value, `${margin}  `);
    before = ",";
  }
  yield before === open ? open + close : `\n${margin}${close}`;
}

/** What `JSON.stringify` would indent by two. An iterator is a list, in the top object or in one that has it as a field. */
export function* jsonPieces(value: unknown, margin = ""): Generator<string> {
  if (isLazy(value)) yield* bracketed("[]", Iterator.from(value).map((item) => ["", item]), margin);
  else if (isObject(value) && (margin === "" || Object.values(value).some(isLazy))) {
    const fields = Object.entries(value).filter(([, item]) => item !== undefined);
    yield* bracketed("{}", fields.map(([key, item]) => [`${JSON.stringify(key)}: `, item]), margin);
  } else yield JSON.stringify(value, undefined, 2).replaceAll("\n", `\n${margin}`);
}
