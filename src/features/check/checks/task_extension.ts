/** Tasks from 2026-07-28, where they are an extension with a specification of its own. */
import { isNumber, isObject, type JsonObject } from "../../../base/json.ts";
import { ERROR_CODE } from "../../../mcp/protocol/messages.ts";
import { TASKS_EXTENSION } from "../../../mcp/protocol/tasks.ts";
import { check, type ConformanceCheck, forEach, UNKNOWN_NAME, WITHOUT_SESSIONS } from "../check.ts";
import { withDefaults } from "../check.ts";
import { joinEvidence } from "../exchange.ts";
import { assertTaskFields } from "../task_fields.ts";
import { hasEnded, offeredTasks, WITH_EXTENSION } from "../task_runs.ts";

const PAGE = "https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md";

/** The params of each method, for a task that does not exist. */
const UNKNOWN_TASK: Record<string, JsonObject> = {
  "tasks/get": { taskId: UNKNOWN_NAME },
  "tasks/update": { taskId: UNKNOWN_NAME, inputResponses: {} },
  "tasks/cancel": { taskId: UNKNOWN_NAME },
};

/** What a poll lacks for its status, if anything. */
function missingPayload({ status, result, error, inputRequests }: JsonObject): string | undefined {
  if (status === "completed" && !isObject(result)) return "result";
  if (status === "failed" && !(isObject(error) && isNumber(error.code))) return "JSON-RPC error";
  if (status === "input_required" && !isObject(inputRequests)) return "inputRequests";
}

const DEFAULTS: Partial<ConformanceCheck> = {
  ...WITHOUT_SESSIONS,
  extension: TASKS_EXTENSION,
  warnsOnly: true,
  skipReason: "no task of a read-only tool showed this",
};

export const TASK_EXTENSION = withDefaults(DEFAULTS, [
  check("tasks-ext-capability", `${PAGE}#protocol-errors`, {
    must: "Refuse `tasks/get`, `tasks/update` and `tasks/cancel` with -32021 if the request lacks the extension.",
    async run(server, assert) {
      // For a task that does not exist -32602 is right too, and no rule says which fault comes first.
      const taskId = (await offeredTasks(server)).find(({ polls }) => polls.at(-1)?.result)?.taskId;
      for (const [method, params] of Object.entries(UNKNOWN_TASK)) {
        const exchange = await server.request(method, { ...params, taskId: taskId ?? UNKNOWN_NAME });
        if (exchange.code === ERROR_CODE.invalidParams && taskId === undefined) continue;
        assert.error(exchange, `${method} without the extension`, ERROR_CODE.missingCapability);
      }
    },
  }),
  check("tasks-ext-unknown", `${PAGE}#protocol-errors`, {
    must: "Refuse to get a task that does not exist with -32602.",
    async run(server, assert) {
      const exchange = await server.request("tasks/get", UNKNOWN_TASK["tasks/get"], { meta: WITH_EXTENSION });
      assert.error(exchange, "tasks/get for an unknown task", ERROR_CODE.invalidParams);
    },
  }),
  check("tasks-ext-unknown-change", `${PAGE}#protocol-errors`, {
    should: "Refuse to update or cancel a task that does not exist with -32602.",
    async run(server, assert) {
      for (const method of ["tasks/update", "tasks/cancel"]) {
        const exchange = await server.request(method, UNKNOWN_TASK[method], { meta: WITH_EXTENSION });
        assert.error(exchange, `${method} for an unknown task`, ERROR_CODE.invalidParams);
      }
    },
  }),
  check("tasks-ext-fields", `${PAGE}#task-creation`, {
    must: "Give a task its `taskId`, `status` and `ttlMs`, and ISO 8601 times in `createdAt` and `lastUpdatedAt`.",
    run: forEach(offeredTasks, (run, assert) => assertTaskFields(run, assert, "ttlMs")),
  }),
  check("tasks-ext-durable", `${PAGE}#task-creation`, {
    must: "Answer with a task only once `tasks/get` finds it.",
    run: forEach(offeredTasks, ({ tool, creation, polls }, assert) => {
      // The last poll follows our cancellation, after which the task may be gone.
      const [first] = polls.slice(0, -1);
      if (!first) return;
      const message = `tasks/get for the new task of "${tool}" got ${first.outcome}`;
      assert.ok(first.result, joinEvidence(creation, first), message);
    }),
  }),
  check("tasks-ext-payload", `${PAGE}#response`, {
    must:
      "Give a `completed` task its `result`, a `failed` one its JSON-RPC `error`, and a waiting one `inputRequests`.",
    run: forEach(offeredTasks, ({ tool, polls }, assert) => {
      for (const exchange of polls) {
        const task = exchange.result;
        if (!task || task.status === "working" || task.status === "cancelled") continue;
        const missing = missingPayload(task);
        assert.ok(!missing, exchange, `the task of "${tool}" is ${task.status}, and has no ${missing}`);
      }
    }),
  }),
  check("tasks-ext-cancel", `${PAGE}#task-cancellation`, {
    must: "Acknowledge `tasks/cancel` for a running task with a result.",
    run: forEach(offeredTasks, ({ tool, cancellation, polls }, assert) => {
      if (!cancellation) return;
      const after = polls.at(-1)!;
      // The task may have ended just before our request, and no rule says how to answer then.
      if (cancellation.declined && (!after.result || hasEnded(after.result))) return;
      const message = `tasks/cancel for a running task of "${tool}" got ${cancellation.outcome}`;
      assert.ok(cancellation.result, joinEvidence(cancellation, after), message);
    }),
  }),
]);
