/** `--watch`. It polls, because file events differ by system and miss a file that an editor replaces. */
import { statSync } from "node:fs";
import { findFiles } from "../../language/find_rondos.ts";
import type { Host } from "../../process/host.ts";

const POLL_MS = 150;

/** It must call `onRead` before it reads a file other than a rondo. */
type WatchedRun = (onRead: (path: string) => void) => Promise<unknown>;

function versionOf(path: string): string {
  try {
    const { mtimeMs, size, ino } = statSync(path);
    return `${mtimeMs} ${size} ${ino}`;
  } catch {
    return "";
  }
}

function rondoFiles(paths: readonly string[]): string[] {
  try {
    return [...findFiles(paths).keys()];
  } catch {
    return [];
  }
}

/** Calls `run` now and after each change, until the host's signal aborts. `paths` are files and folders of rondos. */
export async function watch(paths: readonly string[], host: Host, run: WatchedRun): Promise<void> {
  const { signal, clock } = host;
  while (!signal.aborted) {
    const versions = new Map(rondoFiles(paths).map((path) => [path, versionOf(path)]));
    await run((path) => versions.set(path, versions.get(path) ?? versionOf(path)));
    if (!signal.aborted) host.stderr.print("watching for changes; Ctrl-C ends");
    const hasChanged = (path: string): boolean => versions.get(path) !== versionOf(path);
    do {
      await clock.sleep(POLL_MS, signal);
    } while (!signal.aborted && ![...versions.keys(), ...rondoFiles(paths)].some(hasChanged));
    // An editor may still be writing.
    await clock.sleep(POLL_MS / 3, signal);
  }
}
