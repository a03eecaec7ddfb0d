/** GJSON's `@` modifiers. Each gives `undefined` where it would lose all of a value, so that the path matches nothing. */
import { isObject, type Json, type JsonObject, textOf, tryParseJson } from "../../../base/json.ts";

/** One modifier, with the type of each option that it takes after a colon. */
interface Modifier {
  options?: Record<string, "boolean" | "number" | "string">;
  apply(value: Json, options: JsonObject): Json | undefined;
}

export function entriesOf(object: JsonObject): [string, Json][] {
  return Object.entries(object).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

/** A list's items or an object's values. */
export function childrenOf(value: Json): Json[] | undefined {
  if (Array.isArray(value)) return value;
  return isObject(value) ? entriesOf(value).map(([, item]) => item) : undefined;
}

function join(value: Json): Json | undefined {
  if (!Array.isArray(value)) return value;
  const objects = value.filter(isObject);
  return objects.length > 0 || value.length === 0 ? Object.fromEntries(objects.flatMap(entriesOf)) : undefined;
}

/** From an object of columns to a list of rows. */
function group(value: Json): Json | undefined {
  const columns = isObject(value) ? entriesOf(value).filter(([, cells]) => Array.isArray(cells)) : [];
  if (columns.length === 0) return undefined;
  const rows: [string, Json][][] = [];
  for (const [key, cells] of columns) {
    for (const [index, cell] of (cells as Json[]).entries()) rows[index] = [...rows[index] ?? [], [key, cell]];
  }
  return rows.map((row) => Object.fromEntries(row));
}

const IDENTITY: Modifier = { apply: (value) => value };

/** The modifiers by name, except `@dig`, which takes a path. */
export const MODIFIERS: Readonly<Record<string, Modifier>> = {
  "@this": IDENTITY,
  "@valid": IDENTITY,
  "@ugly": IDENTITY,
  // It has an effect only at the end of a path, where `applyPath` formats the result.
  "@pretty": { ...IDENTITY, options: { indent: "string", prefix: "string", sortKeys: "boolean", width: "number" } },
  "@reverse": {
    apply: (value) =>
      isObject(value) ? Object.fromEntries(entriesOf(value).reverse()) : childrenOf(value)?.toReversed() ?? value,
  },
  "@keys": { apply: (value) => isObject(value) ? entriesOf(value).map(([key]) => key) : undefined },
  "@values": { apply: childrenOf },
  "@flatten": {
    options: { deep: "boolean" },
    apply: (value, { deep }) => Array.isArray(value) ? (value as unknown[]).flat(deep ? Infinity : 1) as Json : value,
  },
  "@join": { apply: join },
  "@group": { apply: group },
  "@tostr": { apply: (value) => JSON.stringify(value) },
  "@fromstr": { apply: (value) => tryParseJson(textOf(value)) },
};

/** A list with no object in it, on one line. */
function inlineList(value: Json): string | undefined {
  if (!Array.isArray(value)) return isObject(value) ? undefined : JSON.stringify(value);
  const items = value.map(inlineList);
  return items.includes(undefined) ? undefined : `[${items.join(", ")}]`;
}

/** A list or object as `@pretty` formats it: an item on each line, unless a list is no wider than `width`. */
export function prettyText(root: Json, { indent = "  ", prefix = "", sortKeys, width = 80 }: JsonObject): string {
  function format(value: Json, margin: string, head: string, maxWidth: number): string {
    const line = inlineList(value);
    if (childrenOf(value) === undefined) return line!;
    if (line !== undefined && Buffer.byteLength(margin + head + line) <= maxWidth) return line;
    const entries = isObject(value) ? entriesOf(value) : childrenOf(value)!.map((item) => ["", item] as const);
    if (sortKeys) entries.sort(([a], [b]) => a < b ? -1 : Number(a > b));
    const inner = margin + indent;
    const items = entries.map(([key, item], index) => {
      const label = isObject(value) ? `${JSON.stringify(key)}: ` : "";
      // GJSON gives one column less to what follows a key or an opening bracket.
      const itemWidth = label !== "" || index === 0 ? Number(width) - 1 : Number(width);
      return `\n${inner}${label}${format(item, inner, label, itemWidth)}`;
    });
    const body = items.length > 0 ? `${items.join(",")}\n${margin}` : "";
    return isObject(value) ? `{${body}}` : `[${body}]`;
  }
  return `${format(root, String(prefix), "", Number(width))}\n`;
}
