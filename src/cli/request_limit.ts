/** Bun queues `fetch` calls beyond 256. Only its environment at start lifts that. */
import type { Host } from "../process/host.ts";

const SETTING = "BUN_CONFIG_MAX_HTTP_REQUESTS";

/** Each may have a call and an answer under way, beside the 64 places of the streams that stay open. */
const RUNS_THAT_FIT = 64;

/** A file such as a shell's `<(…)`, which a new start would close. */
const INHERITED_FILE = /\/(dev|proc\/self)\/fd\//;

/** Starts this process again in its own place, where so many runs at once would wait for us and not for the server. */
export function liftRequestLimit(runs: number, host: Host): void {
  if (runs <= RUNS_THAT_FIT || !("Bun" in globalThis) || host.env[SETTING]) return;
  const words = process.argv.slice(2);
  try {
    if (!words.some((word) => INHERITED_FILE.test(word))) {
      process.execve!(process.execPath, [process.execPath, ...words], { ...host.env, [SETTING]: "65535" });
    }
  } catch { /* Windows cannot. */ }
  host.warn(`at most 256 HTTP requests are under way at once; set ${SETTING}=65535 to lift that`);
}
