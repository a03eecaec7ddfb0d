/** GJSON's `@` modifiers. Each gives `undefined` where it would lose all of a value, so that the path matches nothing. */
import { isObject, type Json, type JsonObject, textOf, tryParseJson } from "../../base/json.ts";

/** One modifier, with the type of each option that it takes after a colon. */
export interface Modifier {
  options?: Record<string, "boolean" | "number" | "string">;
  apply(value: Json, options: JsonObject): Json | undefined;
}

/** An object's keys with their values. */
export function entriesOf(object: JsonObject): [string, Json][] {
  return Object.entries(object).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

/** What a list or an object holds. */
export function childrenOf(value: Json): Json[] | undefined {
  return isObject(value) ? entriesOf(value).map(([, item]) => item) : Array.isArray(value) ? value : undefined;
}

function join(value: Json): Json | undefined {
  if (!Array.isArray(value)) return value;
  const objects = value.filter(isObject);
  return objects.length > 0 || value.length === 0 ? Object.fromEntries(objects.flatMap(entriesOf)) : undefined;
}

/** From an object of columns to a list of rows. */
function group(value: Json): Json | undefined {
  const columns = (isObject(value) ? entriesOf(value) : []).flatMap(([key, cells]) =>
    Array.isArray(cells) ? [{ key, cells }] : []
  );
  if (columns.length === 0) return undefined;
  const rows: [string, Json][][] = [];
  for (const { key, cells } of columns) cells.forEach((cell, row) => (rows[row] ??= []).push([key, cell]));
  return rows.map((row) => Object.fromEntries(row));
}

const SAME: Modifier = { apply: (value) => value };

/** The modifiers by name, but for `@dig`, which takes a path. */
export const MODIFIERS: Readonly<Record<string, Modifier>> = {
  "@this": SAME,
  "@valid": SAME,
  "@ugly": SAME,
  // It only lays a value out, which `applyPath` does where it ends a path.
  "@pretty": { ...SAME, options: { indent: "string", prefix: "string", sortKeys: "boolean", width: "number" } },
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
function oneLine(value: Json): string | undefined {
  if (!Array.isArray(value)) return isObject(value) ? undefined : JSON.stringify(value);
  const items = value.map(oneLine);
  return items.includes(undefined) ? undefined : `[${items.join(", ")}]`;
}

/** A list or object as `@pretty` lays it out: an item on each line, unless a list fits into `width`. */
export function prettyText(root: Json, { indent = "  ", prefix = "", sortKeys, width = 80 }: JsonObject): string {
  function layOut(value: Json, margin: string, head: string, room: number): string {
    const line = oneLine(value);
    if (childrenOf(value) === undefined) return line!;
    if (line !== undefined && Buffer.byteLength(margin + head + line) <= room) return line;
    const entries = isObject(value) ? entriesOf(value) : childrenOf(value)!.map((item) => ["", item] as const);
    if (sortKeys) entries.sort(([a], [b]) => a < b ? -1 : a > b ? 1 : 0);
    const inner = margin + indent;
    const items = entries.map(([key, item], index) => {
      const label = isObject(value) ? `${JSON.stringify(key)}: ` : "";
      // GJSON gives one column less to what follows a key or an opening bracket.
      return `\n${inner}${label}${layOut(item, inner, label, Number(width) - Number(label !== "" || index === 0))}`;
    });
    const body = items.length > 0 ? `${items.join(",")}\n${margin}` : "";
    return isObject(value) ? `{${body}}` : `[${body}]`;
  }
  return `${layOut(root, String(prefix), "", Number(width))}\n`;
}
