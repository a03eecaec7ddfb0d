/** Runs every check in every era of a server, and fills the result model. */
import { failuresOf } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import { type CaseResult, failedSuite, type RunResult, type SuiteResult } from "../../results/result.ts";
import { withFreePort } from "../../mcp/transport/transport.ts";
import type { Revision, ServerSpec } from "../../mcp/protocol/types.ts";
import { covers, excuses, type Known } from "./baseline.ts";
import { type Check, levelOf } from "./check.ts";
import type { ProbeOptions } from "./connection.ts";
import { forEachEra } from "./eras.ts";
import { elsewhere, judge, type Judgement } from "./judge.ts";
import { linkOf } from "./links.ts";
import type { Probe } from "./probe.ts";
import { CHECKS } from "./table.ts";

/** How to check a server, and who hears of it meanwhile. */
export interface CheckOptions extends ProbeOptions {
  /** Whether warnings fail. */
  strict: boolean;
  baseline: readonly Known[];
  onSuite(name: string): void;
  onStart(id: string): void;
  /** `belongs` says whether the check is for this revision and transport at all. */
  onCase(result: CaseResult, belongs: boolean): void;
}

/** A check's outcome in one revision, with the flags applied. */
interface Row extends Judgement {
  check: Check;
  revision: Revision;
  /** Whether the baseline excuses it. */
  known: boolean;
}

function rowOf(check: Check, revision: Revision, judgement: Judgement, { strict, baseline }: CheckOptions): Row {
  const { status, findings } = judgement, entries = baseline.filter((known) => covers(known, check.id, revision));
  const known = findings.length > 0 && findings.every((text) => entries.some((entry) => excuses(entry, text)));
  return { ...judgement, check, revision, known, status: strict && status === "warn" ? "fail" : status };
}

function caseOf(
  { check, revision, status, known, message, failures, frames }: Row,
): Omit<CaseResult, "startedAt" | "durationMs"> {
  const recovered = known ? "known" : status === "warn" ? "warning" : undefined;
  return {
    name: check.id,
    status: status === "pass" ? "ok" : status === "fail" && !known ? "failed" : "skipped",
    recovered,
    failures,
    message: status === "not_applicable" ? message : undefined,
    protocol: revision,
    details: status !== "pass" ? undefined : [
      { label: levelOf(check, revision), text: `${check.rule}\n${linkOf(check, revision)}` },
      { label: "frames", text: frames.join("\n") },
    ],
  };
}

function jsonOf({ check, revision, status, message, known, frames }: Row): JsonObject {
  const [level, link] = [levelOf(check, revision), linkOf(check, revision)];
  const shown = status === "fail" || status === "warn" ? frames : undefined;
  return { id: check.id, level, status, message, protocol: revision, link, known: known || undefined, frames: shown };
}

/** The entries of the baseline whose check came to a verdict, and that excuse nothing in any revision. */
function staleEntries(baseline: readonly Known[], rows: readonly Row[]): string[] {
  return baseline.filter((known) => {
    const own = rows.filter(({ check, revision }) => covers(known, check.id, revision));
    const judged = own.some(({ status, findings, brokeDown }) => status === "pass" || (findings.length && !brokeDown));
    return judged && !own.some(({ findings }) => findings.some((text) => excuses(known, text)));
  }).map(({ text }) => text);
}

/** The shared summary counts as skipped all that neither passes nor fails the run. This says what those are. */
function tally(rows: readonly Row[]): string {
  const count = (test: (row: Row) => boolean): number => rows.filter(test).length;
  const parts = [
    plural(count(({ status, known }) => status === "warn" && !known), "warning"),
    plural(count(({ known }) => known), "known failure"),
    plural(count(({ status }) => status === "not_applicable"), "check that does not apply", "checks that do not apply"),
  ];
  return `counted as skipped: ${parts.filter((part) => !part.startsWith("0")).join(", ")}`;
}

/** Checks a server. One that speaks no revision throws; what goes wrong after the first check is a failed case. */
export async function checkServer(spec: ServerSpec, options: CheckOptions): Promise<RunResult> {
  const { clock, signal } = options.host, startedAt = clock.now();
  const suites: SuiteResult[] = [], rows: Row[] = [], remarks = new Set<string>();

  async function checkEra(probe: Probe): Promise<void> {
    const name = `${probe.revision} over ${probe.transport}`, charged = new Map<unknown, string>();
    const suite: SuiteResult = { name, cases: [], startedAt: clock.now(), durationMs: 0 };
    suites.push(suite);
    options.onSuite(name);
    for (const check of CHECKS) {
      signal.throwIfAborted();
      const startedAt = clock.now();
      options.onStart(check.id);
      const row = rowOf(check, probe.revision, await judge(check, probe, charged), options);
      const result = { ...caseOf(row), server: name, startedAt, durationMs: Math.round(clock.now() - startedAt) };
      rows.push(row);
      if (row.known && row.brokeDown) remarks.add(`the baseline excuses ${check.id}, in which ${row.message}`);
      suite.cases.push(result);
      suite.durationMs = clock.now() - suite.startedAt;
      options.onCase(result, !elsewhere(check, probe));
    }
    for (const remark of probe.remarks) remarks.add(remark);
  }

  try {
    for (const remark of await forEachEra(await withFreePort(spec), options, checkEra)) remarks.add(remark);
  } catch (error) {
    if (suites.length === 0) throw error;
    suites.push(failedSuite("ocarina check", failuresOf(error), clock.now()));
    options.onCase(suites.at(-1)!.cases[0], true);
  }
  const stale = staleEntries(options.baseline, rows);
  for (const text of stale) remarks.add(`${text} is in the baseline, and now passes: take it out`);
  return {
    command: "check",
    suites,
    startedAt,
    durationMs: clock.now() - startedAt,
    remarks: [...remarks, tally(rows)],
    json: { checks: rows.map(jsonOf), now_passing: stale, remarks: [...remarks] },
  };
}
