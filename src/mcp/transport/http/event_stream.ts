import { createParser } from "eventsource-parser";
import { MESSAGE_LIMIT } from "../lines.ts";
import type { Endpoint } from "./endpoint.ts";

/** How far a stream has been read, for resuming it. */
export interface StreamPosition {
  lastId?: string;
  /** How long the server wants us to wait before we come back. */
  retryMs?: number;
}

/** Reads server-sent events that have data, until the stream ends or breaks. Throws only for one over the limit. */
export async function readEvents(
  endpoint: Endpoint,
  response: Response,
  position: StreamPosition,
  onEvent: (data: string, type: string) => void,
): Promise<void> {
  let tooLarge = false;
  const parser = createParser({
    // The parser counts characters, and with them the field's name.
    maxBufferSize: MESSAGE_LIMIT + "data: ".length,
    onError: (error) => tooLarge ||= error.type === "max-buffer-size-exceeded",
    onRetry: (ms) => position.retryMs = ms,
    onId: (id) => position.lastId = id,
    onEvent({ data, event }): void {
      // A character takes three bytes at most, so most events need no count of bytes.
      tooLarge ||= data.length > MESSAGE_LIMIT / 3 && Buffer.byteLength(data) > MESSAGE_LIMIT;
      if (!tooLarge && data.trim()) onEvent(data, event || "message");
    },
  });
  const decoder = new TextDecoder();
  const reader = response.body?.getReader();
  while (reader && !tooLarge) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (!value) break;
    parser.feed(decoder.decode(value, { stream: true }));
  }
  if (!tooLarge) return;
  reader?.cancel().catch(() => {});
  throw endpoint.tooLargeError();
}
