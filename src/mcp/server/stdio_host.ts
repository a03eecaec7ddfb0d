/** Hosts a service on stdin and stdout. */
import { messageOf } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isObject, type Json } from "../../base/json.ts";
import { MESSAGE_LIMIT } from "../transport/lines.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { LineSplitter, ownStdio } from "./own_stdio.ts";
import { Peer } from "./peer.ts";
import { Pending } from "./pending.ts";
import { errorReply, FAULT, readFrame, type Service, type Trace } from "./service.ts";

const TOO_LONG = { code: FAULT.invalidRequest, message: `A message is limited to ${MESSAGE_LIMIT / MIB} MiB` };

/** Answers until stdin ends or `signal` aborts, and then sees the running requests through. */
export async function hostOnStdio(service: Service, signal: AbortSignal, trace?: Trace): Promise<void> {
  const [peer, pending] = [new Peer(service), new Pending()];
  function send(message: Json | undefined): void {
    if (message === undefined) return;
    const frame = JSON.stringify(message);
    trace?.("sent", frame);
    stdio.write(frame + "\n");
  }
  async function answer(line: string): Promise<void> {
    const { value, refusal } = readFrame(line);
    try {
      if (!refusal) trace?.("received", line);
      send(refusal ?? await peer.receive(value, send));
    } catch (error) {
      // A result may be too large or too deep to be written.
      send(errorReply(isObject(value) ? value.id : null, { code: FAULT.internal, message: messageOf(error) }));
    }
  }
  const lines = new LineSplitter(
    (line) => void (line.trim() && answer(line).then(pending.begin())),
    () => send(errorReply(null, TOO_LONG)),
  );
  const stdio = ownStdio((bytes) => lines.push(bytes));
  await unlessAborted(stdio.ended, signal).then(() => lines.flush(), () => {});
  peer.end();
  await pending.none();
  await stdio.flush();
}
