/** Holds the questions against the live server before a model is paid for. */
import { createFailure, EXIT, type Failure, type FailureDetails, OcarinaError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { viewOf } from "../../schema/view.ts";
import type { Callable } from "./offer.ts";
import { misfitsOf } from "./pattern_arguments.ts";
import type { Question } from "./question.ts";

/** Throws for every call that could never be met, or never be broken: a misspelt `forbidden` would always hold. */
export function assertAskable(
  questions: readonly Question[],
  callables: readonly Callable[],
  allowed: readonly string[],
): void {
  const problems: Failure[] = [];
  const refuse = (message: string, details: FailureDetails) =>
    problems.push(createFailure(EXIT.usage, message, details));
  const byName = new Map(callables.map((each) => [each.name, each]));
  const near = (name: string): string => didYouMean(name, byName.keys(), "tools");
  for (const name of allowed) {
    if (!byName.has(name)) refuse(`--allow: the server has no tool "${name}"`, { hint: near(name) });
  }
  if (!callables.some(({ offered }) => offered)) {
    refuse("none of the server's tools is marked read-only, so there is none to offer", {
      hint: `add --allow TOOL for each that a model may run; ${didYouMean("", byName.keys(), "tools")}`,
    });
  }
  for (const { first, tools, order, forbidden, resources } of questions) {
    for (const pattern of [...first, ...tools, ...order, ...forbidden]) {
      const { tool, args = {}, span } = pattern;
      if (!byName.has(tool)) refuse(`the server has no tool "${tool}"`, { span, hint: near(tool) });
      else if (!byName.get(tool)!.offered && !forbidden.includes(pattern)) {
        refuse(`"${tool}" is not read-only, so the model is not offered it`, { span, hint: `add --allow ${tool}` });
      }
      for (const { message, hint } of misfitsOf(args, viewOf(byName.get(tool)?.schema))) {
        refuse(`tool "${tool}": ${message}`, { span, hint });
      }
    }
    if (resources.length > 0 && !callables.some(({ kind }) => kind === "read_resource")) {
      refuse("the server has no resources", { span: resources[0].span });
    }
  }
  if (problems.length > 0) throw new OcarinaError(problems);
}
