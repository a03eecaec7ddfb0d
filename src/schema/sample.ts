/** Plausible arguments for a tool, made from its input schema. */
import { isObject, type Json, type JsonObject, textOf } from "../base/json.ts";
import { bound, sampleText } from "./sample_text.ts";
import { covers, type SchemaType, schemaTypeOf } from "./types.ts";
import { type SchemaView, viewOf } from "./view.ts";

const DEEPEST = 12;
const MOST_VALUES = 1000;

/** Where a value goes. `nth` tells the items of a list apart, and `budget` ends a schema that requires too much. */
interface Place {
  name: string;
  nth: number;
  depth: number;
  budget: { left: number };
}

function sampleNumber(view: SchemaView, isInteger: boolean, nth: number): number {
  const [above, below] = [bound(view, "exclusiveMinimum") ?? -Infinity, bound(view, "exclusiveMaximum") ?? Infinity];
  const [least, most] = [
    Math.max(bound(view, "minimum") ?? above, above),
    Math.min(bound(view, "maximum") ?? below, below),
  ];
  const unit = bound(view, "multipleOf") || 1;
  const near = Math.ceil(Math.min(Math.max(1, least), most) / unit);
  const multiples = [nth, nth + 1, -nth - 1, -nth - 2, 2, 3, 4, 9].map((step) =>
    Number(((near + step) * unit).toPrecision(15))
  );
  const fits = (value: number): boolean =>
    value >= least && value <= most && value > above && value < below && (!isInteger || Number.isInteger(value));
  return ([...multiples, (least + most) / 2].find(fits) ?? 1) + 0;
}

function typeToSample(view: SchemaView): SchemaType {
  if (view.types) return view.types.find((type) => type !== "null") ?? "null";
  if (view.propertyNames.length > 0 || view.required.length > 0) return "object";
  return view.keyword("items") !== undefined ? "array" : bound(view, "minimum") !== undefined ? "number" : "string";
}

function sampleObject(view: SchemaView, place: Place): JsonObject {
  const names = new Set(view.required);
  for (const name of view.propertyNames) if (names.size < (bound(view, "minProperties") ?? 0)) names.add(name);
  if (names.size === 0 && bound(view, "minProperties")) names.add("key");
  const dependents = view.keyword("dependentRequired");
  for (const name of names) {
    const more = isObject(dependents) ? dependents[name] : undefined;
    if (Array.isArray(more)) { for (const other of more) names.add(textOf(other)); }
  }
  return Object.fromEntries([...names].map((name) => [name, sample(view.property(name), { ...place, name })]));
}

function sampleList(view: SchemaView, place: Place): Json[] {
  const tuple = view.keyword("prefixItems") ?? view.keyword("items");
  const wanted = Array.isArray(tuple) ? tuple.length : place.depth > 4 ? 0 : 1;
  const length = Math.min(
    Math.max(bound(view, "minItems") ?? 0, wanted),
    bound(view, "maxItems") ?? Infinity,
    Math.max(0, place.budget.left),
  );
  const differ = view.keyword("uniqueItems") === true;
  return Array.from({ length }, (_, index) => sample(view.item(index), { ...place, nth: differ ? index : 0 }));
}

function sample(whole: SchemaView, outer: Place): Json {
  const place = { ...outer, depth: outer.depth + 1 };
  if (place.depth > DEEPEST || place.budget.left-- <= 0) return null;
  // Deep down, a later alternative is the likelier way out of a recursive schema.
  const view = whole.narrowed(Math.max(0, place.depth - 5));
  const type = typeToSample(view);
  const examples = view.keyword("examples");
  const offered = [view.default, ...Array.isArray(examples) ? examples : [], view.keyword("example")]
    .filter((value) => value !== undefined && value !== null && value !== "")
    .filter((value) => covers(type, schemaTypeOf(value!)))
    .filter((value) => view.enum?.includes(value!) ?? true);
  const given = [...new Set([...offered, ...view.enum?.filter((value) => value !== null) ?? []])][place.nth];
  if (given !== undefined) return given;
  if (type === "object") return sampleObject(view, place);
  if (type === "array") return sampleList(view, place);
  if (type === "string") return sampleText(view, place.name, place.nth);
  return type === "null"
    ? null
    : type === "boolean"
    ? place.nth % 2 === 1
    : sampleNumber(view, type === "integer", place.nth);
}

/** The required arguments, each with its default, its example or a value that fits its schema. Always the same ones. */
export function sampleArguments(inputSchema: Json | undefined): JsonObject {
  return sampleObject(viewOf(inputSchema).narrowed(0), { name: "", nth: 0, depth: 0, budget: { left: MOST_VALUES } });
}
