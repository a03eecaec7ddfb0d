/** The one result model. `play`, `check`, `eval` and `load` fill it; the exit status and every report read it. */
import { exitOf, type Failure, type FailureExit, type Note } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";

/** One step, test, check, question or threshold. */
export interface CaseResult {
  name: string;
  /** The names of the blocks and motif steps around it, outermost first. */
  path?: readonly string[];
  /** The row of `--data` that it ran with, counted from 1. */
  row?: number;
  /** In a loop: the items that it ran with, outermost first, unless its name shows them. */
  items?: readonly string[];
  /** A failure that does not count is `skipped`, with `recovered` and its failures. */
  status: "ok" | "failed" | "skipped";
  recovered?: "rescued" | "ignored" | "warning" | "known";
  failures: readonly Failure[];
  /** Why it was skipped, or a remark on a pass. */
  message?: string;
  /** Milliseconds since the epoch. */
  startedAt: number;
  durationMs: number;
  server?: string;
  /** The revision that was spoken. */
  protocol?: string;
  method?: string;
  tool?: string;
  resource?: string;
  file?: string;
  line?: number;
  /** The value that the checks saw. */
  output?: string;
  /** What a reader can unfold: a request, a reply, frames, a conversation. */
  details?: Note[];
  /** The id that was sent to the server in `traceparent`. */
  spanId?: string;
  /** In a file with `tests`: whether it is a test, or a `teardown` that failed. */
  kind?: "test" | "teardown";
  /** The steps that ran for such a case, its hooks' too. Its failures are theirs, and only the case itself is counted. */
  steps?: CaseResult[];
}

/** A case whose command gives it its times later. */
export type UntimedCase = Omit<CaseResult, "startedAt" | "durationMs">;

/** One rondo at one revision, or another group of cases. */
export interface SuiteResult {
  name: string;
  cases: CaseResult[];
  startedAt: number;
  durationMs: number;
  /** The trace that its requests carried. */
  traceId?: string;
}

/** Figures for the reports that people read. */
export type Section =
  | { kind: "table"; title: string; columns: string[]; rows: string[][] }
  | { kind: "lines" | "bars"; title: string; xLabel: string; yLabel: string; series: Series[] };

/** One line or one set of bars in a chart. */
export interface Series {
  name: string;
  points: [x: number, y: number][];
}

/** How one version of a server differs from another. The Markdown report shows this in place of the cases. */
export interface ChangeLog {
  /** What the two sides are called. */
  from: string;
  to: string;
  changes: LoggedChange[];
}

export interface LoggedChange {
  verdict: "breaking" | "compatible" | "new";
  /** Such as `tool`, with its name. */
  kind: string;
  name?: string;
  /** Set where several servers are compared. */
  server?: string;
  /** The part of the definition that changed, or empty. */
  path: string;
  message: string;
  /** The two values, where they are too long for the message. */
  was?: string;
  now?: string;
}

/** One machine's share of a run, counted from 1. */
export interface Shard {
  index: number;
  count: number;
}

/** All that a command found. A mistake, a missing server or an interruption is a failed case in it too. */
export interface RunResult {
  command: string;
  suites: SuiteResult[];
  startedAt: number;
  durationMs: number;
  /** Lines for under the summary, such as how many calls had no check. */
  remarks?: string[];
  /** The first warnings that went to stderr. */
  warnings?: string[];
  sections?: Section[];
  changeLog?: ChangeLog;
  /** What the summary calls the cases that did not run. The default is `skipped`. */
  skippedAs?: string;
  /** The command's own fields in the JSON report. They go over the common ones, except `ok`. */
  json?: JsonObject;
  /** Whether the run fails if everything in it was skipped. A shard leaves that to `merge`. */
  mustRun?: boolean;
  /** `run` is the same for all shards of one run, and differs between runs that must not be merged. */
  shard?: Shard & { run: string };
}

/** The counts and the exit status. */
export interface Verdict {
  exit: 0 | FailureExit;
  total: number;
  passed: number;
  failed: number;
  skipped: number;
}

/** The one function that says whether a run is green. `failed` is above zero exactly when `exit` is not 0. */
export function verdictOf(suites: readonly Pick<SuiteResult, "cases">[]): Verdict {
  const cases = suites.flatMap((suite) => suite.cases);
  const red = cases.filter((each) => each.status === "failed");
  const passed = cases.filter((each) => each.status === "ok").length;
  return {
    exit: red.length === 0 ? 0 : exitOf(red.flatMap((each) => each.failures)) || 1,
    total: cases.length,
    passed,
    failed: red.length,
    skipped: cases.length - passed - red.length,
  };
}

/** A suite for what went wrong outside any step: a wrong file, a missing server, an interruption. */
export function failedSuite(name: string, failures: readonly Failure[], startedAt: number): SuiteResult {
  const { file, line } = failures[0]?.at ?? {};
  return {
    name,
    startedAt,
    durationMs: 0,
    cases: [{ name, status: "failed", failures, startedAt, durationMs: 0, file, line }],
  };
}
