/** JSON values whose strings are templates, such as a step's `args`. */
import type { Json } from "../base/json.ts";
import { expand, isWhole, type Template, type Variables } from "./template.ts";

/** A value with templates in it. A part without any is one `literal`. */
export type Value =
  | { kind: "literal"; value: Json }
  | { kind: "text"; template: Template }
  | { kind: "list"; items: Value[] }
  | { kind: "map"; entries: [string, Value][] };

/** Says which type a whole template takes at each place of a value. */
export interface Typing {
  property(name: string): Typing | undefined;
  item(index: number): Typing | undefined;
  convert(text: string): Json;
}

/** Fills a value in. Without `typing`, every template gives a string. */
export function expandValue(value: Value, variables: Variables, typing?: Typing, lenient = false): Json {
  switch (value.kind) {
    case "literal":
      return value.value;
    case "text": {
      const text = expand(value.template, variables, lenient);
      return typing && isWhole(value.template) ? typing.convert(text) : text;
    }
    case "list":
      return value.items.map((item, index) => expandValue(item, variables, typing?.item(index), lenient));
    case "map":
      return Object.fromEntries(
        value.entries.map(([name, item]) => [name, expandValue(item, variables, typing?.property(name), lenient)]),
      );
  }
}

/** Every template in a value. */
export function templatesIn(value: Value): Template[] {
  if (value.kind === "literal") return [];
  if (value.kind === "text") return [value.template];
  return (value.kind === "list" ? value.items : value.entries.map(([, item]) => item)).flatMap(templatesIn);
}
