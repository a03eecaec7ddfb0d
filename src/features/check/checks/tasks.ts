/** What can be checked about tasks without running one. Only 2025-11-25 has them: later they are an extension. */
import { ERROR_CODE } from "../../../mcp/protocol/messages.ts";
import { check, UNKNOWN_NAME, withDefaults } from "../check.ts";
import { limitItems } from "../lists.ts";
import { makeArguments, readOnlyTools, requiresTask } from "../tool_calls.ts";

export const TASKS = withDefaults({ from: "2025-11-25", until: "2025-11-25", capability: "tasks" }, [
  check("tasks-list", "basic/utilities/tasks#listing-tasks", {
    must: "Answer `tasks/list` if `tasks.list` is declared.",
    skipReason: "the server does not declare tasks.list",
    async run(server, assert) {
      if (server.declares("tasks.list")) assert.result(await server.request("tasks/list", {}));
    },
  }),
  check("tasks-unknown", "basic/utilities/tasks#protocol-errors", {
    must: "Refuse to get or cancel a task that does not exist with -32602.",
    async run(server, assert) {
      for (const method of server.declares("tasks.cancel") ? ["tasks/get", "tasks/cancel"] : ["tasks/get"]) {
        const exchange = await server.request(method, { taskId: UNKNOWN_NAME });
        assert.error(exchange, `${method} for an unknown task`, ERROR_CODE.invalidParams);
      }
    },
  }),
  check("tasks-required", "basic/utilities/tasks#tool-level-negotiation", {
    must: "Refuse a plain call to a tool whose `taskSupport` is `required` with -32601 (or -32600).",
    skipReason: "no read-only tool requires a task",
    async run(server, assert) {
      if (!server.declares("tasks.requests.tools.call")) return;
      const tools = (await readOnlyTools(server)).filter(requiresTask);
      for (const tool of limitItems(server, tools, "tools that require a task")) {
        const exchange = await server.request("tools/call", { name: tool.key, arguments: await makeArguments(tool) });
        if (exchange.code === ERROR_CODE.invalidRequest) assert.pass(exchange);
        else assert.error(exchange, `a call to "${tool.key}" without a task`, ERROR_CODE.methodNotFound);
      }
    },
  }),
]);
