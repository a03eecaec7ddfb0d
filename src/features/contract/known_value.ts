/** A step's values as far as they can be known without running anything. */
import { createFailure, EXIT, type Failure, failuresOf } from "../../base/errors.ts";
import { type Json, textOf, tryParseJson } from "../../base/json.ts";
import { isUnset, type Scope } from "../../engine/scope.ts";
import { expand, isWholeTemplate, type Template } from "../../language/expr/template.ts";
import { expandValue, type ValueTemplate } from "../../language/expr/template_value.ts";
import type { Step } from "../../language/plan.ts";
import { coerce } from "../../schema/coerce.ts";
import type { SchemaView } from "../../schema/view.ts";
import type { UnknownValue } from "./argument_checks.ts";

/** A value whose templates were filled in. A `text` without `text` is one that only a run can know. */
export type Known =
  | { kind: "literal"; value: Json }
  | { kind: "text"; text?: string; whole: boolean }
  | { kind: "list"; items: Known[] }
  | { kind: "map"; entries: [string, Known][] };

/** The arguments as they would be sent. Each value that only a run can know becomes "", and is added to `unknown`. */
export function toJson(known: Known, view: SchemaView, unknown: UnknownValue[], path: UnknownValue["path"] = []): Json {
  if (known.kind === "literal") return known.value;
  if (known.kind === "list") return known.items.map((item, i) => toJson(item, view.item(i), unknown, [...path, i]));
  if (known.kind === "map") {
    return Object.fromEntries(
      known.entries.map(([name, item]) => [name, toJson(item, view.property(name), unknown, [...path, name])]),
    );
  }
  if (known.text !== undefined) return known.whole ? coerce(known.text, view) : known.text;
  unknown.push({ path, anyType: known.whole });
  return "";
}

/** Fills templates in, and tells `fault` of those that no run could fill in. */
export class Filler {
  constructor(readonly scope: Scope, readonly fault: (failure: Failure) => void) {}

  /** What `compute` gives, or `undefined` where a variable has no value yet. The flow of variables judges those. */
  attempt<T>(compute: () => T): T | undefined {
    try {
      return compute();
    } catch (error) {
      const failures = failuresOf(error);
      if (!isUnset(error) && failures[0].code !== "variable_not_defined") {
        failures.forEach(this.fault);
      }
    }
  }

  text(template: Template): string | undefined {
    return this.attempt(() => expand(template, this.scope));
  }

  /** A loop's items. Where only a run can know the list, there is one unknown item. */
  items({ items, span }: NonNullable<Step["loop"]>): (string | undefined)[] {
    const expanded = (value: ValueTemplate): string | undefined =>
      this.attempt(() => textOf(expandValue(value, this.scope)));
    if (items.kind === "list") return items.items.map(expanded);
    const actual = expanded(items), list = tryParseJson(actual ?? "");
    if (Array.isArray(list)) return list.map(textOf);
    if (actual !== undefined) this.fault(createFailure(EXIT.failed, "loop needs a JSON array", { span, actual }));
    return [undefined];
  }

  value(value: ValueTemplate): Known {
    if (value.kind === "literal") return value;
    if (value.kind === "text") {
      return { kind: "text", text: this.text(value.template), whole: isWholeTemplate(value.template) };
    }
    if (value.kind === "list") return { kind: "list", items: value.items.map((item) => this.value(item)) };
    return { kind: "map", entries: value.entries.map(([name, item]) => [name, this.value(item)]) };
  }
}
