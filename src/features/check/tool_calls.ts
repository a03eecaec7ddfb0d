/** Calls to the read-only tools, with arguments made from their schemas. No other tool is ever called. */
import { failuresOf } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import { isErrorResult, isReadOnly } from "../../mcp/protocol/result_text.ts";
import { annotationProblem, annotationsOf } from "../../mcp/transport/http/mirrored_headers.ts";
import { sampleArguments } from "../../schema/sample.ts";
import { findViolations } from "../../schema/validate.ts";
import { viewOf } from "../../schema/view.ts";
import { Exchange, NoAnswerError, TolerableError } from "./exchange.ts";
import { limitItems, type ListItem, listItems } from "./lists.ts";
import { oncePerServer, type ServerUnderTest } from "./server.ts";

type TrialCall<Outcome = Exchange | NoAnswerError> = { tool: ListItem; args: JsonObject; exchange: Outcome };

/** Whether a call got a final result that is not an error. */
export function succeeded(call: TrialCall): call is TrialCall<Exchange> {
  return call.exchange instanceof Exchange && call.exchange.isComplete && !isErrorResult(call.exchange.result!);
}

export function requiresTask({ value: { execution } }: ListItem): boolean {
  return isObject(execution) && execution.taskSupport === "required";
}

/** A name that is listed twice may stand for either tool, so both must be read-only. */
export async function readOnlyTools(server: ServerUnderTest): Promise<ListItem[]> {
  const tools = await listItems(server, "tools");
  const unsafe = new Set(tools.filter(({ value }) => !isReadOnly(value)).map(({ key }) => key));
  const remark = `${plural(unsafe.size, "tool")} not called: only those with readOnlyHint: true are`;
  if (unsafe.size > 0) server.remarks.add(remark);
  return tools.filter(({ key }) => !unsafe.has(key));
}

/** Arguments are of `unknown` validity if the tool's schema cannot be evaluated. */
export async function validity(tool: ListItem, args: JsonObject): Promise<"valid" | "invalid" | "unknown"> {
  const violations = await findViolations(tool.value.inputSchema ?? {}, args).catch(() => undefined);
  if (!violations) return "unknown";
  return violations.length > 0 ? "invalid" : "valid";
}

/** The required arguments, and 1 for each optional number that defaults to more, to keep counts and durations small. */
export async function makeArguments(tool: ListItem): Promise<JsonObject> {
  const view = viewOf(tool.value.inputSchema);
  let args = sampleArguments(tool.value.inputSchema);
  for (const name of view.propertyNames) {
    const defaultValue = view.property(name).default;
    if (Object.hasOwn(args, name) || typeof defaultValue !== "number" || defaultValue <= 1) continue;
    const smaller = { ...args, [name]: 1 };
    if (await validity(tool, smaller) === "valid") args = smaller;
  }
  return args;
}

async function callTool(server: ServerUnderTest, tool: ListItem, args: JsonObject): Promise<TrialCall> {
  server.headerAnnotations.set(tool.key, annotationProblem(tool.value) ? [] : annotationsOf(tool.value));
  const meta = { progressToken: `progress-${server.exchanges.length}` };
  try {
    return { tool, args, exchange: await server.request("tools/call", { name: tool.key, arguments: args }, { meta }) };
  } catch (error) {
    if (error instanceof NoAnswerError) return { tool, args, exchange: error };
    const [{ httpStatus, message, notes }] = failuresOf(error);
    if (httpStatus !== 403) throw error;
    // Our credentials may not cover this one tool.
    return { tool, args, exchange: new TolerableError(message, { frames: [] }, notes) };
  }
}

/** One call to each read-only tool, with arguments that are as valid as we can make them. */
export const sampleCalls = oncePerServer(async (server) => {
  const tools = (await readOnlyTools(server)).filter((tool) => !requiresTask(tool));
  const calls: TrialCall[] = [];
  for (const tool of limitItems(server, tools, "read-only tools")) {
    calls.push(await callTool(server, tool, await makeArguments(tool)));
  }
  return calls;
});

export const successfulCalls = async (server: ServerUnderTest) => (await sampleCalls(server)).filter(succeeded);

/** One call with an argument of the wrong type, to each tool that accepted valid arguments. */
export const wrongTypeCalls = oncePerServer(async (server) => {
  const calls: (TrialCall & { argument: string })[] = [];
  for (const { tool, args } of await successfulCalls(server)) {
    if (await validity(tool, args) !== "valid") continue;
    const view = viewOf(tool.value.inputSchema);
    for (const argument of new Set([...view.required, ...view.propertyNames])) {
      const { types } = view.property(argument);
      if (!types) continue;
      // No lenient server would convert these values, as it might convert "1" to a number.
      const wrongValue = types.includes("object") || types.includes("array") ? true : { wrong: "type" };
      const wrongArgs = { ...args, [argument]: wrongValue };
      if (await validity(tool, wrongArgs) !== "invalid") continue;
      calls.push({ ...await callTool(server, tool, wrongArgs), argument });
      break;
    }
  }
  return calls;
});
