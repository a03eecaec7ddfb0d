/** Validates the questions against the live server, before the model costs any time or money. */
import { createFailure, EXIT, type Failure, type FailureDetails, OcarinaError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { viewOf } from "../../schema/view.ts";
import type { FunctionCatalog } from "./functions.ts";
import { findPatternProblems } from "./pattern_arguments.ts";
import type { Question } from "./question.ts";

/** Throws for each pattern that no call could match. A misspelt `forbidden`, for example, would always pass. */
export async function validateQuestions(questions: readonly Question[], catalog: FunctionCatalog): Promise<void> {
  const failures: Failure[] = [];
  const report = (message: string, details: FailureDetails) =>
    failures.push(createFailure(EXIT.usage, message, details));
  const functions = await catalog.list();
  const byName = new Map(functions.map((each) => [each.name, each]));
  const suggest = (name: string): string => didYouMean(name, byName.keys(), "tools");
  for (const name of catalog.allowedTools) {
    if (!byName.has(name)) report(`--allow: the server has no tool "${name}"`, { hint: suggest(name) });
  }
  if (!functions.some(({ offered }) => offered)) {
    const hint = `add --allow TOOL for each that a model may run; ${suggest("")}`;
    report("none of the server's tools is marked read-only, so there is none to offer", { hint });
  }
  for (const { first, tools, order, forbidden, resources } of questions) {
    for (const pattern of [...first, ...tools, ...order, ...forbidden]) {
      const { tool, args = {}, span } = pattern;
      const target = byName.get(tool);
      if (!target) report(`the server has no tool "${tool}"`, { span, hint: suggest(tool) });
      else if (!target.offered && !forbidden.includes(pattern)) {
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
