/** Calls to the read-only tools, with arguments made from their schemas. No other tool is ever called. */
import { failuresOf, unreachableError } from "../../base/errors.ts";
import { type JsonObject, objectsIn } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import { looksLikeError } from "../../mcp/protocol/error_body.ts";
import { ERROR_CODE } from "../../mcp/protocol/messages.ts";
import { isErrorResult, isReadOnly } from "../../mcp/protocol/result_text.ts";
import * as tasks from "../../mcp/protocol/tasks.ts";
import { annotationProblem, annotationsOf } from "../../mcp/transport/http/mirrored_headers.ts";
import { sampleArguments } from "../../schema/sample.ts";
import { findViolations } from "../../schema/validate.ts";
import { viewOf } from "../../schema/view.ts";
import { Exchange, joinEvidence, NoAnswerError, orNoAnswer, TolerableError } from "./exchange.ts";
import { limitItems, type ListItem, listItems } from "./lists.ts";
import { oncePerServer, type RequestOptions, type ServerUnderTest } from "./server.ts";

export type TrialCall<Outcome = Exchange | NoAnswerError> = { tool: ListItem; args: JsonObject; exchange: Outcome };

/** Whether a call got a final result that is not an error. */
export function succeeded(call: TrialCall): call is TrialCall<Exchange> {
  return call.exchange instanceof Exchange && call.exchange.isComplete && !isErrorResult(call.exchange.result!);
}

/** Whether a call succeeded, with a text that does not read as an error either. */
export function gaveData(call: TrialCall): boolean {
  if (!succeeded(call)) return false;
  const texts = objectsIn(call.exchange.result!.content).map(({ text }) => text);
  return !texts.some((text) => typeof text === "string" && looksLikeError(text));
}

export function taskSupportOf({ value }: ListItem): "forbidden" | "optional" | "required" {
  const support = tasks.taskSupportOf(value);
  return support === "optional" || support === "required" ? support : "forbidden";
}

export const requiresTask = (tool: ListItem): boolean => taskSupportOf(tool) === "required";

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

async function sendCall(server: ServerUnderTest, tool: ListItem, args: JsonObject): Promise<Exchange | NoAnswerError> {
  server.headerAnnotations.set(tool.key, annotationProblem(tool.value) ? [] : annotationsOf(tool.value));
  const meta = { progressToken: `progress-${server.exchanges.length}` };
  try {
    return await server.request("tools/call", { name: tool.key, arguments: args }, { meta });
  } catch (error) {
    if (error instanceof NoAnswerError) return error;
    const [{ httpStatus, message, notes }] = failuresOf(error);
    if (httpStatus !== 403) throw error;
    // Our credentials may not cover this one tool.
    return new TolerableError(message, { frames: [] }, notes);
  }
}

/** Gives up on a server that a new connection does not revive, such as one at a URL that a tool has blocked. */
async function requireRecovery(server: ServerUnderTest, tool: ListItem): Promise<void> {
  try {
    await server.harmlessRequest();
  } catch (error) {
    server.options.host.signal.throwIfAborted();
    const { connection } = server;
    if (!(error instanceof NoAnswerError) && error !== connection.fatalError) throw error;
    const [{ message, notes }] = failuresOf(error);
    const cause = error instanceof NoAnswerError ? error.message : message;
    connection.fatalError = unreachableError(`the server is gone since the call to "${tool.key}": ${cause}`, { notes });
    throw connection.fatalError;
  }
}

/** Calls a tool, and makes sure that the server still answers, so that the next tool is not blamed for this one. */
async function callTool(server: ServerUnderTest, tool: ListItem, args: JsonObject): Promise<TrialCall> {
  let exchange = await sendCall(server, tool, args);
  if (exchange instanceof Exchange) {
    const probe = await orNoAnswer(server.probe());
    if (probe instanceof NoAnswerError) {
      const evidence = joinEvidence(exchange, probe.evidence);
      exchange = new NoAnswerError(`after its reply, ${probe.message}`, evidence, probe.notes);
    }
  }
  if (exchange instanceof NoAnswerError) await requireRecovery(server, tool);
  return { tool, args, exchange };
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

export async function callsWithAnswer(server: ServerUnderTest): Promise<TrialCall[]> {
  return (await sampleCalls(server)).filter(({ exchange }) => exchange instanceof Exchange);
}

export function reportedProgress({ exchange }: TrialCall<Exchange>): boolean {
  return exchange.responseIncludes('"notifications/progress"');
}

/** A call that has worked, for a check that needs one running. A tool that reports progress is likely to last. */
export async function repeatableCall(server: ServerUnderTest): Promise<TrialCall<Exchange> | undefined> {
  const calls = await successfulCalls(server);
  return calls.find(reportedProgress) ?? calls[0];
}

export function repeatCall(server: ServerUnderTest, call: TrialCall, options?: RequestOptions): Promise<Exchange> {
  const meta = { progressToken: `progress-${server.exchanges.length}`, ...options?.meta };
  return server.request("tools/call", { name: call.tool.key, arguments: call.args }, { ...options, meta });
}

/** The calls that got past the protocol to the tool, whether or not the tool then failed. */
export async function callsThatRan(server: ServerUnderTest): Promise<TrialCall<Exchange>[]> {
  return (await sampleCalls(server)).filter((call): call is TrialCall<Exchange> =>
    call.exchange instanceof Exchange && (call.exchange.isComplete || call.exchange.code === ERROR_CODE.internal)
  );
}

/** What a call came to, without the words that have digits: ids, times and durations differ from call to call. */
function answerOf({ exchange }: TrialCall): string {
  if (exchange instanceof NoAnswerError) return "no answer";
  const { result, error, outcome } = exchange;
  const words = JSON.stringify([error?.message, result?.content, result?.structuredContent]).split(/[^\w-]+/);
  return [outcome, ...words.filter((word) => !/\d/.test(word))].join(" ");
}

/**
 * One call with an argument of the wrong type to each tool, also where the valid call failed: a server validates
 * arguments before it needs its backend. A call that fails just as the valid one did shows nothing, and is left out.
 */
export const wrongTypeCalls = oncePerServer(async (server) => {
  const calls: (TrialCall & { argument: string })[] = [];
  const undecided: string[] = [];
  for (const validCall of await sampleCalls(server)) {
    const { tool, args } = validCall;
    if (await validity(tool, args) !== "valid") continue;
    const view = viewOf(tool.value.inputSchema);
    for (const argument of new Set([...view.required, ...view.propertyNames])) {
      const { types } = view.property(argument);
      if (!types) continue;
      // No lenient server would convert these values, as it might convert "1" to a number.
      const wrongValue = types.includes("object") || types.includes("array") ? true : { wrong: "type" };
      const wrongArgs = { ...args, [argument]: wrongValue };
      if (await validity(tool, wrongArgs) !== "invalid") continue;
      const call = await callTool(server, tool, wrongArgs);
      if (!succeeded(validCall) && answerOf(call) === answerOf(validCall)) undecided.push(tool.key);
      else calls.push({ ...call, argument });
      break;
    }
  }
  const names = undecided.join(", ");
  const remark = `the validation of ${names} was not seen: a wrong argument failed just as valid ones did`;
  if (undecided.length > 0) server.remarks.add(remark);
  return calls;
});
