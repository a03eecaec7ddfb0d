/** Arguments of which only a part may be known without a run. A template that is left in them is an unknown value. */
import type { Json } from "../../base/json.ts";
import type { TryEvaluate } from "../../language/analyze/evaluator.ts";
import { evaluateTemplate, isWholeTemplate, type Variables } from "../../language/expr/template.ts";
import type { Typing, ValueTemplate } from "../../language/expr/template_value.ts";
import { UNKNOWN } from "../../language/value.ts";
import type { UnknownValue } from "./argument_checks.ts";

/** Fills in the templates whose values are known. */
export function fillKnown(value: ValueTemplate, variables: Variables, tryEvaluate: TryEvaluate): ValueTemplate {
  const fill = (item: ValueTemplate): ValueTemplate => fillKnown(item, variables, tryEvaluate);
  if (value.kind === "list") return { kind: "list", items: value.items.map(fill) };
  if (value.kind === "map") return { kind: "map", entries: value.entries.map(([name, item]) => [name, fill(item)]) };
  if (value.kind !== "text") return value;
  const known = tryEvaluate(() => evaluateTemplate(value.template, variables));
  if (known === UNKNOWN) return value;
  return isWholeTemplate(value.template) ? { kind: "data", value: known } : { kind: "literal", value: known.text };
}

/** The arguments as they would be sent. Each unknown value becomes "", and its place is added to `unknown`. */
export function toJson(
  value: ValueTemplate,
  typing: Typing,
  unknown: UnknownValue[],
  path: UnknownValue["path"] = [],
): Json {
  switch (value.kind) {
    case "literal":
      return value.value;
    case "data":
      return typing.convert(value.value);
    case "text":
      unknown.push({ path, anyType: isWholeTemplate(value.template) });
      return "";
    case "list":
      return value.items.map((item, index) => toJson(item, typing.item(index), unknown, [...path, index]));
    case "map":
      return Object.fromEntries(
        value.entries.map(([name, item]) => [name, toJson(item, typing.property(name), unknown, [...path, name])]),
      );
  }
}
