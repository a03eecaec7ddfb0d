/** Validates the questions against the live server, before the model costs any time or money. */
import { createFailure, EXIT, type Failure, type FailureDetails, OcarinaError } from "../../base/errors.ts";
import { isCollection, isObject, type Json } from "../../base/json.ts";
import { type JsonPath, pathText, sameJson } from "../../base/json_compare.ts";
import { didYouMean } from "../../base/suggest.ts";
import type { Host } from "../../process/host.ts";
import { allows, schemaTypeOf } from "../../schema/types.ts";
import { type SchemaView, viewOf } from "../../schema/view.ts";
import type { FunctionCatalog } from "./functions.ts";
import type { Question } from "./question.ts";

type PatternProblem = { message: string; hint?: string };

/** Unlike JSON Schema, this takes a schema that lists properties as closed unless it says otherwise. */
function allowsProperty(view: SchemaView, name: string): boolean {
  if (view.propertyNames.includes(name) || view.required.includes(name)) return true;
  if (view.property(name) !== viewOf(undefined)) return true;
  const additional = view.keyword("additionalProperties");
  return additional === undefined ? view.keyword("properties") === undefined : additional !== false;
}

/** Finds the names, types and enum values that no valid call can have, at any depth. A pattern may omit any argument. */
export function findPatternProblems(value: Json, view: SchemaView, path: JsonPath = []): PatternProblem[] {
  const argument = `the argument "${pathText(path)}"`;
  const type = schemaTypeOf(value);
  if (path.length > 0 && view.types && !allows(view.types, type)) {
    const hint = view.types.includes("string") && !isCollection(value) ? "quote it to make it text" : undefined;
    return [{ message: `${argument} must be ${view.types.join(" or ")}, not ${type}`, hint }];
  }
  if (Array.isArray(value)) return value.flatMap((item, i) => findPatternProblems(item, view.item(i), [...path, i]));
  if (isObject(value)) {
    return Object.keys(value).flatMap((name) => {
      if (allowsProperty(view, name)) return findPatternProblems(value[name]!, view.property(name), [...path, name]);
      const hint = didYouMean(name, view.propertyNames, "arguments");
      return { message: `the schema does not name the argument "${pathText([...path, name])}"`, hint };
    });
  }
  if (!view.enum || view.enum.some((each) => sameJson(each, value))) return [];
  return [{ message: `${argument} must be one of ${view.enum.map((each) => JSON.stringify(each)).join(", ")}` }];
}

const hiddenText = (tool: string): string => `the server hides "${tool}" from models, with a visibility in its _meta`;

/** Throws for each pattern that no call could match. A typo in `forbidden`, for example, would always pass. */
export async function validateQuestions(
  questions: readonly Question[],
  catalog: FunctionCatalog,
  warn: Host["warn"],
): Promise<void> {
  const failures: Failure[] = [];
  const report = (message: string, details: FailureDetails) =>
    failures.push(createFailure(EXIT.usage, message, details));
  const functions = await catalog.list();
  const byName = new Map(functions.map((each) => [each.name, each]));
  const suggest = (name: string): string => didYouMean(name, byName.keys(), "tools");
  for (const name of catalog.allowedTools) {
    if (!byName.has(name)) report(`--allow: the server has no tool "${name}"`, { hint: suggest(name) });
    if (byName.get(name)?.hidden) warn(`--allow has no effect: ${hiddenText(name)}`);
  }
  const visible = functions.filter(({ hidden }) => !hidden);
  if (visible.length === 0) {
    report("the server hides all its tools from models, with a visibility in their _meta", {});
  } else if (!visible.some(({ offered }) => offered)) {
    const names = visible.map(({ name }) => name);
    const hint = `add --allow TOOL for each that a model may run; ${didYouMean("", names, "tools")}`;
    const which = visible.length < functions.length ? "tools for models" : "tools";
    report(`none of the server's ${which} is marked read-only, so there is none to offer`, { hint });
  }
  for (const { first, tools, order, forbidden, resources } of questions) {
    for (const pattern of [...first, ...tools, ...order, ...forbidden]) {
      const { tool, args = {}, span } = pattern;
      const target = byName.get(tool);
      const isExpected = !forbidden.includes(pattern);
      if (!target) report(`the server has no tool "${tool}"`, { span, hint: suggest(tool) });
      else if (isExpected && target.hidden) report(hiddenText(tool), { span });
      else if (isExpected && !target.offered) {
        report(`"${tool}" is not read-only, so the model is not offered it`, { span, hint: `add --allow ${tool}` });
      }
      for (const { message, hint } of findPatternProblems(args, viewOf(target?.schema))) {
        report(`tool "${tool}": ${message}`, { span, hint });
      }
    }
    if (resources.length > 0 && !functions.some(({ kind }) => kind === "read_resource")) {
      report("the server has no resources", { span: resources[0].span });
    }
  }
  if (failures.length > 0) throw new OcarinaError(failures);
}
