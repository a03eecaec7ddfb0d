/** Calls to the read-only tools, with arguments made from their schemas. No other tool is ever called. */
import { failuresOf } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import { isErrorResult } from "../../engine/output.ts";
import { isReadOnly } from "../../engine/tool_gate.ts";
import { headerFault, marksOf } from "../../mcp/transport/http/mirrored_headers.ts";
import { sampleArguments } from "../../schema/sample.ts";
import { schemaViolations } from "../../schema/validate.ts";
import { viewOf } from "../../schema/view.ts";
import { inTurn } from "./check.ts";
import { Broken, type Exchange } from "./exchange.ts";
import { firstFew, type Item, itemsOf } from "./listings.ts";
import type { Probe } from "./probe.ts";

/** One call, with what answered it or why nothing did. */
export interface ToolCall {
  tool: Item;
  args: JsonObject;
  outcome: Exchange | Broken;
}

/** Whether a call got a final result that is no error. */
export function succeeded(call: ToolCall): call is ToolCall & { outcome: Exchange & { result: JsonObject } } {
  const result = call.outcome instanceof Broken ? undefined : call.outcome.result;
  return result !== undefined && !isErrorResult(result) && (result.resultType ?? "complete") === "complete";
}

/** Whether a tool runs only as a task. */
export function needsTask({ value: { execution } }: Item): boolean {
  return isObject(execution) && execution.taskSupport === "required";
}

/** The tools that may be called. A name that is listed twice may stand for either tool, so both must be read-only. */
export async function readOnlyTools(probe: Probe): Promise<Item[]> {
  const tools = await itemsOf(probe, "tools");
  const barred = new Set(tools.filter(({ value }) => !isReadOnly(value)).map(({ key }) => key));
  if (barred.size > 0) {
    probe.remarks.add(`${plural(barred.size, "tool")} not called: only those with readOnlyHint: true are`);
  }
  return tools.filter(({ key }) => !barred.has(key));
}

/** Whether arguments break a schema. `undefined` where it cannot be evaluated. */
function breaks(schema: Json | undefined, args: JsonObject): Promise<boolean | undefined> {
  return schemaViolations(schema ?? {}, args).then((faults) => faults.length > 0, () => undefined);
}

/** Whether a call's arguments are known to fit its tool's schema. */
export async function isValid({ tool, args }: ToolCall): Promise<boolean> {
  return await breaks(tool.value.inputSchema, args) === false;
}

/** The required arguments, and 1 for each optional number that defaults to more: a count or a duration, kept small. */
export async function argumentsFor({ value: { inputSchema } }: Item): Promise<JsonObject> {
  const view = viewOf(inputSchema);
  let args = sampleArguments(inputSchema);
  for (const name of view.propertyNames.filter((name) => !Object.hasOwn(args, name))) {
    const { default: usual } = view.property(name), smaller = { ...args, [name]: 1 };
    if (typeof usual === "number" && usual > 1 && await breaks(inputSchema, smaller) === false) args = smaller;
  }
  return args;
}

async function call(probe: Probe, tool: Item, args: JsonObject): Promise<ToolCall> {
  probe.marks.set(tool.key, headerFault(tool.value) ? [] : marksOf(tool.value));
  const meta = { progressToken: `progress-${probe.exchanges.length}` };
  const outcome = await probe.ask("tools/call", { name: tool.key, arguments: args }, { meta })
    .catch((error) => {
      if (error instanceof Broken) return error;
      const [{ httpStatus, message, notes }] = failuresOf(error);
      return httpStatus === 403 ? new Broken(message, { frames: [] }, notes, true) : Promise.reject(error);
    });
  return { tool, args, outcome };
}

/** One call to each read-only tool, with arguments that fit its schema as far as we can make them. */
export function goodCalls(probe: Probe): Promise<ToolCall[]> {
  return probe.once(goodCalls, async () => {
    const callable = firstFew(
      probe,
      (await readOnlyTools(probe)).filter((tool) => !needsTask(tool)),
      "read-only tools",
    );
    return await inTurn(callable, async (tool) => [await call(probe, tool, await argumentsFor(tool))]);
  });
}

/** A value that no lenient server would take for one of these types, as it might take "1" for a number. */
const misfit = (types: readonly string[]): Json =>
  types.includes("object") || types.includes("array") ? true : { wrong: "type" };

/** One call with an argument of the wrong type, to each tool that took the right ones. */
export function wrongCalls(probe: Probe): Promise<(ToolCall & { argument: string })[]> {
  return probe.once(
    wrongCalls,
    async () =>
      await inTurn((await goodCalls(probe)).filter(succeeded), async ({ tool, args }) => {
        const schema = tool.value.inputSchema, view = viewOf(schema);
        if (await breaks(schema, args) !== false) return [];
        for (const argument of new Set([...view.required, ...view.propertyNames])) {
          const { types } = view.property(argument), wrong = types && { ...args, [argument]: misfit(types) };
          if (wrong && await breaks(schema, wrong)) return [{ ...await call(probe, tool, wrong), argument }];
        }
        return [];
      }),
  );
}
