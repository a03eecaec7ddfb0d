/** The stdio transport: a line of JSON for each message. */
import { type Note, noteOf, runError } from "../../base/errors.ts";
import { type FailureCode } from "../../base/failure_codes.ts";
import { tryParseJson } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { exitText, startChild } from "../../process/child.ts";
import { LineReader } from "./lines.ts";
import { serverName, TOO_LARGE } from "../protocol/messages.ts";
import type { Transport, TransportEvents } from "./transport.ts";
import type { ConnectOptions, StdioSpec } from "../protocol/types.ts";
import { within } from "../../base/waiting.ts";

const turn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Starts a server and connects to its stdin and stdout. */
export async function openStdio(
  spec: StdioSpec,
  { host, trace }: ConnectOptions,
  events: TransportEvents,
): Promise<Transport> {
  let open = true, stderrChunks = 0;
  const lines = new LineReader((line) => {
    trace?.(spec.name, "received", line);
    events.frame(line, tryParseJson(line));
  });
  const child = await startChild(spec, {
    host,
    stdin: true,
    onStdout(bytes): void {
      if (open && !lines.push(bytes)) gone(TOO_LARGE, "message_too_large");
    },
    onStderr(bytes): void {
      stderrChunks++;
      events.stderr?.(bytes);
    },
  });
  const notes = (): Note[] => [
    ...noteOf("unfinished line", oneLine(host.redactor.mask(lines.unfinished()))),
    ...noteOf("stderr", child.stderrTail()),
  ];
  function gone(what: string, code: FailureCode): void {
    if (open) lines.flush();
    if (!open) return;
    open = false;
    events.closed(runError(`${serverName(spec)} ${what}`, { code, notes: notes() }));
    child.stop();
  }
  child.exited.then((exit) => gone(exitText(exit), "server_exited"));
  child.stdoutEnded.then(async () => {
    if (open && !await within(child.exited, 2000)) gone("closed its stdout", "server_exited");
  });
  return {
    send(frame): void {
      trace?.(spec.name, "sent", frame);
      child.write(frame + "\n");
    },
    async settle(): Promise<void> {
      // What was written before the reply is in the pipe by now: read until a turn of the event loop brings no more.
      for (let seen = -1, turns = 0; seen !== stderrChunks && turns < 100; turns++) {
        seen = stderrChunks;
        await turn();
        await turn();
      }
    },
    stderrTail: child.stderrTail,
    notes,
    close(): Promise<void> {
      open = false;
      return child.stop();
    },
  };
}
