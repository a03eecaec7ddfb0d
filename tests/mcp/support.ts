/** Plays steps against the quirks server. */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { assertExit, fixture, folder, type RunOptions } from "../support/ocarina.ts";

/** The block of the quirks server over stdio. */
export function stdio(...quirks: string[]) {
  const [command, ...args] = fixture("quirks/stdio.ts", ...quirks);
  return { command, args };
}

/** A rondo's text. JSON is YAML too. */
export const rondo = (server: object, steps: object[], more = {}) =>
  JSON.stringify({ server, ...more, rondo: steps }, null, 1);

/** Plays steps, and fails unless the run ends with this status. */
export async function play(exit: number, server: object, steps: object[], flags: string[] = [], options?: RunOptions) {
  using dir = folder({ "r.yaml": rondo(server, steps) });
  const result = await dir.ocarina(["play", "r.yaml", ...flags], options);
  assertExit(result, exit);
  return result;
}

/** A step that passes on a sound server. */
export const ECHO = { tool: "echo", args: { text: "hello" }, expect: { equals: "hello" } };

/** A step that passes at this revision only. */
export const speaks = (revision: string) => ({ discover: true, grab: "protocolVersion", expect: { equals: revision } });

/** How often a pattern is in a text. */
export const count = (text: string, pattern: RegExp) => text.split(pattern).length - 1;

function runs(pid: string) {
  try {
    process.kill(Number(pid), 0);
    // In a container nobody may collect an orphan that has ended.
    return Deno.build.os !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Fails unless each of these processes has ended, or does so soon. */
export async function assertGone(pids: string[]) {
  for (let tries = 0; pids.some(runs); tries++) {
    if (tries === 200) throw new Error(`still running: ${pids.filter(runs)}`);
    await sleep(50);
  }
}
