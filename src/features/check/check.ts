/** A row in the table of checks: its type, its rule in each revision, and what many rows share. */
import type { Revision, ServerSpec } from "../../mcp/protocol/types.ts";
import type { Assertions } from "./assertions.ts";
import type { ServerUnderTest } from "./server.ts";

export type RunCheck = (server: ServerUnderTest, assert: Assertions) => Promise<void> | void;

/**
 * One rule of the specification, with the code that tests it. `runCheck` first decides whether the rule applies to the
 * server's revision, transport and capabilities, then calls `run`, and derives the status from what `run` asserted.
 */
export interface ConformanceCheck {
  id: string;
  /**
   * The rule, in one of these three fields. Only a server that breaks a MUST fails; the others warn. A MUST has that
   * keyword in its source, or follows from the schema, which also says what a declared capability means. Advice has no
   * keyword behind it.
   */
  must?: string;
  should?: string;
  advice?: string;
  /** The revisions from which the rule has a higher level. */
  shouldFrom?: Revision;
  mustFrom?: Revision;
  /** A page of the specification with its anchor, or the URL of another source. */
  source: string;
  /** The first and the last revision that have the rule. */
  from?: Revision;
  until?: Revision;
  transports?: readonly ServerSpec["transport"][];
  /** The capability that the server must declare. */
  capability?: string;
  /** The extension that the server must declare. */
  extension?: string;
  /** The check came after the first release. It only warns, at any level, so that a server which passed still does. */
  warnsOnly?: boolean;
  /** The message for when `run` asserts nothing. The check is then not applicable, and never passed. */
  skipReason?: string;
  run: RunCheck;
}

export function check(id: string, source: string, rest: Omit<ConformanceCheck, "id" | "source">): ConformanceCheck {
  return { id, source, ...rest };
}

export function withDefaults(defaults: Partial<ConformanceCheck>, checks: ConformanceCheck[]): ConformanceCheck[] {
  return checks.map((row) => ({ ...defaults, ...row }));
}

/** A `run` that checks items one after the other, so that a hang has only one possible cause. */
export function forEach<Item>(
  findItems: (server: ServerUnderTest) => Promise<Item[]> | Item[],
  checkItem: (item: Item, assert: Assertions, server: ServerUnderTest) => Promise<void> | void,
): RunCheck {
  return async (server, assert) => {
    for (const item of await findItems(server)) await checkItem(item, assert, server);
  };
}

export const WITH_SESSIONS = { until: "2025-11-25" } as const;
export const WITHOUT_SESSIONS = { from: "2026-07-28" } as const;

/** A name that no server uses for anything. */
export const UNKNOWN_NAME = "ocarina_check_no_such_name";
export const UNKNOWN_NOTIFICATION = { method: `notifications/${UNKNOWN_NAME}` };
export const UNKNOWN_REVISION = "1900-01-01";
export const FUTURE_REVISION = "2999-01-01";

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
    "basic/utilities/cancellation#timing-considerations": "basic/patterns/cancellation#timing-considerations",
    "server/tools#list-changed-notification": "basic/patterns/subscriptions#opening-a-stream",
    "basic/utilities/progress#behavior-requirements": "basic/patterns/progress#behavior-requirements",
  },
};

type Level = "MUST" | "SHOULD" | "ADVICE";

function levelOf({ must, should, mustFrom, shouldFrom }: ConformanceCheck, revision: Revision): Level {
  if (must || (mustFrom && revision >= mustFrom)) return "MUST";
  return should || (shouldFrom && revision >= shouldFrom) ? "SHOULD" : "ADVICE";
}

/** The link leads to the nearest revision that has the rule. */
export function ruleOf(row: ConformanceCheck, revision: Revision): { level: Level; text: string; link: string } {
  const { must, should, advice, source, from, until } = row;
  const level = levelOf(row, revision);
  if (from && revision < from) revision = from;
  if (until && revision > until) revision = until;
  const page = `https://modelcontextprotocol.io/specification/${revision}/${MOVED[revision]?.[source] ?? source}`;
  return { level, text: must ?? should ?? advice!, link: source.startsWith("https:") ? source : page };
}
