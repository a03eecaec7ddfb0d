/** Holds the `args` of a call pattern against a tool's input schema. A pattern may leave any argument out. */
import { isObject, type Json } from "../../base/json.ts";
import { pathText, sameJson } from "../../base/json_compare.ts";
import { didYouMean } from "../../base/suggest.ts";
import { schemaTypeOf } from "../../schema/types.ts";
import { type SchemaView, viewOf } from "../../schema/view.ts";

/** A part of a pattern that no valid call has. */
export interface Misfit {
  message: string;
  hint?: string;
}

/** Whether an object has a place for this name: by its schema's word, or as one that lists no properties at all. */
function takes(view: SchemaView, name: string): boolean {
  if (view.propertyNames.includes(name) || view.required.includes(name)) return true;
  if (view.property(name) !== viewOf(undefined)) return true;
  const open = view.keyword("additionalProperties");
  return open === undefined ? view.keyword("properties") === undefined : open !== false;
}

/** The names, types and listed values in a pattern that the schema does not have, at any depth. */
export function* misfitsOf(value: Json, view: SchemaView, path: (string | number)[] = []): Generator<Misfit> {
  const [argument, type, { types }] = [`the argument "${pathText(path)}"`, schemaTypeOf(value), view];
  if (path.length > 0 && types && !types.some((each) => each === type || (each === "number" && type === "integer"))) {
    const hint = types.includes("string") && !isObject(value) && !Array.isArray(value)
      ? "quote it to make it text"
      : undefined;
    yield { message: `${argument} must be ${types.join(" or ")}, not ${type}`, hint };
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* misfitsOf(item, view.item(index), [...path, index]);
  } else if (isObject(value)) {
    for (const name of Object.keys(value)) {
      if (takes(view, name)) yield* misfitsOf(value[name]!, view.property(name), [...path, name]);
      else {
        const hint = didYouMean(name, view.propertyNames, "arguments");
        yield { message: `the schema does not name the argument "${pathText([...path, name])}"`, hint };
      }
    }
  } else if (view.enum?.every((each) => !sameJson(each, value))) {
    yield { message: `${argument} must be one of ${view.enum.map((each) => JSON.stringify(each)).join(", ")}` };
  }
}
