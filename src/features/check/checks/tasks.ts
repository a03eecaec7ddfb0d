/** Tasks, as far as they show without running one. Only 2025-11-25 has them: later they are an extension. */
import { CODE } from "../../../mcp/protocol/messages.ts";
import { type Check, inTurn, INVALID_PARAMS, seen, UNKNOWN_NAME, wantError, wantResult } from "../check.ts";
import { codeOf } from "../exchange.ts";
import { firstFew } from "../listings.ts";
import { declares } from "../probe.ts";
import { argumentsFor, needsTask, readOnlyTools } from "../tool_calls.ts";

const PAGE = "basic/utilities/tasks";
const COMMON = { level: "MUST", from: "2025-11-25", until: "2025-11-25", needs: "tasks" } as const;

/** The checks. */
export const TASKS: Check[] = [{
  id: "tasks-list",
  ...COMMON,
  rule: "Answer `tasks/list` where `tasks.list` is declared.",
  source: `${PAGE}#listing-tasks`,
  without: "the server does not declare tasks.list",
  run: async (probe) =>
    declares(probe, "tasks", "list") ? [wantResult(await probe.ask("tasks/list", {}), "tasks/list")] : [],
}, {
  id: "tasks-unknown",
  ...COMMON,
  rule: "Refuse to get or cancel a task that does not exist with -32602.",
  source: `${PAGE}#protocol-errors`,
  run: (probe) =>
    inTurn(["tasks/get", ...declares(probe, "tasks", "cancel") ? ["tasks/cancel"] : []], async (method) => [
      wantError(await probe.ask(method, { taskId: UNKNOWN_NAME }), `${method} for an unknown task`, INVALID_PARAMS),
    ]),
}, {
  id: "tasks-required",
  ...COMMON,
  rule: "Refuse a plain call to a tool whose `taskSupport` is `required` with -32601 (or -32600).",
  source: `${PAGE}#tool-level-negotiation`,
  without: "no read-only tool requires a task",
  async run(probe) {
    const tools = declares(probe, "tasks", "requests", "tools", "call") ? await readOnlyTools(probe) : [];
    return inTurn(firstFew(probe, tools.filter(needsTask), "tools that require a task"), async (tool) => {
      const asked = await probe.ask("tools/call", { name: tool.key, arguments: await argumentsFor(tool) });
      if (codeOf(asked) === -32600) return [seen(asked)];
      return [wantError(asked, `a call to "${tool.key}" without a task`, CODE.methodNotFound)];
    });
  },
}];
