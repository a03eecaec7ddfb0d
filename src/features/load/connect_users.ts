import { OcarinaError } from "../../base/errors.ts";
import { preflight } from "../../language/analyze/preflight.ts";
import type { User } from "./user.ts";

/** If more servers started at once, they would make each other miss their `startup_timeout`. */
const MAX_CONCURRENT_CONNECTS = 16;

async function connectUser({ context, sessions, tmpDir }: User, iteration: number): Promise<void> {
  const { host, plan, policy } = context;
  const { signal } = host;
  const { servers, failures } = preflight(plan, { variables: context.variables(iteration), tmpDir }, policy, host);
  if (failures.length > 0) throw new OcarinaError(failures);
  for (const { spec, callsTools } of servers) {
    const session = await sessions.get(spec, plan.capabilities, signal);
    if (callsTools) await session.tools({ signal }).catch(() => signal.throwIfAborted());
  }
}

/** Connects each user to the servers that an iteration is sure to need, and lists their tools. Throws if one fails. */
export async function connectUsers(users: User[], iteration: number, onConnected: () => void): Promise<void> {
  // The first goes alone, so that a server that cannot start is tried once, and `npx` or `uvx` downloads it once.
  await connectUser(users[0], iteration);
  onConnected();
  const waiting = users.slice(1).reverse();
  async function connectWaiting(): Promise<void> {
    try {
      while (waiting.length > 0) await connectUser(waiting.pop()!, iteration).then(onConnected);
    } finally {
      // After a failure, this stops the other workers too.
      waiting.length = 0;
    }
  }
  await Promise.all(Array.from({ length: MAX_CONCURRENT_CONNECTS }, connectWaiting));
}
