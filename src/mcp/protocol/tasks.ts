/**
 * How to read the messages of tasks. There are two designs. In 2025-11-25 the client asks for a task with `params.task`.
 * From 2026-07-28 tasks are an extension, and the server may answer with one wherever the request declares it.
 */
import { isObject, type Json, type JsonObject, objectOrEmpty } from "../../base/json.ts";
import { ERROR_CODE, META_PREFIX, metaOf, STATELESS } from "./messages.ts";
import type { Discovery, RpcError } from "./types.ts";

export const TASKS_EXTENSION = "io.modelcontextprotocol/tasks";

/** The one revision with the first design. */
export const TASKS_REVISION = "2025-11-25";

/** In that design, the key in `_meta` under which a message names its task. */
export const RELATED_TASK = META_PREFIX + "related-task";

/** Whether a client's or a server's capabilities have the extension. */
export function hasTasksExtension(capabilities: Json | undefined): boolean {
  return TASKS_EXTENSION in objectOrEmpty(objectOrEmpty(capabilities).extensions);
}

/** Whether a task with this status has ended. */
export function isFinalStatus(status: unknown): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}

/** A tool's `execution.taskSupport`: `forbidden`, `optional` or `required`. */
export function taskSupportOf(tool: JsonObject | undefined): unknown {
  return isObject(tool?.execution) ? tool.execution.taskSupport : undefined;
}

/** Why the protocol does not allow a client to ask for a task, if it does not. `tool` is missing where it is not listed. */
export function obstacleToTask(discovery: Discovery, tool: JsonObject | undefined): string | undefined {
  const { protocolVersion, capabilities: { tasks } } = discovery;
  if (protocolVersion === STATELESS) return undefined;
  if (protocolVersion !== TASKS_REVISION) return `revision ${protocolVersion} has no tasks`;
  const tools = isObject(tasks) && isObject(tasks.requests) ? tasks.requests.tools : undefined;
  if (!isObject(tools) || !tools.call) return "the server does not declare the capability tasks.requests.tools.call";
  const support = taskSupportOf(tool);
  const isAllowed = !tool || support === "optional" || support === "required";
  return isAllowed ? undefined : "its execution.taskSupport is neither optional nor required";
}

/** The task that a result of `tools/call` stands for, in either design. */
export function createdTask(result: JsonObject | undefined): JsonObject | undefined {
  if (result?.resultType === "task") return result;
  if (!isObject(result?.task)) return undefined;
  // Some SDKs add an empty `content` to every result of `tools/call`.
  const hasContent = Array.isArray(result.content) && result.content.length > 0;
  const isTask = result.content === undefined || (!hasContent && result.task.taskId !== undefined);
  return isTask ? result.task : undefined;
}

/** Whether the server refused a request because it does not declare the extension. */
export function asksForTasksExtension(error: RpcError | undefined): boolean {
  if (error?.code !== ERROR_CODE.missingCapability || !isObject(error.data)) return false;
  return hasTasksExtension(error.data.requiredCapabilities);
}

/** The id of the task that a server's question or notification is about, in 2025-11-25. */
export function relatedTaskId(method: unknown, params: JsonObject): unknown {
  if (method === "notifications/tasks/status") return params.taskId;
  const related = metaOf(params)[RELATED_TASK];
  return isObject(related) ? related.taskId : undefined;
}
