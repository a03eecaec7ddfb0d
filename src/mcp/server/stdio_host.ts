import { messageOf } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { isObject, type Json } from "../../base/json.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { ERROR_CODE } from "../protocol/messages.ts";
import { MAX_MESSAGE_BYTES } from "../transport/lines.ts";
import { LineSplitter, ownStdio } from "./own_stdio.ts";
import { Peer } from "./peer.ts";
import { Pending } from "./pending.ts";
import { errorReply, invalidRequestReply, readFrame, type Service, type Trace } from "./service.ts";

/** Hosts a service on stdin and stdout until stdin ends or `signal` aborts, and then finishes the running requests. */
export async function hostOnStdio(service: Service, signal: AbortSignal, trace?: Trace): Promise<void> {
  const closing = new AbortController();
  const peer = new Peer(service, closing.signal);
  const running = new Pending();
  function send(message: Json | undefined): void {
    if (message === undefined) return;
    const frame = JSON.stringify(message);
    trace?.("sent", frame);
    stdio.write(frame + "\n");
  }
  async function answer(line: string): Promise<void> {
    if (!line.trim()) return;
    const { value, rejection } = readFrame(line);
    try {
      if (!rejection) trace?.("received", line);
      send(rejection ?? await peer.receive(value, send));
    } catch (error) {
      // A result may be too large or too deep to be written.
      send(errorReply(isObject(value) ? value.id : null, { code: ERROR_CODE.internal, message: messageOf(error) }));
    }
  }
  const onTooLong = (): void =>
    send(invalidRequestReply(null, `A message is limited to ${MAX_MESSAGE_BYTES / MIB} MiB`));
  const lines = new LineSplitter((line) => answer(line).then(running.begin()), onTooLong);
  const stdio = ownStdio((bytes) => lines.push(bytes));
  await unlessAborted(stdio.ended, signal).then(() => lines.flush(), () => {});
  closing.abort(new Error("The connection is closing"));
  await running.idle();
  await stdio.flush();
}
