/** Exchanges from a rondo that has no wire file, such as one that Go Ocarina recorded: its tool calls and baselines. */
import { usageError } from "../../base/errors.ts";
import { ERROR_CODE } from "../../mcp/protocol/messages.ts";
import type { Host } from "../../process/host.ts";
import { isObject, tryParseJson } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import { unmadeTmpDir } from "../../language/analyze/preflight.ts";
import { expand } from "../../language/expr/template.ts";
import { expandArgs, OWN_TYPES } from "../../language/expr/template_value.ts";
import type { Call, RootPlan } from "../../language/plan.ts";
import { allSteps } from "../../language/analyze/walk.ts";
import { Scope } from "../../language/scope.ts";
import { withoutSources } from "../../secrets/masks.ts";
import type { RecordedExchange } from "./exchange.ts";

function outcomeOf({ baseline, expect }: Call): Pick<RecordedExchange, "result" | "error"> {
  const error = expect?.error?.kind === "rpc_error" ? expect.error : undefined;
  const isError = expect?.error?.kind === "is_error";
  const content = baseline!.blocks.map(({ type, text }) => ({
    type: "text",
    text: withoutSources(text ?? `[${type}]`),
  }));
  if (error) {
    const message = content.map(({ text }) => text).join("\n");
    return { error: { code: error.codes[0] ?? ERROR_CODE.internal, message } };
  }
  const json = content.length === 1 ? tryParseJson(content[0].text) : undefined;
  return { result: { content, structuredContent: isObject(json) ? json : undefined, isError: isError || undefined } };
}

/** One exchange for each tool step of the file that has a `result`, and whose arguments no earlier step decides. */
export function exchangesOf(plan: RootPlan, variables: ReadonlyMap<string, string>, host: Host): RecordedExchange[] {
  const scope = Scope.root(plan, { variables, tmpDir: unmadeTmpDir }, host, host.warn);
  const { path } = plan.source;
  const exchanges: RecordedExchange[] = [];
  let callCount = 0;
  for (const { action, span } of allSteps(plan)) {
    if (action.kind !== "call") continue;
    callCount++;
    const { target, baseline } = action;
    if (target.kind !== "tool" || !baseline || span.source !== plan.source) continue;
    try {
      const args = target.args && expandArgs(target.args, scope, scope.version === 2 ? OWN_TYPES : undefined);
      const params = { name: expand(target.name, scope), arguments: args };
      exchanges.push({ n: exchanges.length + 1, method: "tools/call", params, ...outcomeOf(action) });
    } catch {
      // It uses a variable that only playing would set.
    }
  }
  if (exchanges.length === 0) {
    const hint = `record one: ocarina record ${path} SERVER`;
    throw usageError(`there is no ${path}.wire, and ${path} has no tool call with a result`, { hint });
  }
  const leftOut = callCount - exchanges.length;
  const rest = leftOut > 0 ? `, and ${plural(leftOut, "other call")} cannot be` : "";
  host.warn(`there is no ${path}.wire: the texts of the rondo's tool calls are served${rest}`);
  return exchanges;
}
