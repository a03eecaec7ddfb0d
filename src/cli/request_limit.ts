/** Bun queues `fetch` calls beyond 256. Only an environment variable, which it reads at start-up, raises that limit. */
import type { Host } from "../process/host.ts";

const SETTING = "BUN_CONFIG_MAX_HTTP_REQUESTS";

/** Each run may have a call and an answer in flight, and streams that stay open may take another 64 requests. */
const MAX_RUNS_WITHIN_LIMIT = 64;

/** A file such as a shell's `<(…)`, which a restart would close. */
const INHERITED_FILE = /\/(dev|proc\/self)\/fd\//;

/** Restarts this process with a higher limit, if this many concurrent runs would otherwise wait in Bun's queue. */
export function liftRequestLimit(runs: number, host: Host): void {
  if (runs <= MAX_RUNS_WITHIN_LIMIT || !("Bun" in globalThis) || host.env[SETTING]) return;
  const words = process.argv.slice(2);
  try {
    if (!words.some((word) => INHERITED_FILE.test(word))) {
      process.execve!(process.execPath, [process.execPath, ...words], { ...host.env, [SETTING]: "65535" });
    }
  } catch { /* Windows has no execve. */ }
  host.warn(`at most 256 HTTP requests run at once; set ${SETTING}=65535 to lift that`);
}
