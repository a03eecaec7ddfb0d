/** Whether a composite changes nothing. Where that cannot be known before a call, it is taken to change something. */
import { usageError } from "../../base/errors.ts";
import { Scope } from "../../engine/scope.ts";
import type { RunOptions } from "../../engine/run.ts";
import { isReadOnly } from "../../engine/tool_gate.ts";
import { constantOf } from "../../language/expr/template.ts";
import { isRead } from "../../mcp/protocol/messages.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import { expandServer } from "../../language/compile/servers.ts";
import { walk } from "../../language/analyze/walk.ts";
import type { Composite } from "./composite.ts";

/** The tools that it calls, by server, unless one of its steps rules read-only out. */
function toolsCalled({ plan }: Composite): Map<string, string[]> | undefined {
  const tools = new Map<string, string[]>();
  for (const { step: { action }, server } of walk(plan)) {
    const target = action.kind === "call" ? action.target : undefined;
    if (target?.kind === "run") return undefined;
    if (target?.kind === "request" && !isRead(constantOf(target.name) ?? "")) return undefined;
    if (target?.kind !== "tool") continue;
    const name = constantOf(target.name);
    if (name === undefined) return undefined;
    (tools.get(server!) ?? tools.set(server!, []).get(server!)!).push(name);
  }
  return tools;
}

/** Asks its servers for their hints. Throws where one cannot be reached. */
export async function changesNothing(composite: Composite, run: Omit<RunOptions, "emit">): Promise<boolean> {
  const { plan, variables } = composite, { signal } = run, tools = toolsCalled(composite);
  const get = (name: string): string | undefined => {
    if (plan.writes.has(name) || plan.params.some((param) => param.name === name)) {
      throw usageError("it differs by call");
    }
    return variables.get(name);
  };
  const scope = new Scope(plan, { ...run.scope, variables: { get, keys: () => variables.keys() } }, run.host, () => {});
  scope.learnSecrets();
  for (const [server, names] of tools ?? []) {
    let spec: ServerSpec;
    try {
      spec = expandServer(plan.servers.get(server)!, plan.folder, scope, run.policy.protocol);
    } catch {
      return false;
    }
    const listed = await (await run.sessions.get(spec, plan.capabilities, signal)).tools({ signal });
    if (!names.every((name) => isReadOnly(listed.get(name)))) return false;
  }
  return tools !== undefined;
}
