/** The life of a task in 2025-11-25, as the tasks of read-only tools show it. */
import { isObject } from "../../../base/json.ts";
import { ERROR_CODE, metaOf } from "../../../mcp/protocol/messages.ts";
import { isErrorResult } from "../../../mcp/protocol/result_text.ts";
import { RELATED_TASK } from "../../../mcp/protocol/tasks.ts";
import { check, forEach, UNKNOWN_NAME, withDefaults } from "../check.ts";
import { joinEvidence } from "../exchange.ts";
import { assertTaskFields } from "../task_fields.ts";
import { callAsTask, hasEnded, isListed, requestedTasks, taskIn } from "../task_runs.ts";
import { successfulCalls, taskSupportOf } from "../tool_calls.ts";

const PAGE = "basic/utilities/tasks";

export const RUNNING_TASKS = withDefaults({
  from: "2025-11-25",
  until: "2025-11-25",
  capability: "tasks",
  warnsOnly: true,
  skipReason: "no task of a read-only tool showed this",
}, [
  check("tasks-result-unknown", `${PAGE}#protocol-errors`, {
    must: "Refuse `tasks/result` for a task that does not exist with -32602.",
    async run(server, assert) {
      const exchange = await server.request("tasks/result", { taskId: UNKNOWN_NAME });
      assert.error(exchange, "tasks/result for an unknown task", ERROR_CODE.invalidParams);
    },
  }),
  check("tasks-bad-cursor", `${PAGE}#protocol-errors`, {
    must: "Refuse `tasks/list` with a cursor that the server never gave with -32602.",
    skipReason: "the server does not have tasks/list",
    async run(server, assert) {
      if (!server.exchanges.some(({ method, result }) => method === "tasks/list" && result)) return;
      const exchange = await server.request("tasks/list", { cursor: UNKNOWN_NAME });
      assert.error(exchange, "tasks/list with a made-up cursor", ERROR_CODE.invalidParams);
    },
  }),
  // A server that declares no tasks must ignore `task`. That is not checked, and any error will do here, since the
  // TypeScript SDK 1.x refuses such a call in its own way, and no client should send one.
  check("tasks-forbidden", `${PAGE}#tool-level-negotiation`, {
    should: "Refuse to run a tool as a task unless its `taskSupport` allows that: with -32601, or another error.",
    skipReason: "no read-only tool without taskSupport gave a result",
    async run(server, assert) {
      if (!server.declares("tasks.requests.tools.call")) return;
      const call = (await successfulCalls(server)).find(({ tool }) => taskSupportOf(tool) === "forbidden");
      if (!call) return;
      const exchange = await callAsTask(server, call.tool);
      const isRefused = exchange.error || (exchange.result && isErrorResult(exchange.result));
      assert.ok(isRefused, exchange, `a call to "${call.tool.key}" as a task got ${exchange.outcome}`);
    },
  }),
  check("tasks-create", `${PAGE}#result-retrieval`, {
    must: "Answer a call that is accepted as a task with that task, and not with the tool's result.",
    run: forEach(requestedTasks, ({ tool, creation }, assert) => {
      // The tool may refuse our made-up arguments before there is a task.
      if (creation.declined || (creation.result && isErrorResult(creation.result))) return;
      assert.ok(taskIn(creation), creation, `a call to "${tool}" as a task got ${creation.outcome}, and no task`);
    }),
  }),
  check("tasks-fields", `${PAGE}#ttl-and-resource-management`, {
    must: "Give a task its `taskId`, `status` and `ttl`, and ISO 8601 times in `createdAt` and `lastUpdatedAt`.",
    run: forEach(requestedTasks, (run, assert) => assertTaskFields(run, assert, "ttl")),
  }),
  check("tasks-unique", `${PAGE}#task-id-requirements`, {
    must: "Give each task an id of its own.",
    async run(server, assert) {
      const runs = (await requestedTasks(server)).filter(({ taskId }) => taskId !== undefined);
      if (runs.length < 2) return;
      for (const [taskId, sharing] of Map.groupBy(runs, (run) => run.taskId)) {
        const evidence = joinEvidence(...sharing.map(({ creation }) => creation));
        assert.ok(sharing.length === 1, evidence, `${sharing.length} tasks got the id "${taskId}"`);
      }
    },
  }),
  check("tasks-listed", `${PAGE}#task-listing`, {
    must: "List every task that `tasks/get` finds.",
    run: forEach(requestedTasks, (run, assert) => {
      if (!run.listing) return;
      const evidence = joinEvidence(...run.listing, run.polls[0]);
      assert.ok(isListed(run), evidence, `tasks/list lacks the task of "${run.tool}"`);
    }),
  }),
  check("tasks-result", `${PAGE}#result-retrieval`, {
    must: "Answer `tasks/result` only when the task has ended, and then with the call's own result or error.",
    run: forEach(requestedTasks, ({ tool, result: exchange, pollAfterResult }, assert) => {
      const task = pollAfterResult?.result;
      if (!exchange || !task) return;
      const evidence = joinEvidence(exchange, pollAfterResult);
      const got = `tasks/result for "${tool}" got ${exchange.outcome}`;
      if (!hasEnded(task)) return assert.fail(evidence, `${got} before the task had ended`);
      if (task.status !== "completed") return assert.ok(exchange.reply, evidence, got);
      assert.ok(Array.isArray(exchange.result?.content), evidence, `${got}, and not the content of the completed task`);
    }),
  }),
  check("tasks-related", `${PAGE}#related-task-metadata`, {
    must: "Name the task in the `_meta` of its result, under `io.modelcontextprotocol/related-task`.",
    run: forEach(requestedTasks, ({ tool, taskId, result: exchange }, assert) => {
      if (!exchange?.result) return;
      const related = metaOf(exchange.result)[RELATED_TASK];
      const namesTask = isObject(related) && related.taskId === taskId;
      assert.ok(namesTask, exchange, `the result of the task of "${tool}" does not name that task`);
    }),
  }),
  check("tasks-cancel", `${PAGE}#task-cancellation`, {
    must: "Move a running task to `cancelled` before answering `tasks/cancel`.",
    run: forEach(requestedTasks, ({ tool, cancellation, polls }, assert) => {
      if (!cancellation) return;
      const after = polls.at(-1)!;
      const isStillRunning = after.result && !hasEnded(after.result);
      // The task may have ended just before our request, which is then rightly refused.
      if (cancellation.code === ERROR_CODE.invalidParams && !isStillRunning) return;
      const status = cancellation.result && `the status ${JSON.stringify(cancellation.result.status ?? null)}`;
      const message = `tasks/cancel for a running task of "${tool}" got ${status ?? cancellation.outcome}`;
      assert.ok(cancellation.result?.status === "cancelled", joinEvidence(cancellation, after), message);
    }),
  }),
  check("tasks-cancel-ended", `${PAGE}#task-cancellation`, {
    must: "Refuse to cancel a task that has ended with -32602.",
    run: forEach(requestedTasks, ({ tool, lateCancellation }, assert) => {
      if (!lateCancellation) return;
      assert.error(lateCancellation, `tasks/cancel for an ended task of "${tool}"`, ERROR_CODE.invalidParams);
    }),
  }),
  check("tasks-final", `${PAGE}#task-status-lifecycle`, {
    must: "Never change the status of a task that is `completed`, `failed` or `cancelled`.",
    run: forEach(requestedTasks, ({ tool, creation, polls, cancellation }, assert) => {
      const seen = [creation, ...polls];
      // A cancellation comes right before the last poll.
      if (cancellation) seen.splice(-1, 0, cancellation);
      const end = seen.findIndex((exchange) => hasEnded(taskIn(exchange)));
      if (end < 0) return;
      const [ended, ...later] = seen.slice(end);
      const finalStatus = taskIn(ended)!.status;
      for (const exchange of later.filter(({ result }) => result)) {
        const { status } = exchange.result!;
        const message = `the task of "${tool}" went from ${finalStatus} to ${JSON.stringify(status ?? null)}`;
        assert.ok(status === finalStatus, joinEvidence(ended, exchange), message);
      }
    }),
  }),
]);
