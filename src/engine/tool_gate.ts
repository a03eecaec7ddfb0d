/** What is checked before a tool is called: that it exists, is allowed, and gets its required arguments. */
import { EXIT, failuresOf, messageOf, runError } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { closest, didYouMean } from "../base/suggest.ts";
import { plural } from "../base/text.ts";
import { viewOf } from "../schema/view.ts";
import type { RequestOptions, Session } from "../mcp/protocol/types.ts";
import { misspeltArgument } from "./near_miss.ts";

/** How strict to be. */
export interface Gate {
  /** Only a read-only tool may pass. */
  safe: boolean;
  /** The step wants to see the server refuse, so an unknown tool passes. */
  expectsError: boolean;
  warn(message: string): void;
}

/** Whether a tool's definition says that it changes nothing. */
export function isReadOnly(tool: JsonObject | undefined): boolean {
  return isObject(tool?.annotations) && tool.annotations.readOnlyHint === true;
}

/** The failure for what `--safe` does not allow. */
export function refusedAsUnsafe(why: string): Error {
  return runError(`refused under --safe: ${why}`, {
    hint: "set allow_destructive: true to run it all the same",
    code: "unsafe",
  });
}

/** A tool's definition, where the call may go ahead. Without a list to be had it goes ahead unchecked, unless `safe`. */
export async function findTool(
  session: Session,
  name: string,
  gate: Gate,
  options: RequestOptions,
): Promise<JsonObject | undefined> {
  let tools: ReadonlyMap<string, JsonObject>;
  try {
    tools = await session.tools(options);
    if (!tools.has(name)) tools = await session.tools({ ...options, fresh: true });
  } catch (error) {
    const [{ exit, code }] = failuresOf(error);
    if (!session.alive || options.signal?.aborted || exit !== EXIT.failed || code === "timeout") throw error;
    if (gate.safe) throw refusedAsUnsafe(`the server's tools cannot be listed: ${messageOf(error)}`);
    gate.warn(`arguments and output are not held against any schema: ${messageOf(error)}`);
    return undefined;
  }
  const tool = tools.get(name);
  if (!tool && (gate.safe || !gate.expectsError)) {
    throw runError(`the server has no tool "${name}"`, {
      hint: didYouMean(name, tools.keys(), "tools"),
      code: "unknown_tool",
    });
  }
  if (gate.safe && !isReadOnly(tool)) throw refusedAsUnsafe(`the tool "${name}" is not marked read-only`);
  return tool;
}

/** Warns of an argument that seems to misspell an optional one. */
export function warnOfStrangers(tool: JsonObject, args: JsonObject, gate: Gate): void {
  const { propertyNames: known, required } = viewOf(tool.inputSchema);
  for (const name in args) {
    if (known.includes(name)) continue;
    const meant = closest(name, known.filter((each) => !Object.hasOwn(args, each) && !required.includes(each)));
    if (meant) gate.warn(`the tool "${tool.name}" names no argument "${name}"; did you mean "${meant}"?`);
  }
}

/** Fails where a required argument is missing, and warns of one that seems to misspell an optional one. */
export function requireArguments(tool: JsonObject, args: JsonObject, gate: Gate): void {
  const view = viewOf(tool.inputSchema);
  const missing = view.required.filter((name) => !Object.hasOwn(args, name));
  if (missing.length === 0) return warnOfStrangers(tool, args, gate);
  const slip = misspeltArgument(view, args);
  throw runError(
    `the tool "${tool.name}" lacks ${plural(missing.length, "required argument")}: ${missing.join(", ")}`,
    {
      hint: slip ? `did you mean "${slip.meant}" for "${slip.given}"?` : `it takes ${view.propertyNames.join(", ")}`,
      code: "missing_argument",
    },
  );
}
