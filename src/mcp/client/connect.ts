/** From a server's block to a live session. */
import { EXIT, OcarinaError } from "../../base/errors.ts";
import { beginCall } from "./call.ts";
import { negotiate } from "./handshake.ts";
import { Rpc } from "./rpc.ts";
import { LiveSession } from "./session.ts";
import type { ConnectOptions, ServerSpec, Session } from "../protocol/types.ts";

/** The time to connect where that may take a login in the browser, which has five minutes. */
const WITH_LOGIN_MS = 6 * 60_000;

/** Whatever keeps us from a server's first answer means that it could not be reached. */
function asUnreachable(error: unknown): unknown {
  if (!(error instanceof OcarinaError) || error.failures[0].exit !== EXIT.failed) return error;
  const [failure] = error.failures;
  return new OcarinaError([{
    ...failure,
    exit: EXIT.unreachable,
    message: failure.code === "server_exited" ? `${failure.message} while starting` : failure.message,
    hint: failure.code === "timeout" ? "if it is only slow to start, raise startup_timeout" : failure.hint,
  }]);
}

/** Starts or reaches a server and agrees on a revision. Where that fails (exit 3), no process is left. */
export async function connect(spec: ServerSpec, options: ConnectOptions): Promise<Session> {
  const { signal = options.host.signal, capabilities = {} } = options;
  signal.throwIfAborted();
  const mayLogIn = spec.transport !== "stdio" && spec.auth?.interactive;
  const call = beginCall({ timeoutMs: spec.startupTimeoutMs || (mayLogIn ? WITH_LOGIN_MS : undefined), signal });
  let rpc: Rpc | undefined;
  async function connection(): Promise<Rpc> {
    // A process keeps to the era that it was first spoken to in, so each attempt gets its own.
    if (rpc && spec.transport !== "stdio") return rpc;
    await rpc?.close();
    return rpc = await Rpc.open(spec, options);
  }
  try {
    const discovery = await negotiate({ spec, capabilities, call, connection });
    return new LiveSession(spec, discovery, rpc!, options);
  } catch (error) {
    await rpc?.close();
    throw signal.aborted ? signal.reason : asUnreachable(error);
  }
}
