/** Turns a transport's events into messages: each is matched to its request, and written to the log. */
import type { Json, JsonObject } from "../../base/json.ts";
import { type ConnectionEnd, MessageLog } from "./message_log.ts";
import { kindOf, type MessageKind } from "./messages.ts";
import { type Match, type OpenRequest, OpenRequests } from "./open_requests.ts";
import { idOfUnreadable } from "./reply.ts";

/** One message of a frame. An `invalid` one is not JSON-RPC; it has a match where it looks like a damaged reply. */
export type Incoming<Request> =
  | { kind: MessageKind; text: string; message: JsonObject; match: Match<Request> | undefined }
  | { kind: "invalid"; text: string; message: Json | undefined; match: Match<Request> | undefined };

/**
 * The receiving side of one connection. Its owner adds each request to `requests` before sending it, passes the
 * transport's events on, and deletes a request when it no longer waits for its reply. The inbox sends nothing.
 */
export class Inbox<Request extends OpenRequest> {
  readonly requests = new OpenRequests<Request>();
  readonly log = new MessageLog();

  /** `onMessage` gets each message once it is logged, and before the next one of its batch is matched. */
  constructor(private readonly onMessage: (incoming: Incoming<Request>) => void) {}

  frame(text: string, value: Json | undefined, origin?: JsonObject): void {
    const isBatch = Array.isArray(value) && value.some(kindOf);
    if (!isBatch) return this.#receive(text, value, origin);
    for (const item of value) this.#receive(JSON.stringify(item), item, origin);
  }

  stderr(bytes: Uint8Array): void {
    this.log.append({ kind: "stderr", bytes }, bytes.length);
  }

  ended(end: ConnectionEnd): void {
    this.log.append({ kind: "end", end }, 0);
  }

  #receive(text: string, value: Json | undefined, origin: JsonObject | undefined): void {
    const kind = kindOf(value);
    if (!kind) {
      const match = value === undefined ? this.requests.match("reply", { id: idOfUnreadable(text) }) : undefined;
      this.log.append({ kind: "invalid", requestId: match?.request.id, text }, text.length);
      return this.onMessage({ kind: "invalid", text, message: value, match });
    }
    const message = value as JsonObject;
    const match = this.requests.match(kind, message, origin);
    const requestId = match?.request.id;
    if (kind === "reply") this.log.append({ kind, requestId }, 0);
    else this.log.append({ kind, requestId, message }, text.length);
    this.onMessage({ kind, text, message, match });
  }
}
