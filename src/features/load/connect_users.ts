/** Connects the users before the clock starts. */
import { isUnset, Scope } from "../../engine/scope.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import { expandServer } from "../../language/compile/servers.ts";
import { followVariables } from "../../language/analyze/variable_flow.ts";
import { walk } from "../../language/analyze/walk.ts";
import type { Stage, User } from "./user.ts";

/** More servers that start at once would only make each other miss their `startup_timeout`. */
const AT_ONCE = 16;

/** Connects each user to the servers that the rondo is sure to need, and lists their tools. Throws where one cannot. */
export async function connectUsers(
  users: readonly User[],
  { host, plan, policy, variables: variablesOf }: Stage,
  firstIteration: number,
  onConnected: (count: number) => void,
): Promise<void> {
  const variables = variablesOf(firstIteration), { signal } = host;
  const { servers } = followVariables(plan, { ...policy, given: [...variables.keys()], env: host.env });
  const withTools = new Set(
    walk(plan).filter(({ step: { action } }) => action.kind === "call" && action.target.kind === "tool")
      .map(({ server }) => server),
  );
  function specsOf({ tmpDir }: User): ServerSpec[] {
    const scope = new Scope(plan, { variables, tmpDir }, host, host.warn);
    scope.learnSecrets();
    return [...servers].flatMap((name) => {
      try {
        return [expandServer(plan.servers.get(name)!, plan.folder, scope, policy.protocol)];
      } catch (error) {
        // A block that reads what a step captures can only connect once that step has run.
        if (isUnset(error)) return [];
        throw error;
      }
    });
  }
  let [next, connected] = [0, 0];
  async function connect(): Promise<void> {
    const user = users[next++];
    for (const spec of specsOf(user)) {
      const session = await user.sessions.get(spec, plan.capabilities, signal);
      if (withTools.has(spec.name)) await session.tools({ signal }).catch(() => signal.throwIfAborted());
    }
    onConnected(++connected);
  }
  // The first goes alone, so that a server that cannot start is tried once, and `npx` or `uvx` fetches once.
  await connect();
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    while (next < users.length) await connect().catch((error) => (next = users.length, Promise.reject(error)));
  }));
}
