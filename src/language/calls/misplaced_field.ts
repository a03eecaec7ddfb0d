/** A key that looks like a step's field, inside a map of data. Only a schema can tell that it is a real argument. */
import { createFailure, EXIT, type Failure } from "../../base/errors.ts";
import type { JsonPath } from "../../base/json_compare.ts";
import type { Span } from "../../base/source.ts";
import { type SchemaView, viewOf } from "../../schema/view.ts";
import { viewAt } from "../yaml/respelled.ts";

export interface MisplacedField {
  /** Leads to the map that has it. */
  path: JsonPath;
  name: string;
  /** Whether data seldom has this name. That is so for `expect` and `grab`, and not for `when` and `contains`. */
  isRare: boolean;
  span: Span;
}

export function misplacedWarning({ name, span }: MisplacedField, parent: string): Failure {
  const problem = `${name} is inside ${parent}, so it does nothing for the step`;
  return createFailure(EXIT.failed, `${problem}; move it out, or quote the key if it belongs there`, { span });
}

/** Whether a schema gives no reason to take the key for an argument. */
export function isMisplaced({ path, name, isRare }: MisplacedField, schema: SchemaView): boolean {
  const view = viewAt(schema, path);
  if (view.propertyNames.includes(name) || view.required.includes(name)) return false;
  if (name === "expect") return true;
  // Deeper down, a map that takes any name holds the author's own data.
  const takesAnyName = view.propertyNames.length === 0 || view.property(name) !== viewOf(undefined) ||
    view.keyword("additionalProperties") === true;
  return takesAnyName ? isRare && path.length === 0 : true;
}

export function misplacedArgumentWarnings(fields: MisplacedField[] | undefined, schema: SchemaView): Failure[] {
  return (fields ?? []).filter((field) => isMisplaced(field, schema)).map((field) => misplacedWarning(field, "args"));
}
