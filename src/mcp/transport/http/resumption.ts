/** The GET streams of Streamable HTTP, and resuming a stream that broke. */
import { LONGEST_MS } from "../../../base/duration.ts";
import { discard, type Endpoint, type HttpRequest, mediaType } from "./endpoint.ts";
import { readEvents, type StreamPosition } from "./event_stream.ts";

const MAX_RETRIES_WITHOUT_EVENT = 3;
const MAX_RETRIES_WITHOUT_MESSAGE = 100;
const DEFAULT_RETRY_MS = 250;

/** The GET that opens a stream. Its headers are the session's. */
type StreamRequest = Pick<HttpRequest, "headers" | "signal" | "longLived">;

interface StreamReader extends StreamRequest {
  onMessage(data: string): void;
  /** Whether to open the stream again, now that it has ended after this event. */
  shouldResume(lastId: string | undefined): boolean;
}

/** Opens an event stream with GET. Returns `undefined` if the server refuses in any way. */
export async function getStream(endpoint: Endpoint, request: StreamRequest, lastId?: string) {
  const headers = { accept: "text/event-stream", ...request.headers, ...lastId && { "last-event-id": lastId } };
  const response = await endpoint.fetch({ ...request, method: "GET", headers }).catch(() => undefined);
  if (response?.ok && mediaType(response) === "text/event-stream") return response;
  if (response) discard(response);
}

/** Reads a stream, and resumes it if it ends too soon. */
export async function followStream(endpoint: Endpoint, first: Response, reader: StreamReader): Promise<void> {
  const { signal, onMessage, shouldResume } = reader;
  const position: StreamPosition = {};
  let response: Response | undefined = first;
  let retriesWithoutEvent = 0;
  let retriesWithoutMessage = 0;
  function onEvent(data: string, type: string): void {
    if (type !== "message") return;
    retriesWithoutEvent = 0;
    retriesWithoutMessage = 0;
    onMessage(data);
  }
  while (true) {
    const previousId = position.lastId;
    if (response) await readEvents(endpoint, response, position, onEvent);
    if (position.lastId !== previousId) retriesWithoutEvent = 0;
    if (!shouldResume(position.lastId)) return;
    if (retriesWithoutEvent >= MAX_RETRIES_WITHOUT_EVENT) return;
    if (retriesWithoutMessage >= MAX_RETRIES_WITHOUT_MESSAGE) return;
    await endpoint.host.clock.sleep(Math.min(position.retryMs ?? DEFAULT_RETRY_MS, LONGEST_MS), signal);
    if (signal.aborted || !shouldResume(position.lastId)) return;
    response = await getStream(endpoint, reader, position.lastId);
    retriesWithoutEvent++;
    retriesWithoutMessage++;
  }
}
