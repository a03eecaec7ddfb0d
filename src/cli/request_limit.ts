/** Bun queues HTTP requests beyond 256, open event streams included. Only its environment at start lifts that. */
import type { Host } from "../base/host.ts";

const SETTING = "BUN_CONFIG_MAX_HTTP_REQUESTS";

/** A user has a call under way, and may hold a stream open to each of a few servers. */
const USERS_THAT_FIT = 64;

/** Starts this process again in its own place, where so many users would wait for us and not for the server. */
export function liftRequestLimit(users: number, host: Host): void {
  if (users <= USERS_THAT_FIT || !("Bun" in globalThis) || host.env[SETTING]) return;
  try {
    process.execve!(process.execPath, [process.execPath, ...process.argv.slice(2)], {
      ...host.env,
      [SETTING]: "65535",
    });
  } catch {
    host.warn(`at most 256 HTTP requests and streams are open at once; set ${SETTING}=65535 to lift that`);
  }
}
