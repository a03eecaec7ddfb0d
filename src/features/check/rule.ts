/** A check's rule as it stands in one revision. */
import type { Revision } from "../../mcp/protocol/types.ts";
import type { ConformanceCheck } from "./check.ts";

/** Checks name the pages of 2025-11-25, or of the first revision to have one. These are elsewhere in others. */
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

function linkOf({ source, from, until }: ConformanceCheck, revision: Revision): string {
  if (source.startsWith("https:")) return source;
  if (from && revision < from) revision = from;
  if (until && revision > until) revision = until;
  return `https://modelcontextprotocol.io/specification/${revision}/${MOVED[revision]?.[source] ?? source}`;
}

/** The link leads to the nearest revision that has the rule. */
export function ruleOf(check: ConformanceCheck, revision: Revision): { level: string; text: string; link: string } {
  const isMust = check.must !== undefined || (check.mustFrom !== undefined && revision >= check.mustFrom);
  return { level: isMust ? "MUST" : "SHOULD", text: check.must ?? check.should!, link: linkOf(check, revision) };
}
