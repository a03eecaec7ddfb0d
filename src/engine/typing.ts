/** Which type a whole template takes: the one a schema asks for, or the one of the value it is compared with. */
import { getOwn, isObject, type Json, tryParseJson } from "../base/json.ts";
import type { Typing } from "../language/expr/template_value.ts";
import { coerce } from "../schema/coerce.ts";
import { type SchemaView, viewOf } from "../schema/view.ts";

function viewTyping(view: SchemaView): Typing {
  return {
    property: (name) => viewTyping(view.property(name)),
    item: (index) => viewTyping(view.item(index)),
    convert: (text) => coerce(text, view),
  };
}

/** Types by a JSON Schema. */
export function schemaTyping(schema: Json | undefined): Typing {
  return viewTyping(viewOf(schema));
}

/** Types by an actual value: a variable holds only text, so `"{{id}}"` must be able to equal the number 3. */
export function actualTyping(actual: Json | undefined): Typing {
  return {
    property: (name) => actualTyping(isObject(actual) ? getOwn(actual, name) : undefined),
    item: (index) => actualTyping(Array.isArray(actual) ? actual[index] : undefined),
    convert(text): Json {
      if (typeof actual === "string" || actual === undefined) return text;
      const value = actual === null && text === "" ? null : tryParseJson(text);
      return value === undefined ? text : value;
    },
  };
}
