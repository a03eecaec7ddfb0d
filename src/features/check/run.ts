/** Runs every check in each revision of a server, and fills the result model. */
import { failuresOf } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { sum } from "../../base/sum.ts";
import { plural } from "../../base/text.ts";
import {
  type CaseResult,
  failedSuite,
  type RunResult,
  type SuiteResult,
  type UntimedCase,
} from "../../results/result.ts";
import { withFreePort } from "../../mcp/transport/transport.ts";
import type { ConnectOptions, Revision, ServerSpec } from "../../mcp/protocol/types.ts";
import { type BaselineEntry, readBaseline } from "../../results/baseline.ts";
import { appliesTo, baselineSyntax, excuses } from "./baseline.ts";
import { type ConformanceCheck, ruleOf } from "./check.ts";
import { forEachRevision } from "./revisions.ts";
import { type CheckOutcome, runCheck } from "./run_check.ts";
import type { ServerUnderTest } from "./server.ts";
import { CHECKS } from "./table.ts";

export interface CheckOptions extends ConnectOptions {
  /** The wait for each reply. The default is 30 seconds. */
  timeoutMs?: number;
  /** The wait for the first reply on a connection. The default is 60 seconds, or `timeoutMs` if that is longer. */
  startupMs?: number;
  /** Whether warnings fail. */
  strict: boolean;
  /** Whether `onCase` gets every check with its frames. Otherwise it gets the findings, and then a count of passes. */
  verbose: boolean;
  baseline: readonly BaselineEntry[];
  /** Whether other servers have the same baseline. An entry that names no server may then be there for one of those. */
  sharesBaseline?: boolean;
  onProgress(activity: string): void;
  onSuite(name: string): void;
  onCase(result: CaseResult): void;
}

/** A check is `known` if the baseline excuses all of its findings. */
type CheckRecord = CheckOutcome & { check: ConformanceCheck; revision: Revision; known: boolean };

function toCase(record: CheckRecord): UntimedCase {
  const { check, revision, status, known, message, failure, frames = [] } = record;
  const result = { name: check.id, status: "skipped", failures: failure ? [failure] : [], protocol: revision } as const;
  if (known) return { ...result, recovered: "known" };
  if (status === "warn") return { ...result, recovered: "warning" };
  if (status === "not_applicable") return { ...result, message };
  if (status === "fail") return { ...result, status: "failed" };
  const { level, text, link } = ruleOf(check, revision);
  const details = [{ label: level, text: `${text}\n${link}` }, { label: "frames", text: frames.join("\n") }];
  return { ...result, status: "ok", details };
}

function toJson({ check, revision, status, message, known, frames = [] }: CheckRecord): JsonObject {
  const { level, link } = ruleOf(check, revision);
  const shown = status === "fail" || status === "warn" ? frames : undefined;
  // Scripts rely on `level` having two values, so advice is a SHOULD with a mark.
  const rule = level === "ADVICE" ? { level: "SHOULD", advice: true } : { level };
  return { id: check.id, ...rule, status, message, protocol: revision, link, known: known || undefined, frames: shown };
}

/** Whether an entry's check came to a verdict, and has no finding in any revision that the entry excuses. */
function nowPasses(entry: BaselineEntry, records: readonly CheckRecord[], server: string): boolean {
  const own = records.filter(({ check, revision }) => appliesTo(entry, check.id, revision, server));
  const hasVerdict = own.some(({ status, findings, aborted }) => status === "pass" || (findings && !aborted));
  return hasVerdict && !own.some(({ findings }) => findings?.some((finding) => excuses(entry, finding)));
}

/** One line in place of a line for each check that passed. */
function foldPasses({ cases, startedAt }: SuiteResult): CaseResult | undefined {
  const passes = cases.filter(({ status }) => status === "ok");
  if (passes.length === 0) return undefined;
  const durationMs = sum(passes, (pass) => pass.durationMs);
  return { name: plural(passes.length, "check"), status: "ok", failures: [], startedAt, durationMs };
}

/** `servers` are the names that an entry may have after its `@`, beside the revisions. */
export function readCheckBaseline(path: string | undefined, servers?: readonly string[]): BaselineEntry[] {
  return readBaseline(path, baselineSyntax(CHECKS.map(({ id }) => id), servers));
}

/** Throws if the server speaks no revision. What goes wrong after the first check becomes a failed case. */
export async function checkServer(givenSpec: ServerSpec, options: CheckOptions): Promise<RunResult> {
  const spec = await withFreePort(givenSpec);
  const { host: { clock, signal }, baseline, timeoutMs = 30_000 } = options;
  const startupMs = options.startupMs ?? spec.startupTimeoutMs ?? Math.max(60_000, timeoutMs);
  const startedAt = clock.now();
  const suites: SuiteResult[] = [];
  const records: CheckRecord[] = [];
  const remarks = new Set<string>();

  function recordOf(check: ConformanceCheck, revision: Revision, outcome: CheckOutcome): CheckRecord {
    const entries = baseline.filter((entry) => appliesTo(entry, check.id, revision, spec.name));
    const known = outcome.findings?.every((finding) => entries.some((entry) => excuses(entry, finding))) ?? false;
    const status = options.strict && outcome.status === "warn" ? "fail" : outcome.status;
    if (known && outcome.aborted) remarks.add(`the baseline excuses ${check.id}, in which ${outcome.message}`);
    return { ...outcome, check, revision, known, status };
  }

  async function checkRevision(server: ServerUnderTest): Promise<void> {
    const name = `${server.revision} over ${server.transport}`;
    const suite: SuiteResult = { name, cases: [], startedAt: clock.now(), durationMs: 0 };
    suites.push(suite);
    options.onSuite(name);
    for (const check of CHECKS) {
      signal.throwIfAborted();
      const startedAt = clock.now();
      options.onProgress(check.id);
      const record = recordOf(check, server.revision, await runCheck(check, server));
      const result = { ...toCase(record), server: name, startedAt, durationMs: Math.round(clock.now() - startedAt) };
      records.push(record);
      suite.cases.push(result);
      suite.durationMs = clock.now() - suite.startedAt;
      if (options.verbose) options.onCase({ ...result, output: result.details?.at(-1)?.text });
      // The details of a known failure have been read before, and would bury the new ones.
      else if (record.failure) options.onCase(record.known ? { ...result, failures: [] } : result);
    }
    const passes = options.verbose ? undefined : foldPasses(suite);
    if (passes) options.onCase(passes);
    for (const remark of server.remarks) remarks.add(remark);
  }

  options.onProgress("connecting");
  try {
    const unchecked = await forEachRevision(spec, { ...options, timeoutMs, startupMs }, checkRevision);
    for (const remark of unchecked) remarks.add(remark);
  } catch (error) {
    if (suites.length === 0) throw error;
    const suite = failedSuite("ocarina check", failuresOf(error), clock.now());
    suites.push(suite);
    options.onCase(suite.cases[0]);
  }
  const ownEntries = baseline.filter(({ scope }) => !options.sharesBaseline || scope === spec.name);
  const nowPassing = ownEntries.filter((entry) => nowPasses(entry, records, spec.name)).map(({ text }) => text);
  for (const text of nowPassing) remarks.add(`${text} is in the baseline, and now passes: remove it`);
  const json = { checks: records.map(toJson), now_passing: nowPassing, remarks: [...remarks] };
  const durationMs = clock.now() - startedAt;
  return { command: "check", suites, startedAt, durationMs, remarks: [...remarks], skippedAs: "not applicable", json };
}
