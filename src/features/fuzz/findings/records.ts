/** Finds the thing that a write was about in the output of a read. */
import { isObject, type Json, type JsonObject } from "../../../base/json.ts";
import { type Call, type Found, type Known, type Path, valueAt } from "../call.ts";
import { isProse } from "../inputs/harvest.ts";
import { isSame } from "../inputs/pool.ts";
import { isIdentifier, overlap, sameName } from "../names.ts";
import { escapeKey, grabOf, Phrase, phrase } from "../proof/suspicion.ts";

/** An object in an output. `grab` leads to it, also where it stands elsewhere in its list. */
export type ShownRecord = { fields: JsonObject; path: Path; grab: string | Phrase | undefined };

/** `note_id` in a comment is not the comment's own id, and neither is any `…_id` beside a plain `id`. */
export function isOwnId({ known: { meaning, origin }, owner, path }: Found): boolean {
  if (!isIdentifier(meaning)) return false;
  if (meaning.of === owner) return true;
  const plainId = path && valueAt(origin.call.data, [...path.slice(0, -1), "id"]);
  return overlap(meaning.of, owner) && (meaning.attribute !== "id" || plainId === undefined);
}

export function recordIn(read: Call | undefined, identity: Known): ShownRecord | undefined {
  if (!read || isProse(read)) return undefined;
  // A tag may be named as a note's id is, and one flag as the key of another.
  const { attribute, of } = identity.meaning;
  const hasThatField = ({ path }: Found): boolean =>
    valueAt(read.data, [...path!.slice(0, -1), attribute]) !== undefined;
  const isSameKind = (each: Found): boolean =>
    each.known.meaning.attribute === attribute || (overlap(each.owner, of) && !hasThatField(each));
  const matches = read.found.filter((each) => isSame(each.known, identity) && isOwnId(each) && isSameKind(each));
  const depth = Math.min(...matches.map(({ path }) => path!.length));
  const [found, rival] = matches.filter(({ path }) => path!.length === depth);
  // An item of an item, such as the line of an order, is a copy that need not follow the thing itself.
  const isCopy = found !== undefined && found.path!.filter((each) => typeof each === "number").length > 1 &&
    !overlap(found.owner, identity.meaning.of);
  const isAmbiguous = rival !== undefined && rival.known.context !== found.known.context;
  const key = isCopy || isAmbiguous ? undefined : found?.path?.at(-1);
  if (typeof key !== "string") return undefined;
  const path = found!.path!.slice(0, -1);
  const fields = valueAt(read.data, path) as JsonObject;
  if (typeof path.at(-1) !== "number") return { fields, path, grab: grabOf(path) };
  if (/["\\\n]/.test(String(identity.value))) return undefined;
  const list = grabOf(path.slice(0, -1));
  const quote = typeof found!.known.value === "string" ? '"' : "";
  return {
    fields,
    path,
    grab: new Phrase([`${list ? `${list}.` : ""}#(${escapeKey(key)}==${quote}`, identity, `${quote})`]),
  };
}

/** The key of a record that has the name of an argument. `new_title` is the argument for `title`. */
export function keyFor(fields: JsonObject, argument: string): string | undefined {
  return Object.keys(fields).find((key) => sameName(key, argument) || sameName(`new_${key}`, argument));
}

export function isBlank(value: Json | undefined): boolean {
  return !value || ((Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0);
}

/** The path to one field of a record. */
export function grabOfField({ grab }: ShownRecord, key: string): Phrase {
  return grab === undefined ? phrase`${escapeKey(key)}` : phrase`${grab}.${escapeKey(key)}`;
}

/** An object inside a record, such as a device's `state`. */
export function innerRecord(record: ShownRecord | undefined, key: string): ShownRecord | undefined {
  const fields = record?.fields[key];
  return record && isObject(fields)
    ? { fields, path: [...record.path, key], grab: grabOfField(record, key) }
    : undefined;
}
