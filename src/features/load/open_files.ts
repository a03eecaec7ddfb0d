/** Detects that file descriptors ran out. The runtime may report that as a refused connection. */
import { closeSync, openSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { type Failure, systemErrorCode } from "../../base/errors.ts";

/** Starting a server takes several descriptors at once. */
const MIN_FREE_DESCRIPTORS = 16;
const LIMIT_CODES: unknown[] = ["EMFILE", "ENFILE"];

function readLimit(): string | undefined {
  try {
    return /^Max open files +(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1];
  } catch {
    return undefined;
  }
}

/** The limit is read in advance, because reading it takes a descriptor too. */
const LIMIT = readLimit();

function isOutOfDescriptors(): boolean {
  const opened: number[] = [];
  try {
    while (opened.length < MIN_FREE_DESCRIPTORS) opened.push(openSync(devNull, "r"));
    return false;
  } catch (error) {
    return LIMIT_CODES.includes(systemErrorCode(error));
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

/** If the limit on open files caused a failure to connect, returns a failure that says so. */
export function explainOpenFileLimit(failure: Failure): Failure {
  if (failure.code === "out_of_file_descriptors") return failure;
  if (!LIMIT_CODES.includes(failure.systemCode) && !isOutOfDescriptors()) return failure;
  const message = `out of file descriptors: the limit on open files (ulimit -n) is ${LIMIT ?? "reached"}`;
  const notes = [{ label: "it caused", text: failure.message }];
  const hint = "raise the limit, lower --vus, or split the users with --shard";
  return { exit: failure.exit, code: "out_of_file_descriptors", message, notes, hint };
}
