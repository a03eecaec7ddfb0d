/** Validates the `args` of a call pattern against a tool's input schema. A pattern may omit any argument. */
import { isObject, type Json } from "../../base/json.ts";
import { pathText, sameJson } from "../../base/json_compare.ts";
import { didYouMean } from "../../base/suggest.ts";
import { schemaTypeOf } from "../../schema/types.ts";
import { type SchemaView, viewOf } from "../../schema/view.ts";

type PatternProblem = { message: string; hint?: string };

/** Unlike JSON Schema, this takes a schema that lists properties as closed unless it says otherwise. */
function allowsProperty(view: SchemaView, name: string): boolean {
  if (view.propertyNames.includes(name) || view.required.includes(name)) return true;
  if (view.property(name) !== viewOf(undefined)) return true;
  const additional = view.keyword("additionalProperties");
  return additional === undefined ? view.keyword("properties") === undefined : additional !== false;
}

/** Finds the names, types and enum values that no valid call can have, at any depth. */
export function findPatternProblems(value: Json, view: SchemaView, path: (string | number)[] = []): PatternProblem[] {
  const argument = `the argument "${pathText(path)}"`;
  const type = schemaTypeOf(value);
  const { types } = view;
  if (path.length > 0 && types && !types.some((each) => each === type || (each === "number" && type === "integer"))) {
    const couldBeQuoted = types.includes("string") && !isObject(value) && !Array.isArray(value);
    const hint = couldBeQuoted ? "quote it to make it text" : undefined;
    return [{ message: `${argument} must be ${types.join(" or ")}, not ${type}`, hint }];
  }
  if (Array.isArray(value)) return value.flatMap((item, i) => findPatternProblems(item, view.item(i), [...path, i]));
  if (isObject(value)) {
    return Object.keys(value).flatMap((name) => {
      if (allowsProperty(view, name)) return findPatternProblems(value[name]!, view.property(name), [...path, name]);
      const hint = didYouMean(name, view.propertyNames, "arguments");
      return { message: `the schema does not name the argument "${pathText([...path, name])}"`, hint };
    });
  }
  if (!view.enum || view.enum.some((each) => sameJson(each, value))) return [];
  return [{ message: `${argument} must be one of ${view.enum.map((each) => JSON.stringify(each)).join(", ")}` }];
}
