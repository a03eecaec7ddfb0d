/** `--watch`. It polls: file events differ by system, and miss a file that an editor replaces. */
import { statSync } from "node:fs";
import type { Host } from "../../process/host.ts";
import { findFiles } from "../../language/find_rondos.ts";

const POLL_MS = 150;

function stamp(path: string): string {
  try {
    const { mtimeMs, size, ino } = statSync(path);
    return `${mtimeMs} ${size} ${ino}`;
  } catch {
    return "";
  }
}

function listed(paths: readonly string[]): string[] {
  try {
    return [...findFiles(paths).keys()];
  } catch {
    return [];
  }
}

/**
 * Runs `once` now and after each change, until the host's signal aborts. `paths` are files and folders of rondos;
 * `once` names each other file that it reads, before it reads it.
 */
export async function watch(
  paths: readonly string[],
  host: Host,
  once: (reads: (path: string) => void) => Promise<unknown>,
): Promise<void> {
  const { signal, clock } = host;
  while (!signal.aborted) {
    const stamps = new Map(listed(paths).map((path) => [path, stamp(path)]));
    await once((path) => stamps.has(path) || stamps.set(path, stamp(path)));
    if (!signal.aborted) host.stderr.write("watching for changes; Ctrl-C ends\n");
    const changed = (): boolean =>
      [...stamps.keys(), ...listed(paths)].some((path) => stamps.get(path) !== stamp(path));
    do await clock.sleep(POLL_MS, signal); while (!signal.aborted && !changed());
    // An editor may still be writing.
    await clock.sleep(POLL_MS / 3, signal);
  }
}
