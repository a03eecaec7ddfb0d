/** Sends a person to a login page, and waits only where someone can be there. */
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { formatDuration } from "../../base/duration.ts";
import { describeFileError } from "../../base/files.ts";
import type { Host } from "../../process/host.ts";
import { shellWords } from "../../process/shell_words.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { oauthFailure } from "./oauth_fetch.ts";

const WAIT_MS = 5 * 60_000;

/** With no terminal, how long the answer may trail the end of the `BROWSER` program. */
const GRACE_MS = 10_000;

const OPENERS: Record<string, string[] | undefined> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

const NO_TERMINAL_HINT = "in CI, give auth a client_secret or a private_key; " +
  "elsewhere run ocarina login in a terminal, or with --timeout";

/** Whether a person can be there: CI systems often give a job a terminal. */
function isAttended({ stderr, env }: Host, timeoutMs?: number): boolean {
  return timeoutMs !== undefined || (stderr.isTerminal && /^(|0|false)$/.test(env.CI ?? ""));
}

/** Fails where nobody could finish a login. */
export function assertBrowser(host: Host, timeoutMs?: number): void {
  if (isAttended(host, timeoutMs) || host.env.BROWSER?.trim()) return;
  throw oauthFailure("a login needs a browser, and there is no terminal to wait in", NO_TERMINAL_HINT);
}

/** Starts the browser without a shell. Resolves when its program ends, with what went wrong. */
function open(link: string, { env }: Host): Promise<string | undefined> {
  const chosen = env.BROWSER?.trim();
  const words = !chosen
    ? OPENERS[process.platform] ?? ["xdg-open"]
    : existsSync(chosen)
    ? [chosen]
    : shellWords(chosen);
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

/** Shows and opens a link, and gives `answer` when it comes. */
export async function visit<T>(link: string, answer: Promise<T>, host: Host, timeoutMs?: number): Promise<T> {
  host.stderr.write(`Log in at this address, if no browser opens:\n\n  ${host.redactor.mask(link)}\n\n`);
  const done = new AbortController(), limit = timeoutMs ?? WAIT_MS;
  const failAfter = async (ms: number, message: string, hint?: string): Promise<never> => {
    await host.clock.sleep(ms, done.signal);
    throw oauthFailure(message, hint);
  };
  const abandoned = open(link, host).then((fault) => {
    if (isAttended(host, timeoutMs)) {
      if (fault && !done.signal.aborted) host.warn(fault);
      return answer;
    }
    const message = `${fault ?? "the browser ended without a login"}, and there is no terminal to wait in`;
    return failAfter(fault ? 0 : GRACE_MS, message, NO_TERMINAL_HINT);
  });
  const late = failAfter(limit, `the login was not finished within ${formatDuration(limit)}`);
  try {
    return await unlessAborted(Promise.race([answer, abandoned, late]), host.signal);
  } finally {
    done.abort();
  }
}
