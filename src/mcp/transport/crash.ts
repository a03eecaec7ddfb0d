/** Tells of a server's process that failed by itself while no call was running, since no step would show it. */
import { createFailure, EXIT, type Failure, serverTailNote } from "../../base/errors.ts";
import { type ChildExit, exitText } from "../../process/child.ts";
import type { Host } from "../../process/host.ts";
import { serverName } from "../protocol/messages.ts";
import type { ConnectOptions } from "../protocol/types.ts";

/** A warning is cut at its end, but the end of stderr says the most. So its start is left out first. */
const MAX_STDERR_IN_WARNING = 1500;

/** `wasClosing` says that we had begun to end the connection. */
type EndedProcess = { name: string; exit: ChildExit; stderr: string; wasClosing: boolean };

export function reportCrash({ name, exit, stderr, wasClosing }: EndedProcess, options: ConnectOptions): void {
  if (exit.causedByUs || exit.code === 0) return;
  const message = `${serverName({ name })} ${exitText(exit)} while no call was running`;
  const listener = wasClosing ? options.onFailedShutdown : options.onCrash;
  const details = { code: "server_exited", idleServer: name, notes: serverTailNote(stderr) } as const;
  const crash = createFailure(EXIT.failed, message, details);
  if (listener) listener(crash);
  else warnOfCrash(crash, options.host);
}

export function warnOfCrash({ message, notes }: Failure, host: Host): void {
  const stderr = notes?.find((note) => note.isServerTail)?.text ?? "";
  const shown = stderr.length > MAX_STDERR_IN_WARNING ? `…${stderr.slice(-MAX_STDERR_IN_WARNING)}` : stderr;
  host.warn(stderr ? `${message}; its stderr:\n${shown.replace(/^/gm, "  ")}` : message);
}
