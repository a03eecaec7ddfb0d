/** What a caller gets back. */
import type { Failure } from "../../base/errors.ts";
import { isObject, type JsonObject, tryParseJson } from "../../base/json.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { plural, truncate } from "../../base/text.ts";
import type { StepResult } from "../../engine/run.ts";

/** How many failed steps are told, and how much of each text. */
export const MOST_TOLD = 5;
const LONGEST = 2000;

/** A value as a result. A JSON object is structured content too. */
export function valueResult(value: string, redactor: Redactor): JsonObject {
  const json = /^\s*[{[]/.test(value) ? tryParseJson(value) : undefined;
  let text = redactor.mask(value), masked = json;
  // Masking JSON as text could break it, such as where a number is secret.
  if (json !== undefined && text !== value) text = JSON.stringify(masked = redactor.maskJson(json));
  return { content: [{ type: "text", text }], structuredContent: isObject(masked) ? masked : undefined };
}

/** An error that a model can read and act on. */
export function errorResult(text: string): JsonObject {
  return { content: [{ type: "text", text }], isError: true };
}

/** Notes stay out: a kept server's stderr may hold what earlier callers sent. So do the rondo's path and source. */
function reason({ message, expected, actual }: Failure, redactor: Redactor): string {
  const shown = (label: string, text?: string): string[] =>
    text === undefined ? [] : [label + truncate(redactor.mask(text), LONGEST)];
  return [...shown("", message), ...shown("expected: ", expected), ...shown("actual: ", actual)].join("\n");
}

/** The first failed steps, each with its reasons, and how many there were in all. */
export function failedResult(steps: readonly StepResult[], count: number, redactor: Redactor): JsonObject {
  const told = steps.map(({ name, failures }) =>
    `step "${truncate(redactor.mask(name), LONGEST)}" failed: ${
      failures.map((each) => reason(each, redactor)).join("\n")
    }`
  );
  if (count > steps.length) told.push(`and ${plural(count - steps.length, "more failed step")}`);
  return errorResult(told.join("\n\n"));
}
