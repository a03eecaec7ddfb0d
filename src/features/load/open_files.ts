/** Running out of file descriptors. The runtime reports it as a refused connection, or in words of its own. */
import { closeSync, openSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import type { Failure } from "../../base/errors.ts";

const CAUSE = "out_of_file_descriptors";

/** Starting a server takes several at once. */
const SPARE = 16;

function ownLimit(): string | undefined {
  try {
    return /^Max open files +(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1];
  } catch {
    return undefined;
  }
}

/** It is read now, since reading takes a descriptor too. */
const LIMIT = ownLimit();

function areUsedUp(): boolean {
  const opened: number[] = [];
  try {
    while (opened.length < SPARE) opened.push(openSync(devNull, "r"));
    return false;
  } catch (error) {
    return /^E[MN]FILE$/.test((error as { code?: string }).code ?? "");
  } finally {
    opened.forEach((descriptor) => closeSync(descriptor));
  }
}

/** A failure to connect, with the limit as its cause where we have run into that. */
export function blameOpenFiles(failure: Failure): Failure {
  if (failure.code === CAUSE || (!/EMFILE|too many open files/i.test(failure.message) && !areUsedUp())) return failure;
  return {
    exit: failure.exit,
    message: `${CAUSE}: the limit on open files (ulimit -n) is ${LIMIT ?? "reached"}`,
    notes: [{ label: "it caused", text: failure.message }],
    hint: "raise the limit, lower --vus, or share the users out with --shard",
    code: CAUSE,
  };
}
