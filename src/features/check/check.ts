/** The type of a row in the table of checks, and the values that many rows share. */
import type { Revision, ServerSpec } from "../../mcp/protocol/types.ts";
import type { Assertions } from "./assertions.ts";
import type { ServerUnderTest } from "./server.ts";

/**
 * One rule of the specification, with the code that tests it. `runCheck` first decides whether the rule applies to the
 * server's revision, transport and capabilities, then calls `run`, and derives the status from what `run` asserted.
 */
export interface ConformanceCheck {
  id: string;
  /** The rule, in one of these two fields. A server that breaks a MUST fails, and one that breaks a SHOULD is warned. */
  must?: string;
  should?: string;
  /** The revision from which a SHOULD is a MUST. */
  mustFrom?: Revision;
  /** A page of the specification with its anchor, or the URL of another source. */
  source: string;
  /** The first and the last revision that have the rule. */
  from?: Revision;
  until?: Revision;
  transports?: readonly ServerSpec["transport"][];
  /** The capability that the server must declare. */
  capability?: string;
  /** The message for when `run` asserts nothing. The check is then not applicable, and never passed. */
  skipReason?: string;
  run(server: ServerUnderTest, assert: Assertions): Promise<void> | void;
}

/** Gives several checks the same defaults. */
export function defineChecks<Defaults extends Partial<ConformanceCheck>>(
  defaults: Defaults,
  checks: (Partial<ConformanceCheck> & Omit<ConformanceCheck, keyof Defaults>)[],
): ConformanceCheck[] {
  return checks.map((check) => ({ ...defaults, ...check }) as ConformanceCheck);
}

export const WITH_SESSIONS = { until: "2025-11-25" } as const;
export const WITHOUT_SESSIONS = { from: "2026-07-28" } as const;

/** A name that no server uses for anything. */
export const UNKNOWN_NAME = "ocarina_check_no_such_name";
export const UNKNOWN_NOTIFICATION = { method: `notifications/${UNKNOWN_NAME}` };
export const UNKNOWN_REVISION = "1900-01-01";
export const FUTURE_REVISION = "2999-01-01";

export const INVALID_REQUEST = -32600;
export const INVALID_PARAMS = -32602;
export const RESOURCE_NOT_FOUND = -32002;
