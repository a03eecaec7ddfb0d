/** The shapes that a value may have under a schema with choices. */
import { type Json, sortedJson } from "../base/json.ts";
import { listOf } from "./refs.ts";
import { allows, SCHEMA_TYPES, type SchemaType, schemaTypeOf } from "./types.ts";
import type { SchemaView } from "./view.ts";

const MAX_ALTERNATIVES = 1000;

/** One type, and a view whose parts include one branch of every `anyOf` and `oneOf`. */
export interface Alternative {
  view: SchemaView;
  type: SchemaType | "any";
  /** The branch of a `oneOf` that it comes from. A value must then match no other branch. */
  oneOfBranch?: SchemaView;
}

/** The types that every `type`, `enum` and `const` of the parts allows. Unlike `view.types`, none covers another. */
function distinctTypes(view: SchemaView): Alternative["type"][] {
  const limits = view.values("type").map((type) => [type].flat() as SchemaType[]);
  if (view.ownEnum) limits.push(view.ownEnum.map(schemaTypeOf));
  if (limits.length === 0) return ["any"];
  const types = SCHEMA_TYPES.filter((type) => limits.every((limit) => allows(limit, type)));
  if (view.isNullable && !types.includes("null")) types.push("null");
  return types.filter((type) => type !== "integer" || !types.includes("number"));
}

/** Throws a `RangeError` if there are too many. */
export function alternativesOf(whole: SchemaView): Alternative[] {
  const found: Alternative[] = [];
  const pending: (Omit<Alternative, "type"> & { decided: Json[] })[] = [{ view: whole, decided: [] }];
  for (const { view, decided, oneOfBranch } of pending) {
    if (pending.length > MAX_ALTERNATIVES) throw new RangeError("too many alternatives");
    const oneOf = view.values("oneOf");
    const choice = [...view.values("anyOf"), ...oneOf].find((each) => Array.isArray(each) && !decided.includes(each));
    if (!choice) found.push(...distinctTypes(view).map((type) => ({ view, type, oneOfBranch })));
    for (const branch of listOf(choice)) {
      pending.push({
        view: view.at([...view.parts, branch]),
        decided: [...decided, choice!],
        oneOfBranch: oneOfBranch ?? (oneOf.includes(choice!) ? view.at([branch]) : undefined),
      });
    }
  }
  return found;
}

/** The properties that have one possible value, with that value as JSON. They distinguish the objects of a union. */
export function discriminatorsOf(view: SchemaView): Map<string, string> {
  const found = new Map<string, string>();
  for (const name of view.names("properties")) {
    const values = view.at(view.entries("properties", name)).ownEnum;
    if (values?.length === 1) found.set(name, sortedJson(values[0]));
  }
  return found;
}
