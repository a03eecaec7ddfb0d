/** What can be checked about tasks without running one. Only 2025-11-25 has them: later they are an extension. */
import { CODE } from "../../../mcp/protocol/messages.ts";
import { defineChecks, INVALID_PARAMS, INVALID_REQUEST, UNKNOWN_NAME } from "../check.ts";
import { limitItems } from "../lists.ts";
import { makeArguments, readOnlyTools, requiresTask } from "../tool_calls.ts";

export const TASKS = defineChecks({ from: "2025-11-25", until: "2025-11-25", capability: "tasks" }, [{
  id: "tasks-list",
  must: "Answer `tasks/list` if `tasks.list` is declared.",
  source: "basic/utilities/tasks#listing-tasks",
  skipReason: "the server does not declare tasks.list",
  async run(server, assert) {
    if (server.declares("tasks.list")) assert.result(await server.request("tasks/list", {}), "tasks/list");
  },
}, {
  id: "tasks-unknown",
  must: "Refuse to get or cancel a task that does not exist with -32602.",
  source: "basic/utilities/tasks#protocol-errors",
  async run(server, assert) {
    const methods = server.declares("tasks.cancel") ? ["tasks/get", "tasks/cancel"] : ["tasks/get"];
    for (const method of methods) {
      const exchange = await server.request(method, { taskId: UNKNOWN_NAME });
      assert.error(exchange, `${method} for an unknown task`, INVALID_PARAMS);
    }
  },
}, {
  id: "tasks-required",
  must: "Refuse a plain call to a tool whose `taskSupport` is `required` with -32601 (or -32600).",
  source: "basic/utilities/tasks#tool-level-negotiation",
  skipReason: "no read-only tool requires a task",
  async run(server, assert) {
    if (!server.declares("tasks.requests.tools.call")) return;
    const tools = (await readOnlyTools(server)).filter(requiresTask);
    for (const tool of limitItems(server, tools, "tools that require a task")) {
      const exchange = await server.request("tools/call", { name: tool.key, arguments: await makeArguments(tool) });
      if (exchange.code === INVALID_REQUEST) assert.pass(exchange);
      else assert.error(exchange, `a call to "${tool.key}" without a task`, CODE.methodNotFound);
    }
  },
}]);
