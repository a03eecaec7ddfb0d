/** A JSON Schema as a table, with a row for each property at any depth. */
import { type Json, textOf } from "../../base/json.ts";
import { type SchemaView, viewOf } from "../../schema/view.ts";
import { code, inline, table } from "./markdown_text.ts";

const MOST_NESTED_ROWS = 500;
const DEEPEST = 10;

/** The keywords to show: each with its label, and the types that it is about. */
const LIMITS: [keyword: string, label: string, about: RegExp][] = [
  ["format", "Format", /string|number|integer/],
  ["pattern", "Pattern", /string/],
  ["minimum", "Minimum", /number|integer/],
  ["exclusiveMinimum", "Above", /number|integer/],
  ["maximum", "Maximum", /number|integer/],
  ["exclusiveMaximum", "Below", /number|integer/],
  ["multipleOf", "Multiple of", /number|integer/],
  ["minLength", "Minimum length", /string/],
  ["maxLength", "Maximum length", /string/],
  ["minItems", "Minimum items", /array/],
  ["maxItems", "Maximum items", /array/],
];

const isList = (view: SchemaView): boolean => view.types?.includes("array") === true;
const mayHold = (view: SchemaView): boolean =>
  view.types?.some((type) => type === "object" || type === "array") ?? view !== viewOf(undefined);
const literal = (value: Json): string => code(JSON.stringify(value));

function typeText(view: SchemaView, depth = 0): string {
  const items = isList(view) && depth < 3 && view.item(0).types ? typeText(view.item(0), depth + 1) : undefined;
  const list = items === undefined ? "array" : `array of ${items.includes(" or ") ? `(${items})` : items}`;
  return view.types?.map((type) => type === "array" ? list : type).join(" or ") ?? "any";
}

function notes(view: SchemaView): string[] {
  const types = view.types?.join();
  const limits = LIMITS.filter(([, , about]) => types === undefined || about.test(types)).flatMap(
    ([keyword, label]) => {
      const value = view.keyword(keyword);
      // Some generators give every integer the bounds of a double.
      const noise = value === undefined || typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER;
      return noise ? [] : `${label} ${code(textOf(value))}.`;
    },
  );
  const [values, items] = [view.enum, isList(view) ? view.item(0).enum : undefined];
  return [
    ...view.keyword("deprecated") === true ? ["**Deprecated.**"] : [],
    ...values ? [`${values.length === 1 ? "Always" : "One of"} ${values.map(literal).join(", ")}.`] : [],
    ...items ? [`Each one of ${items.map(literal).join(", ")}.`] : [],
    ...limits,
    ...view.default === undefined ? [] : [`Default ${literal(view.default)}.`],
  ];
}

function descriptionCell(view: SchemaView, more: string[]): string {
  const [text, rest] = [inline(view.description ?? ""), [...notes(view), ...more]];
  return [rest.length > 0 && /[\p{L}\p{N})]$/u.test(text) ? `${text}.` : text, ...rest].join(" ").trim();
}

/** The object that a place holds, through lists and maps, with the path that leads to it. */
function objectIn(view: SchemaView, path: string): [SchemaView, string] {
  for (let depth = 0; depth < 4 && mayHold(view) && view.propertyNames.length === 0; depth++) {
    [view, path] = isList(view) ? [view.item(0), `${path}[]`] : [view.property("*"), `${path}.*`];
  }
  return [view, path];
}

/** The table of a schema, or `undefined` where it names no property. `first` heads the column of names. */
export function schemaTable(schema: Json | undefined, first: string): string | undefined {
  const rows: string[][] = [];
  const root = viewOf(schema);
  const add = (object: SchemaView, prefix: string, above: ReadonlyMap<unknown, string>): void => {
    for (const name of new Set([...object.propertyNames, ...object.required])) {
      const [view, path] = [object.property(name), prefix ? `${prefix}.${name}` : name];
      const [inner, innerPath] = objectIn(view, path);
      // A schema that holds itself comes back to the same `properties`.
      const identity = mayHold(inner) && inner.propertyNames.length > 0 ? inner.keyword("properties") : undefined;
      const [again, full] = [above.get(identity), rows.length >= MOST_NESTED_ROWS || above.size > DEEPEST];
      const more = again ? [`Has the same fields as ${again}.`] : identity && full ? ["Its fields are left out."] : [];
      rows.push([
        code(path),
        typeText(view),
        object.required.includes(name) ? "yes" : "no",
        descriptionCell(view, more),
      ]);
      if (identity && more.length === 0) add(inner, innerPath, new Map(above).set(identity, code(innerPath)));
    }
  };
  const [top, path] = objectIn(root, "");
  add(top, path.replace(/^\./, ""), new Map([[top.keyword("properties") ?? top, "the top level"]]));
  return rows.length > 0 ? table([first, "Type", "Required", "Description"], rows) : undefined;
}
