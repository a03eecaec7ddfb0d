/** What a check is: one row of the table. */
import type { Revision } from "../../mcp/protocol/types.ts";
import { type Broken, codeOf, type Evidence, type Exchange, got } from "./exchange.ts";
import type { Probe } from "./probe.ts";
import type { TransportName } from "./wire.ts";

/** A MUST fails, and a SHOULD warns. */
export type Level = "MUST" | "SHOULD";

/** One thing that a check looked at. Without a fault or a doubt, it held. */
export interface Observation {
  evidence: Evidence;
  fault?: string;
  /** Something that may be a fault, where we cannot tell. It warns at any level. */
  doubt?: string;
}

/** One check. */
export interface Check {
  id: string;
  level: Level;
  /** The revision from which a SHOULD is a MUST. */
  mustFrom?: Revision;
  /** What a server has to do: the docs' line, and the hint under a finding. */
  rule: string;
  /** A page of the specification with its anchor, or the URL of another source. */
  source: string;
  /** The first and the last revision that have the rule. */
  from?: Revision;
  until?: Revision;
  over?: readonly TransportName[];
  /** The capability that the server must declare. */
  needs?: string;
  /** Why there may be nothing to look at. A check that observes nothing is not applicable, never passed. */
  without?: string;
  run(probe: Probe): Promise<Observation[]> | Observation[];
}

/** The revisions that begin with `initialize`. */
export const WITH_SESSIONS = { until: "2025-11-25" } as const;

/** The revisions in which each request stands alone. */
export const WITHOUT_SESSIONS = { from: "2026-07-28" } as const;

/** A name that no server has given to anything. */
export const UNKNOWN_NAME = "ocarina_check_no_such_name";

/** A method that no server has. */
export const UNKNOWN_METHOD = "ocarina/no-such-method";

/** A revision that no server has. */
export const UNKNOWN_REVISION = "1900-01-01";

/** JSON-RPC's code for wrong parameters. */
export const INVALID_PARAMS = -32602;

/** An observation, with a fault where `fault` is a text. */
export function seen(evidence: Evidence, fault?: string | false): Observation {
  return { evidence, fault: fault || undefined };
}

/** A breakdown that need not be a fault. */
export function doubtOf({ evidence, message, notes }: Broken): Observation {
  return {
    evidence: { frames: [...evidence.frames, ...notes.map(({ label, text }) => `${label}: ${text}`)] },
    doubt: message,
  };
}

/** Observes that `what`, the request of this exchange, got a result. */
export function wantResult(exchange: Exchange, what: string): Observation {
  return seen(exchange, !exchange.result && `${what} got ${got(exchange)}`);
}

/** Observes that `what` got the error `code`, and over Streamable HTTP the `status`, where one is given. */
export function wantError(exchange: Exchange, what: string, code: number, status?: number): Observation {
  const http = status !== undefined && exchange.http;
  const holds = codeOf(exchange) === code && (!http || http.status === status);
  const instead = http && http.status === 200 && exchange.reply ? `HTTP 200 and ${got(exchange)}` : got(exchange);
  return seen(exchange, !holds && `${what} got ${instead}, not ${http ? `HTTP ${status} and ` : ""}error ${code}`);
}

/** Observes that `what` got an HTTP status. */
export function wantStatus(exchange: Exchange, what: string, status: number): Observation {
  return seen(exchange, exchange.http?.status !== status && `${what} got HTTP ${exchange.http?.status}, not ${status}`);
}

/** Does some work for each item, one after the other, so that a hang has one culprit. */
export async function inTurn<Item, Out>(items: Iterable<Item>, work: (item: Item) => Promise<Out[]>): Promise<Out[]> {
  const all: Out[] = [];
  for (const item of items) all.push(...await work(item));
  return all;
}

/** A check's level in a revision. */
export function levelOf({ level, mustFrom }: Check, revision: Revision): Level {
  return mustFrom && revision >= mustFrom ? "MUST" : level;
}
