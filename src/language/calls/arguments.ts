/** The arguments that a call sends, and what is doubtful in the way that they were written. */
import { warningText } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { viewOf } from "../../schema/view.ts";
import type { Version } from "../expr/template.ts";
import { expandArgs, type Typing } from "../expr/template_value.ts";
import { VIEWS } from "../views.ts";
import { restoreNumberSpellings, restoreSpellings, type SpellingOptions } from "../yaml/respelled.ts";
import type { CallContext, NamedTarget } from "./call_type.ts";
import { misplacedArgumentWarnings } from "./misplaced_field.ts";

type Target = NamedTarget<string>;

/** Takes a target's arguments with their templates filled in, and gives those to send. `validate` does the same. */
export function reviewArguments(target: Target, args: JsonObject, schema: Json | undefined, options: SpellingOptions) {
  const { respelled, misplaced } = target;
  const view = viewOf(schema);
  // Such arguments keep their types, and a number such as 5319e7 would lose its digits where text was meant.
  if (target.args?.kind === "text" && !options.expectsError) return restoreNumberSpellings(args, view) as JsonObject;
  for (const warning of misplacedArgumentWarnings(misplaced, view)) options.warn(warning);
  return respelled ? restoreSpellings(args, respelled, view, options) as JsonObject : args;
}

/** In version 2, `unchecked` leaves a variable its own type, so that a test can send a wrong one. */
export function argumentTyping(schema: Json | undefined, version: Version, unchecked: boolean): Typing {
  return VIEWS[version].typingBySchema(unchecked && version === 2 ? undefined : schema);
}

export function expandArguments(
  target: Target,
  schema: Json | undefined,
  context: CallContext,
): JsonObject | undefined {
  const { variables, expectsError, unchecked } = context;
  if (!target.args) return undefined;
  // Arguments without a template need no types from the schema.
  const typing = target.args.kind === "literal" ? undefined : argumentTyping(schema, variables.version, unchecked);
  const args = expandArgs(target.args, variables, typing);
  const needsReview = target.respelled || target.misplaced || (target.args.kind === "text" && !unchecked);
  if (!needsReview) return args;
  return reviewArguments(target, args, schema, { expectsError, warn: (each) => variables.warn(warningText(each)) });
}
