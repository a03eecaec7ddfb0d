/** Connects the users before the clock starts. */
import { OcarinaError } from "../../base/errors.ts";
import { preflight } from "../../language/analyze/preflight.ts";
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
  let [next, connected] = [0, 0];
  async function connect(): Promise<void> {
    const user = users[next++];
    const { servers, failures } = preflight(plan, { variables, tmpDir: user.tmpDir }, policy, host);
    if (failures.length > 0) throw new OcarinaError(failures);
    for (const { spec, callsTools } of servers) {
      const session = await user.sessions.get(spec, plan.capabilities, signal);
      if (callsTools) await session.tools({ signal }).catch(() => signal.throwIfAborted());
    }
    onConnected(++connected);
  }
  // The first goes alone, so that a server that cannot start is tried once, and `npx` or `uvx` fetches once.
  await connect();
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    while (next < users.length) await connect().catch((error) => (next = users.length, Promise.reject(error)));
  }));
}
