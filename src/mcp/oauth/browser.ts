/** Sends a person to a login page, and waits only where someone can be there. */
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { formatDuration } from "../../base/duration.ts";
import { describeFileError } from "../../base/files.ts";
import type { Host } from "../../process/host.ts";
import { shellWords } from "../../process/shell_words.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { oauthError } from "./errors.ts";

const DEFAULT_TIMEOUT_MS = 5 * 60_000;

/** With no terminal, how long we wait for the callback after the `BROWSER` program has ended. */
const GRACE_MS = 10_000;

const NO_TERMINAL_HINT = "in CI, give auth a client_secret or a private_key; " +
  "elsewhere run ocarina login in a terminal, or with --timeout";

/** Whether a person can be there: CI systems often give a job a terminal. */
function isAttended({ stderr, env }: Host, timeoutMs?: number): boolean {
  return timeoutMs !== undefined || (stderr.isTerminal && /^(|0|false)$/.test(env.CI ?? ""));
}

/** Fails where nobody could finish a login. */
export function assertBrowser(host: Host, timeoutMs?: number): void {
  if (isAttended(host, timeoutMs) || host.env.BROWSER?.trim()) return;
  throw oauthError("a login needs a browser, and there is no terminal to wait in", NO_TERMINAL_HINT);
}

function browserCommand(setting: string | undefined): string[] {
  if (setting) return existsSync(setting) ? [setting] : shellWords(setting);
  if (process.platform === "win32") return ["rundll32", "url.dll,FileProtocolHandler"];
  return [process.platform === "darwin" ? "open" : "xdg-open"];
}

/** Starts the browser without a shell. Resolves when its program ends, with a message if it failed. */
function openBrowser(link: string, { env }: Host): Promise<string | undefined> {
  const words = browserCommand(env.BROWSER?.trim());
  const [command, ...args] = words.some((word) => word.includes("%s"))
    ? words.map((word) => word.replaceAll("%s", () => link))
    : [...words, link];
  return new Promise((resolve) => {
    // It is the person's browser, which stays when we end.
    const child = spawn(command, args, { env, stdio: "ignore", detached: true });
    child.on("error", (error) => resolve(`cannot start the browser ${command}: ${describeFileError(error)}`));
    child.on("exit", (code) => resolve(code === 0 ? undefined : `the browser ${command} failed`));
    // Deno's `unref` throws for a program that did not start.
    child.on("spawn", () => child.unref());
  });
}

export async function openAndWait<T>(link: string, callback: Promise<T>, host: Host, timeoutMs?: number): Promise<T> {
  host.stderr.write(`Log in at this address, if no browser opens:\n\n  ${link}\n\n`);
  const done = new AbortController();
  const limit = timeoutMs ?? DEFAULT_TIMEOUT_MS;
  const failAfter = async (ms: number, message: string, hint?: string): Promise<never> => {
    await host.clock.sleep(ms, done.signal);
    throw oauthError(message, hint);
  };
  const abandoned = openBrowser(link, host).then((problem) => {
    if (isAttended(host, timeoutMs)) {
      if (problem && !done.signal.aborted) host.warn(problem);
      return callback;
    }
    const message = `${problem ?? "the browser ended without a login"}, and there is no terminal to wait in`;
    return failAfter(problem ? 0 : GRACE_MS, message, NO_TERMINAL_HINT);
  });
  const timedOut = failAfter(limit, `the login was not finished within ${formatDuration(limit)}`);
  try {
    return await unlessAborted(Promise.race([callback, abandoned, timedOut]), host.signal);
  } finally {
    done.abort();
  }
}
