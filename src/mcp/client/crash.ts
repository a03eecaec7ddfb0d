/** A server whose process fails while no call is running. No step would show that. */
import { createFailure, EXIT, type Failure, noteOf } from "../../base/errors.ts";
import { exitText } from "../../process/child.ts";
import type { ConnectionEnd } from "../protocol/message_log.ts";
import type { Transport } from "../transport/transport.ts";

/** A warning is cut at its end, but the end of stderr says the most. So its start is left out first. */
const MAX_STDERR_LENGTH = 1500;

/** The failure for a process that ended with a status other than 0, or by a signal, before we sent it one. */
export function crashOf(server: string, { exit }: ConnectionEnd, transport: Transport): Failure | undefined {
  if (!exit || exit.causedByUs || exit.code === 0) return undefined;
  return createFailure(EXIT.failed, `${server} ${exitText(exit)} while no call was running`, {
    code: "server_exited",
    exitStatus: exit.code ?? undefined,
    exitSignal: exit.signal ?? undefined,
    notes: noteOf("stderr", transport.stderrTail()),
  });
}

export function crashWarning({ message, notes = [] }: Failure): string {
  const shown = notes.map(({ label, text }) => {
    const end = text.length > MAX_STDERR_LENGTH ? `…${text.slice(-MAX_STDERR_LENGTH)}` : text;
    return `; its ${label}:\n${end.replace(/^/gm, "  ")}`;
  });
  return message + shown.join("");
}
