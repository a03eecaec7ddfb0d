/** A lock between processes. The lock file names its owner, so that the lock of a killed process can be taken over. */
import { mkdirSync, readFileSync, readlinkSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Clock } from "./clock.ts";
import { attempt, systemErrorCode, usageError } from "./errors.ts";
import { describeFileError } from "./files.ts";
import { realTarget } from "./write_target.ts";

const POLL_MS = 25;

/** No owner needs this long: it writes one file, or makes one request that has a shorter time limit. */
const ABANDONED_MS = 45_000;

/** The file is created first and written second. If it stays empty this long, its owner was killed in between. */
const ABANDONED_EMPTY_MS = 2000;

/** The locks of this process. In a container, a process that was killed may well have had our id. */
const ownLocks = new Set<string>();

/** Containers may share a host name, and a process id means something only in its own namespace. */
const pidNamespace = (): string => attempt(() => readlinkSync("/proc/self/ns/pid")) ?? "";

function tryLock(path: string): boolean {
  try {
    writeFileSync(path, `${process.pid} ${hostname()} ${pidNamespace()}`, { flag: "wx" });
    return true;
  } catch (error) {
    if (systemErrorCode(error) === "EEXIST") return false;
    throw error;
  }
}

function isAbandoned(path: string): boolean {
  try {
    // The age comes first, since another user's lock may not be readable.
    const { mtimeMs, size } = statSync(path);
    if (Math.abs(Date.now() - mtimeMs) > (size > 0 ? ABANDONED_MS : ABANDONED_EMPTY_MS)) return true;
    const [pid, machine, namespace = pidNamespace()] = readFileSync(path, "utf8").split(" ");
    if (machine !== hostname() || namespace !== pidNamespace()) return false;
    if (Number(pid) === process.pid) return !ownLocks.has(path);
    // Signal 0 only checks whether the process exists.
    if (Number(pid) > 0) process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return systemErrorCode(error) === "ESRCH";
  }
}

/** Clearing has a lock of its own, or one waiter could remove the lock that another has just taken. */
function clearAbandoned(path: string): void {
  const guard = `${path}.clearing`;
  if (isAbandoned(guard)) rmSync(guard, { force: true });
  if (!isAbandoned(path) || !tryLock(guard)) return;
  if (isAbandoned(path)) rmSync(path, { force: true });
  rmSync(guard, { force: true });
}

/**
 * Takes the lock at `path` for as long as it is needed, and gives the function that releases it. It does not wait: where
 * another process has the lock, it gives `undefined`.
 */
export function tryHoldLock(path: string): (() => void) | undefined {
  try {
    clearAbandoned(path);
    if (!tryLock(path)) return undefined;
  } catch (error) {
    throw usageError(`cannot write in ${dirname(path)}: ${describeFileError(error)}`);
  }
  ownLocks.add(path);
  // An old lock counts as abandoned, so this one is kept young.
  const renew = () => attempt(() => utimesSync(path, new Date(), new Date()));
  const renewal = setInterval(renew, ABANDONED_MS / 10).unref();
  return () => {
    clearInterval(renewal);
    ownLocks.delete(path);
    rmSync(path, { force: true });
  };
}

/** Runs `work` under the lock at `path`. Its folder is created so that only the user may enter it. */
export async function withLock<T>(path: string, clock: Clock, work: () => T | Promise<T>): Promise<T> {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    while (!tryLock(path)) {
      clearAbandoned(path);
      await clock.sleep(POLL_MS);
    }
  } catch (error) {
    throw usageError(`cannot write in ${dirname(path)}: ${describeFileError(error)}`);
  }
  ownLocks.add(path);
  try {
    return await work();
  } finally {
    ownLocks.delete(path);
    rmSync(path, { force: true });
  }
}

/** Takes turns with other runs that edit a user's file. The lock is beside the real file, so every link shares it. */
export function withEditLock<T>(path: string, clock: Clock, work: () => T | Promise<T>): Promise<T> {
  const target = realTarget(path);
  return withLock(join(dirname(target), `.${basename(target).slice(0, 64)}.updating`), clock, work);
}
