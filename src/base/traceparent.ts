/** W3C's `traceparent`. */
const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-[\da-f]{2}/;

/** The trace and the span that a value names. One that is not valid names neither. */
export function parseTraceparent(traceparent = ""): { traceId?: string; spanId?: string } {
  const [, traceId, spanId] = TRACEPARENT.exec(traceparent.trim().toLowerCase()) ?? [];
  return { traceId, spanId };
}
