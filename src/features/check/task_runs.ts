/** Runs read-only tools as tasks, in both designs, and keeps every exchange for the checks to read. */
import { formatDuration } from "../../base/duration.ts";
import { isObject, type JsonObject, objectsIn } from "../../base/json.ts";
import { META_PREFIX, metaOf, paramsOf } from "../../mcp/protocol/messages.ts";
import { hasTasksExtension, isFinalStatus, TASKS_EXTENSION } from "../../mcp/protocol/tasks.ts";
import type { Exchange } from "./exchange.ts";
import type { ListItem } from "./lists.ts";
import { oncePerServer, type ServerUnderTest } from "./server.ts";
import { callsWithAnswer, makeArguments, readOnlyTools, repeatCall, taskSupportOf } from "./tool_calls.ts";

/** The `_meta` of a request that declares the extension. */
export const WITH_EXTENSION = { [META_PREFIX + "clientCapabilities"]: { extensions: { [TASKS_EXTENSION]: {} } } };

export function declaresTasks({ message }: Exchange): boolean {
  return hasTasksExtension(metaOf(paramsOf(message))[META_PREFIX + "clientCapabilities"]);
}

/** Tasks are slow by design, so only this many tools run as one, and each gets this long to end. */
const MAX_TASK_TOOLS = 3;
const MAX_TASK_MS = 10_000;

const TTL_MS = 300_000;
const MIN_POLL_MS = 50;
const DEFAULT_POLL_MS = 500;
const MAX_LIST_PAGES = 100;

/** One call that asked for a task, or got one. Where the reply has no task id, nothing followed it. */
export interface TaskRun {
  tool: string;
  creation: Exchange;
  taskId?: string;
  /** Each `tasks/get`, in order. */
  polls: Exchange[];
  /** The `tasks/result` that was answered, and the poll right after it. */
  result?: Exchange;
  pollAfterResult?: Exchange;
  /** The pages of `tasks/list`, if we got all of them while the task was there. */
  listing?: Exchange[];
  /** A `tasks/cancel` for a task that was running when we last saw it, or one for a task that had ended. */
  cancellation?: Exchange;
  lateCancellation?: Exchange;
}

export const hasEnded = (task: JsonObject | undefined): boolean => isFinalStatus(task?.status);

/** The task in a reply. Only 2025-11-25 wraps a new one in `task`. */
export function taskIn({ method, result }: Exchange): JsonObject | undefined {
  if (method !== "tools/call" || result?.resultType === "task") return result;
  return isObject(result?.task) ? result.task : undefined;
}

function runOf(tool: string, creation: Exchange): TaskRun {
  const taskId = taskIn(creation)?.taskId;
  return { tool, creation, taskId: typeof taskId === "string" ? taskId : undefined, polls: [] };
}

function requestAbout(server: ServerUnderTest, method: string, { taskId }: TaskRun): Promise<Exchange> {
  return server.request(method, { taskId }, { meta: server.stateless ? WITH_EXTENSION : undefined });
}

async function poll(server: ServerUnderTest, run: TaskRun): Promise<Exchange> {
  const exchange = await requestAbout(server, "tasks/get", run);
  run.polls.push(exchange);
  return exchange;
}

/** Half of `--timeout` at most, so that we stop waiting before a slow task counts as a hang. */
const patienceMs = ({ options }: ServerUnderTest): number => Math.ceil(Math.min(MAX_TASK_MS, options.timeoutMs / 2));

function remarkUnfinished(server: ServerUnderTest, { tool }: TaskRun): void {
  const limit = formatDuration(patienceMs(server));
  server.remarks.add(`the result of ${tool} was not seen: its task needed input, or more than ${limit}`);
}

async function listTasks(server: ServerUnderTest): Promise<Exchange[] | undefined> {
  const pages: Exchange[] = [];
  let cursor: string | undefined;
  while (pages.length < MAX_LIST_PAGES) {
    const page = await server.request("tasks/list", { cursor });
    if (!page.result) return undefined;
    pages.push(page);
    if (typeof page.result.nextCursor !== "string") return pages;
    cursor = page.result.nextCursor;
  }
}

export function isListed({ taskId, listing = [] }: TaskRun): boolean {
  return listing.some(({ result }) => objectsIn(result!.tasks).some((task) => task.taskId === taskId));
}

/** Cancels a task whatever its status, and looks at it once more. */
async function cancel(server: ServerUnderTest, run: TaskRun): Promise<void> {
  if (!server.stateless && !server.declares("tasks.cancel")) return;
  const hadEnded = hasEnded(taskIn(run.polls.at(-1) ?? run.creation));
  const exchange = await requestAbout(server, "tasks/cancel", run);
  if (hadEnded) run.lateCancellation = exchange;
  else run.cancellation = exchange;
  await poll(server, run);
}

/** In 2025-11-25, `tasks/result` waits for the end. */
async function awaitResult(server: ServerUnderTest, run: TaskRun): Promise<void> {
  const listing = server.declares("tasks.list") ? await listTasks(server) : undefined;
  // The list comes first: a task that can be got after it was not deleted before it.
  if ((await poll(server, run)).result) run.listing = listing;
  const stop = AbortSignal.timeout(patienceMs(server));
  const exchange = await server.request("tasks/result", { taskId: run.taskId }, { stop });
  if (!exchange.reply && stop.aborted) return remarkUnfinished(server, run);
  run.result = exchange;
  run.pollAfterResult = await poll(server, run);
}

/** In the extension, a poll has the result. */
async function pollToEnd(server: ServerUnderTest, run: TaskRun): Promise<void> {
  const { clock, signal } = server.options.host;
  const deadline = clock.now() + patienceMs(server);
  let task = (await poll(server, run)).result;
  while (task?.status === "working") {
    const waitMs = Math.max(MIN_POLL_MS, Number(task.pollIntervalMs) || DEFAULT_POLL_MS);
    if (clock.now() + waitMs > deadline) break;
    await clock.sleep(waitMs, signal);
    task = (await poll(server, run)).result;
  }
  if (task && !hasEnded(task)) remarkUnfinished(server, run);
}

/** Follows one task of a tool to its end, and cancels a second one at once. */
async function runTwice(server: ServerUnderTest, first: TaskRun, callAgain: () => Promise<Exchange>) {
  if (first.taskId === undefined) return [first];
  await (server.stateless ? pollToEnd(server, first) : awaitResult(server, first));
  await cancel(server, first);
  // A task that we cannot cancel would be left running.
  if (!server.stateless && !server.declares("tasks.cancel")) return [first];
  const second = runOf(first.tool, await callAgain());
  if (second.taskId !== undefined) await cancel(server, second);
  return [first, second];
}

export async function callAsTask(server: ServerUnderTest, tool: ListItem): Promise<Exchange> {
  return server.request("tools/call", { name: tool.key, arguments: await makeArguments(tool), task: { ttl: TTL_MS } });
}

/** In 2025-11-25 we ask for a task, where the tool's definition allows one. */
export const requestedTasks = oncePerServer(async (server) => {
  if (!server.declares("tasks.requests.tools.call")) return [];
  const tools = (await readOnlyTools(server)).filter((tool) => taskSupportOf(tool) !== "forbidden");
  const runs: TaskRun[] = [];
  for (const tool of tools.slice(0, MAX_TASK_TOOLS)) {
    const call = (): Promise<Exchange> => callAsTask(server, tool);
    runs.push(...await runTwice(server, runOf(tool.key, await call()), call));
  }
  return runs;
});

/** In the extension the server decides, so we call each tool again until enough of them have answered with a task. */
export const offeredTasks = oncePerServer(async (server) => {
  const runs: TaskRun[] = [];
  let toolsWithTask = 0;
  for (const sample of await callsWithAnswer(server)) {
    const call = (): Promise<Exchange> => repeatCall(server, sample, { meta: WITH_EXTENSION });
    const creation = await call();
    if (creation.result?.resultType !== "task") continue;
    runs.push(...await runTwice(server, runOf(sample.tool.key, creation), call));
    if (++toolsWithTask === MAX_TASK_TOOLS) break;
  }
  return runs;
});
