/** The process groups that we started. None outlives us, however we end. */
import { spawn, type Spawned } from "./spawn.ts";

/** Reads lists of groups, and kills the last list when its input ends, which means that we were killed. */
const WATCHDOG = 'while read -r line; do last=$line; done; for group in $last; do kill -s KILL -- "-$group"; done';

/** A run that is over by then never pays for a watchdog. Until then, a server stops because its input ends. */
const WATCHDOG_DELAY_MS = 50;

const groups = new Set<number>();
let hasExitHook = false;
let isUpdateScheduled = false;
let watchdogStart: Promise<void> | undefined;
let watchdog: Spawned | undefined;

/** Signals a whole group, and returns whether it has a member. Signal 0 only checks. */
export function signalGroup(pid: number, signal: "SIGTERM" | "SIGKILL" | 0): boolean {
  try {
    if (process.platform !== "win32") return process.kill(-pid, signal);
    process.kill(pid, 0);
    if (signal === 0) return true;
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true });
    return true;
  } catch {
    return false;
  }
}

async function startWatchdog(): Promise<void> {
  watchdog = await spawn({ argv: ["/bin/sh", "-c", WATCHDOG], env: {}, cwd: "/", stdin: true });
  watchdog.unref();
}

async function updateWatchdog(): Promise<void> {
  if (process.platform === "win32") return;
  // Where there is no shell, as in a distroless image, the container's end does the watchdog's job.
  watchdogStart ??= startWatchdog().catch(() => {});
  await watchdogStart;
  isUpdateScheduled = false;
  watchdog?.write(`${[...groups].join(" ")}\n`);
}

function scheduleUpdate(): void {
  if (isUpdateScheduled) return;
  isUpdateScheduled = true;
  setTimeout(updateWatchdog, watchdog ? 0 : WATCHDOG_DELAY_MS).unref();
}

function killAll(): void {
  for (const pid of groups) signalGroup(pid, "SIGKILL");
  if (watchdog) signalGroup(watchdog.pid, "SIGKILL");
}

/** Has a group killed when our process ends. One without input from us cannot notice that, so it is watched at once. */
export function watchGroup(pid: number, hasInput: boolean): void {
  if (!hasExitHook) process.on("exit", killAll);
  hasExitHook = true;
  groups.add(pid);
  if (hasInput) scheduleUpdate();
  else updateWatchdog();
}

/** Whether a group that we started still has a member. An empty one is forgotten, since its id may be used again. */
export function isGroupAlive(pid: number): boolean {
  if (!groups.has(pid)) return false;
  if (signalGroup(pid, 0)) return true;
  groups.delete(pid);
  scheduleUpdate();
  return false;
}

/** Forgets a group whose leader has ended, as soon as the rest of it has. */
export function releaseGroup(pid: number): void {
  if (isGroupAlive(pid)) setTimeout(releaseGroup, 500, pid).unref();
}
