/** A rondo's `params`: compiles them, and checks the values that are given for them. */
import { createFailure, EXIT, type Failure, failuresOf } from "../base/errors.ts";
import { isNumber, isObject, type Json, textOf } from "../base/json.ts";
import { asInteger, sameJson } from "../base/json_compare.ts";
import { type Build, spanOf } from "./compile/compiler.ts";
import type { Param } from "./plan.ts";
import type { Scope } from "./scope.ts";
import { Value } from "./value.ts";
import { fieldOf, isNull, isOn, itemsOf, type Node, nodeValue, scalarText, textAt } from "./yaml/nodes.ts";

const HAS_TYPE: Record<Param["type"], (value: Json | undefined) => boolean> = {
  string: (value) => typeof value === "string",
  number: isNumber,
  integer: (value) => isNumber(value) && asInteger(String(value)) !== undefined,
  boolean: (value) => typeof value === "boolean",
  array: Array.isArray,
  object: isObject,
};

/** A value read as a param's type, or `undefined` if it is not of that type. */
function readAs(type: Param["type"], value: Value): Json | undefined {
  const json = type === "string" ? value.text : Value.fromText(value.text, value.origin).parsed;
  return HAS_TYPE[type](json) ? json : undefined;
}

function compileParam(node: Node, build: Build): Param {
  const nameNode = fieldOf(node, "name")!;
  const name = scalarText(nameNode);
  const type = (textAt(node, "type") ?? "string") as Param["type"];
  function readValue(item: Node): Json | undefined {
    if (item.kind === "scalar" && type === "string") return item.text;
    if (item.kind !== "scalar") build.warnOfRespellings(item);
    const value = Value.fromJson(build.catchErrors(item, () => nodeValue(item)) ?? null, "given");
    return readAs(type, value) ?? build.error(item, `this value is not of the type of "${name}", ${type}`);
  }
  const fallback = fieldOf(node, "default");
  const choices = fieldOf(node, "enum");
  return {
    name,
    type,
    span: spanOf(nameNode),
    description: textAt(node, "description"),
    required: isOn(fieldOf(node, "required")),
    default: fallback && !isNull(fallback) ? readValue(fallback) : undefined,
    enum: choices && itemsOf(choices).map((item) => readValue(item) ?? null),
  };
}

/** Compiles the `params` list. Defaults and `enum` values get their param's type. */
export function compileParams(list: Node | undefined, build: Build): Param[] {
  const params = itemsOf(list).map((node) => compileParam(node, build));
  const names = new Set<string>();
  for (const { name, span } of params) {
    if (names.has(name)) build.error(span, `the param "${name}" is given twice`);
    names.add(name);
  }
  return params;
}

export function checkParamIsGiven({ name, required, span }: Param, scope: Scope): Failure[] {
  if (!required || scope.isDefined(name)) return [];
  const hint = scope.caller ? `give ${name} under with` : `give it with -e ${name}=VALUE`;
  return [createFailure(EXIT.usage, `the param "${name}" is required`, { span, hint })];
}

function checkInputType(name: string, scope: Scope): Failure[] {
  try {
    scope.input(name);
    return [];
  } catch (error) {
    const failures = failuresOf(error);
    // The value of a motif's input comes from a template, which has errors of its own.
    if (failures.some(({ code }) => code !== "invalid_input")) throw error;
    return failures;
  }
}

export function checkParamValue({ name, type, enum: choices, span }: Param, scope: Scope): Failure[] {
  const wrongType = checkInputType(name, scope);
  if (wrongType.length > 0) return wrongType;
  const given = scope.input(name);
  if (!given) return [];
  const value = scope.version === 2 ? given.typed : readAs(type, given);
  const wrong = (problem: string, expected: string): Failure =>
    createFailure(EXIT.usage, `the param "${name}" ${problem}`, { span, expected, actual: given.text });
  if (value === undefined) return [wrong("has the wrong type", type)];
  if (!choices || choices.some((choice) => sameJson(choice, value))) return [];
  return [wrong("is not in its enum", choices.map(textOf).join(", "))];
}

/** The inputs that replace a key, and are not of its type. A motif's are found when they are read. */
export function checkKeyTypes(scope: Scope): Failure[] {
  const { version, keys, params } = scope.plan;
  if (version === 1 || scope.caller) return [];
  const names = [...keys.keys()].filter((name) => !params.some((param) => param.name === name));
  return names.flatMap((name) => checkInputType(name, scope));
}

export function checkParams(scope: Scope): Failure[] {
  const failures: Failure[] = [];
  for (const param of scope.plan.params) {
    failures.push(...checkParamIsGiven(param, scope), ...checkParamValue(param, scope));
  }
  return scope.plan.keys.size === 0 ? failures : failures.concat(checkKeyTypes(scope));
}
