/** A JSON Schema as a table, with a row for each property at any depth. */
import { type Json, textOf } from "../../base/json.ts";
import { type SchemaView, viewOf } from "../../schema/view.ts";
import { code, inline, table } from "./markdown_text.ts";

const MAX_ROWS = 500;
const MAX_DEPTH = 10;

/** The keywords to show: each with its label, and the types that it applies to. */
const LIMITS: [keyword: string, label: string, types: RegExp][] = [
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
const mayHaveMembers = (view: SchemaView): boolean =>
  view.types?.some((type) => type === "object" || type === "array") ?? view !== viewOf(undefined);
const literal = (value: Json): string => code(JSON.stringify(value));

function typeText(view: SchemaView, depth = 0): string {
  const items = isList(view) && depth < 3 && view.item(0).types ? typeText(view.item(0), depth + 1) : undefined;
  const list = items === undefined ? "array" : `array of ${items.includes(" or ") ? `(${items})` : items}`;
  return view.types?.map((type) => type === "array" ? list : type).join(" or ") ?? "any";
}

function notesOf(view: SchemaView): string[] {
  const notes = view.keyword("deprecated") === true ? ["**Deprecated.**"] : [];
  if (view.enum) notes.push(`${view.enum.length === 1 ? "Always" : "One of"} ${view.enum.map(literal).join(", ")}.`);
  if (isList(view) && view.item(0).enum) notes.push(`Each one of ${view.item(0).enum!.map(literal).join(", ")}.`);
  for (const [keyword, label, types] of LIMITS) {
    const value = view.keyword(keyword);
    const applies = view.types?.some((type) => types.test(type)) ?? true;
    // Some generators give every integer the bounds of a double.
    const isNoise = typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER;
    if (value !== undefined && applies && !isNoise) notes.push(`${label} ${code(textOf(value))}.`);
  }
  if (view.default !== undefined) notes.push(`Default ${literal(view.default)}.`);
  return notes;
}

function descriptionCell(view: SchemaView, remark?: string): string {
  const text = inline(view.description ?? "");
  const notes = remark ? [...notesOf(view), remark] : notesOf(view);
  const needsPeriod = notes.length > 0 && /[\p{L}\p{N})]$/u.test(text);
  return [needsPeriod ? `${text}.` : text, ...notes].join(" ").trim();
}

/** Goes through lists and maps to the object inside them, and extends the path. */
function innerObject(view: SchemaView, path: string, depth = 0): [SchemaView, string] {
  if (depth >= 4 || !mayHaveMembers(view) || view.propertyNames.length > 0) return [view, path];
  if (isList(view)) return innerObject(view.item(0), `${path}[]`, depth + 1);
  return innerObject(view.property("*"), `${path}.*`, depth + 1);
}

/** The table of a schema, or `undefined` if it names no property. */
export function schemaTable(schema: Json | undefined, nameColumn: string): string | undefined {
  const rows: string[][] = [];
  /** `ancestors` has the path of each enclosing object, by its `properties`: a recursive schema comes back to those. */
  function addRows(object: SchemaView, prefix: string, ancestors: ReadonlyMap<unknown, string>): void {
    for (const name of new Set([...object.propertyNames, ...object.required])) {
      const view = object.property(name);
      const path = prefix ? `${prefix}.${name}` : name;
      const [inner, innerPath] = innerObject(view, path);
      const fields = mayHaveMembers(inner) && inner.propertyNames.length > 0 && inner.keyword("properties");
      let remark: string | undefined;
      if (fields && ancestors.has(fields)) remark = `Has the same fields as ${ancestors.get(fields)}.`;
      else if (fields && (rows.length >= MAX_ROWS || ancestors.size > MAX_DEPTH)) remark = "Its fields are left out.";
      const required = object.required.includes(name) ? "yes" : "no";
      rows.push([code(path), typeText(view), required, descriptionCell(view, remark)]);
      if (fields && !remark) addRows(inner, innerPath, new Map(ancestors).set(fields, code(innerPath)));
    }
  }
  const [top, path] = innerObject(viewOf(schema), "");
  addRows(top, path.replace(/^\./, ""), new Map([[top.keyword("properties") ?? top, "the top level"]]));
  return rows.length > 0 ? table([nameColumn, "Type", "Required", "Description"], rows) : undefined;
}
