/** A rondo's `params`: compiling them, and holding given texts against them. */
import { createFailure, EXIT, type Failure } from "../../base/errors.ts";
import { isNumber, isObject, type Json, textOf, tryParseJson } from "../../base/json.ts";
import { asInteger, sameJson } from "../../base/json_compare.ts";
import { entriesOf, isNull, itemsOf, type Node, nodeValue, scalarText } from "../yaml/nodes.ts";
import { isTrue } from "../shapes.ts";
import type { Build } from "./compiler.ts";
import type { Param } from "../plan.ts";

const HAS_TYPE: Record<Param["type"], (value: Json | undefined) => boolean> = {
  string: (value) => typeof value === "string",
  number: isNumber,
  integer: (value) => isNumber(value) && asInteger(String(value)) !== undefined,
  boolean: (value) => typeof value === "boolean",
  array: Array.isArray,
  object: isObject,
};

function typed(type: Param["type"], text: string): Json | undefined {
  const value = type === "string" ? text : tryParseJson(text);
  return HAS_TYPE[type](value) ? value : undefined;
}

/** Compiles the `params` list. Defaults and `enum` values get their param's type. */
export function compileParams(list: Node | undefined, build: Build): Param[] {
  const names = new Set<string>();
  return itemsOf(list).map((node) => {
    const field = (key: string): Node | undefined => entriesOf(node).get(key)?.value;
    const [span, kind, description, fallback, choices] = ["name", "type", "description", "default", "enum"].map(field);
    const [name, type] = [scalarText(span!), (kind ? scalarText(kind) : "string") as Param["type"]];
    if (names.has(name)) build.refuse(span!, `the param "${name}" is given twice`);
    names.add(name);
    const read = (item: Node): Json | undefined => {
      const text = item.kind === "scalar" && type === "string"
        ? item.text
        : textOf(build.attempt(item, () => nodeValue(item)) ?? null);
      return typed(type, text) ?? build.refuse(item, `this value is not of the type of "${name}", ${type}`);
    };
    return {
      name,
      type,
      span: span!,
      description: description && scalarText(description),
      required: isTrue(field("required")),
      default: fallback && !isNull(fallback) ? read(fallback) : undefined,
      enum: choices && itemsOf(choices).map((item) => read(item) ?? null),
    };
  });
}

/** The params that are missing or wrong. `given` has what the caller set, and `has` says whether a name has any value. */
export function paramProblems(
  params: readonly Param[],
  given: (name: string) => string | undefined,
  has: (name: string) => boolean,
  hint: (name: string) => string,
): Failure[] {
  return params.flatMap(({ name, type, required, enum: choices, span }) => {
    const text = given(name);
    const refuse = (message: string, more: Partial<Failure>): Failure =>
      createFailure(EXIT.usage, message, { span, ...more });
    if (text === undefined) {
      return required && !has(name) ? refuse(`the param "${name}" is required`, { hint: hint(name) }) : [];
    }
    const value = typed(type, text);
    if (value === undefined) return refuse(`the param "${name}" has the wrong type`, { expected: type, actual: text });
    if (!choices || choices.some((choice) => sameJson(choice, value))) return [];
    return refuse(`the param "${name}" is not in its enum`, { expected: choices.map(textOf).join(", "), actual: text });
  });
}
