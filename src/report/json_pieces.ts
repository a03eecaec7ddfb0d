/** Indented JSON in pieces, so that a long list is never in memory as a whole. */
import { isObject } from "../base/json.ts";

const isIterator = (value: unknown): value is Iterable<unknown> => value instanceof Iterator;

function* bracketed(
  open: string,
  close: string,
  items: Iterable<[string, unknown]>,
  margin: string,
): Generator<string> {
  let separator = open;
  for (const [label, value] of items) {
    yield `${separator}\n${margin}  ${label}`;
    yield* jsonPieces(value, `${margin}  `);
    separator = ",";
  }
  yield separator === open ? open + close : `\n${margin}${close}`;
}

/** Like `JSON.stringify` with an indent of two. An iterator becomes a list, but only as a field of a top or listed object. */
export function* jsonPieces(value: unknown, margin = ""): Generator<string> {
  if (isIterator(value)) yield* bracketed("[", "]", Iterator.from(value).map((item) => ["", item]), margin);
  else if (isObject(value) && (margin === "" || Object.values(value).some(isIterator))) {
    const fields = Object.entries(value).filter(([, item]) => item !== undefined);
    yield* bracketed("{", "}", fields.map(([key, item]) => [`${JSON.stringify(key)}: `, item]), margin);
  } else yield JSON.stringify(value, undefined, 2).replaceAll("\n", `\n${margin}`);
}
