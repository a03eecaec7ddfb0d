/** The GET streams of Streamable HTTP, and following a stream through its breaks. */
import { LONGEST_MS } from "../../../base/duration.ts";
import { discard, type Endpoint, type HttpRequest, mediaType } from "./endpoint.ts";
import { readEvents, type StreamPosition } from "./event_stream.ts";

/** How often in a row a stream is opened again: with no new event at all, and with no message. */
const MOST_FRUITLESS = 3, MOST_QUIET = 100;
const RETRY_MS = 250;

/** The GET that opens a stream. Its headers are the session's. */
export type StreamRequest = Pick<HttpRequest, "headers" | "signal" | "standing">;

/** Who reads a stream. */
export interface Follower {
  onMessage(data: string): void;
  /** Whether to open it again, now that it has ended after this event. */
  wantsMore(lastId: string | undefined): boolean;
}

/** Opens an event stream with GET. However the server refuses, that gives `undefined`. */
export async function getStream(
  endpoint: Endpoint,
  request: StreamRequest,
  lastId?: string,
): Promise<Response | undefined> {
  const headers = { accept: "text/event-stream", ...request.headers, ...lastId && { "last-event-id": lastId } };
  const response = await endpoint.fetch({ ...request, method: "GET", headers }).catch(() => undefined);
  if (response?.ok && mediaType(response) === "text/event-stream") return response;
  if (response) discard(response);
}

/** Reads a stream, and resumes it with `request` where it ends too soon. */
export async function followStream(
  endpoint: Endpoint,
  first: Response,
  request: StreamRequest,
  { onMessage, wantsMore }: Follower,
): Promise<void> {
  const position: StreamPosition = {};
  let response: Response | undefined = first;
  for (let fruitless = 0, quiet = 0;; fruitless++, quiet++) {
    const before = position.lastId;
    if (response) {
      await readEvents(endpoint, response, position, (data, type) => {
        if (type !== "message") return;
        fruitless = quiet = 0;
        onMessage(data);
      });
    }
    if (position.lastId !== before) fruitless = 0;
    if (!wantsMore(position.lastId) || fruitless >= MOST_FRUITLESS || quiet >= MOST_QUIET) return;
    await endpoint.host.clock.sleep(Math.min(position.retryMs ?? RETRY_MS, LONGEST_MS), request.signal);
    if (request.signal.aborted || !wantsMore(position.lastId)) return;
    response = await getStream(endpoint, request, position.lastId);
  }
}
