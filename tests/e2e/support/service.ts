/** A server process of a lane, with a temporary folder: both are gone when the lane ends, however it ends. */
import { spawn } from "node:child_process";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const START_TIMEOUT_MS = 300_000;

/**
 * Holds a pipe from the lane. When that closes, by `stop` or because the lane was killed, it ends the server and
 * removes the folder. Arguments: the folder, the signal, then the server's command line.
 */
const KEEPER = `
folder=$1 signal=$2; shift 2
exec 3<&0
"$@" </dev/null 3<&- & server=$!
{ read -r _ <&3; kill -s "$signal" "$server"; } 2>/dev/null & watcher=$!
wait "$server" 2>/dev/null
kill "$watcher" 2>/dev/null
cd / && rm -rf "$folder"
`;

export interface ServiceSpec {
  name: string;
  /** Fills the folder, and gives the command line to run in it. */
  prepare: (folder: string) => string[] | Promise<string[]>;
  /** Succeeds once the server takes requests. */
  probe: () => Promise<unknown>;
  /** Ends the server at once, with every process of its own. */
  signal: "KILL" | "QUIT";
  /** Goes over the lane's environment. */
  env?: Record<string, string>;
  /** Who runs it, and owns the folder. */
  user?: { uid: number; gid: number };
}

/** Starts a server and waits until it is ready. `stop` is abrupt, as a crash is, and may be called twice. */
export async function startService({ name, prepare, probe, signal, env, user }: ServiceSpec) {
  const folder = mkdtempSync(join(tmpdir(), `ocarina-${name}-`));
  if (user) chownSync(folder, user.uid, user.gid);
  const argv = await Promise.try(prepare, folder).catch((error) => {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  });
  const keeper = spawn("sh", ["-c", KEEPER, "keeper", folder, signal, ...argv], {
    cwd: folder,
    env: { ...Deno.env.toObject(), ...env },
    detached: true,
    ...user,
  });
  let log = "";
  let ended = false;
  for (const stream of [keeper.stdout, keeper.stderr]) stream.setEncoding("utf8").on("data", (text) => log += text);
  keeper.stdin.on("error", () => {});
  const done = new Promise<void>((resolve) => keeper.on("close", () => (ended = true, resolve())));
  const stop = () => (keeper.stdin.end(), done);

  const deadline = Date.now() + START_TIMEOUT_MS;
  while (true) {
    const refusal = await probe().then(() => undefined, (error) => error);
    if (!refusal) return { name, folder, log: () => log, stop, [Symbol.asyncDispose]: stop };
    if (ended || Date.now() > deadline) {
      await stop();
      throw new Error(`${name} did not start: ${refusal.message}\n${log.slice(-4000)}`);
    }
    await sleep(250);
  }
}
