/** Where a check's rule is written. The table names the pages of 2025-11-25, or of the first revision to have one. */
import type { Revision } from "../../mcp/protocol/types.ts";
import type { Check } from "./check.ts";

const MOVED: Partial<Record<Revision, Record<string, string>>> = {
  "2024-11-05": {
    "basic#schema": "basic",
    "basic#messages": "basic/messages",
    "basic#responses": "basic/messages#responses",
    "basic#notifications": "basic/messages#notifications",
  },
  "2026-07-28": {
    "basic/lifecycle#operation": "basic#meta",
    "basic/transports#stdio": "basic/transports/stdio",
    "basic/transports#security-warning": "basic/transports/streamable-http#security-%26-endpoint",
    "basic/transports#sending-messages-to-the-server": "basic/transports/streamable-http#sending-messages",
    "basic/authorization#authorization-server-location":
      "basic/authorization/authorization-server-discovery#authorization-server-location",
    "basic/utilities/cancellation#error-handling": "basic/patterns/cancellation#error-handling",
    "basic/utilities/cancellation#behavior-requirements": "basic/patterns/cancellation#behavior-requirements",
    "server/tools#list-changed-notification": "basic/patterns/subscriptions#opening-a-stream",
    "basic/utilities/progress#behavior-requirements": "basic/patterns/progress#behavior-requirements",
  },
};

/** The link for a check in a revision, or in the nearest revision that has the rule. */
export function linkOf({ source, from, until }: Check, wanted: Revision): string {
  if (source.startsWith("https:")) return source;
  const revision = from && wanted < from ? from : until && wanted > until ? until : wanted;
  return `https://modelcontextprotocol.io/specification/${revision}/${MOVED[revision]?.[source] ?? source}`;
}
