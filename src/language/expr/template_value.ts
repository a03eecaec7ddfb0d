/** JSON values whose strings are templates, such as a step's `args`. */
import { runError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";
import { type Origin, Value } from "../value.ts";
import type { Template, Variables } from "./template.ts";
import { checkExpansion, evaluateTemplate, expandForDisplay, isWholeTemplate } from "./template.ts";

/**
 * A value with templates in it. A part without any is one `literal`, which is used exactly as it is. `data` is a value
 * that is already known, and takes its type as if a whole template had given it.
 */
export type ValueTemplate =
  | { kind: "literal"; value: Json }
  | { kind: "data"; value: Value }
  | { kind: "text"; template: Template }
  | { kind: "list"; items: ValueTemplate[] }
  | { kind: "map"; entries: [string, ValueTemplate][] };

export function textValue(template: Template): ValueTemplate {
  return template.parts.length > 0 ? { kind: "text", template } : { kind: "literal", value: template.text };
}

/** Says which type a whole template takes at each place of a value. */
export interface Typing {
  property(name: string): Typing;
  item(index: number): Typing;
  convert(value: Value): Json;
}

const AS_TEXT: Typing = { property: () => AS_TEXT, item: () => AS_TEXT, convert: (value) => value.text };

export const OWN_TYPES: Typing = { property: () => OWN_TYPES, item: () => OWN_TYPES, convert: (value) => value.typed };

const KEEPING_NULL: Typing = {
  property: () => KEEPING_NULL,
  item: () => KEEPING_NULL,
  convert: (value) => value.isRealNull ? null : value.text,
};

function fill(value: ValueTemplate, typing: Typing, fillTemplate: (template: Template, typing: Typing) => Json): Json {
  if (value.kind === "literal") return value.value;
  if (value.kind === "data") return typing.convert(value.value);
  if (value.kind === "text") return fillTemplate(value.template, typing);
  if (value.kind === "list") return value.items.map((item, index) => fill(item, typing.item(index), fillTemplate));
  const entries = value.entries.map(([name, item]) => [name, fill(item, typing.property(name), fillTemplate)]);
  return Object.fromEntries(entries);
}

/** Fills a value in. Without `typing`, every template gives a string. Its templates share one limit on their size. */
export function expandValue(value: ValueTemplate, variables: Variables, typing: Typing = AS_TEXT): Json {
  let length = 0;
  return fill(value, typing, (template, typingHere) => {
    const filled = evaluateTemplate(template, variables);
    length += filled.text.length;
    checkExpansion(length, template.span);
    return isWholeTemplate(template) ? typingHere.convert(filled) : filled.text;
  });
}

/** The map that a variable holds, for `args: "{{name}}"`. Its values are sent with the types that they have. */
function requireMap(value: Value, span?: Span): JsonObject {
  if (isObject(value.collection)) return value.collection;
  throw runError("args needs a map of arguments", { span, actual: value.text, code: "missing_argument" });
}

/** Fills in a step's `args`, which are a map or one whole template. */
export function expandArgs(args: ValueTemplate, variables: Variables, typing?: Typing): JsonObject {
  if (args.kind === "text") return requireMap(evaluateTemplate(args.template, variables), args.template.span);
  return expandValue(args, variables, typing) as JsonObject;
}

/** Fills a value in for a preview. What cannot be filled in stays as it was written. */
export function expandValueForDisplay(value: ValueTemplate, variables: Variables): Json {
  return fill(value, AS_TEXT, (template) => expandForDisplay(template, variables));
}

/** The value of a key, of an entry under `with`, or of a loop's list or one of its items. */
export function evaluateValue(value: ValueTemplate, variables: Variables, origin: Origin = "given"): Value {
  if (value.kind === "data") return value.value;
  if (value.kind === "text") return evaluateTemplate(value.template, variables);
  if (variables.version === 2) return Value.fromJson(expandValue(value, variables, OWN_TYPES), origin);
  const asTexts = expandValue(value, variables);
  const hasNull = templatesIn(value).some((template) => evaluateTemplate(template, variables).isRealNull);
  if (!hasNull) return Value.fromJson(asTexts, origin);
  // A path into the list or map finds the null, while its text has "" there, as for any other template.
  return Value.fromJson(expandValue(value, variables, KEEPING_NULL), "reply", JSON.stringify(asTexts));
}

export function templatesIn(value: ValueTemplate): Template[] {
  if (value.kind === "text") return [value.template];
  if (value.kind === "list") return value.items.flatMap(templatesIn);
  if (value.kind === "map") return value.entries.flatMap(([, item]) => templatesIn(item));
  return [];
}
