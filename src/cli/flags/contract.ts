/** What `validate`, `diff` and `lock` share: their flags, their rondos, and where their result goes. */
import { createFailure, EXIT, type Failure, failuresOf, usageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { plural } from "../../base/text.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import { type Outline, outlineOf } from "../../features/contract/calls.ts";
import type { Findings } from "../../features/contract/findings.ts";
import { createCatalogReader, type LoadedRondos } from "../../features/contract/live.ts";
import { loadRondos } from "../../language/find_rondos.ts";
import { inputWarnings, loadRows, rowVariables } from "../../language/inputs.ts";
import type { RootPlan } from "../../language/plan.ts";
import type { Host } from "../../process/host.ts";
import { type Color, paint, paintLines } from "../../report/color.ts";
import { failureLines, writeErrors } from "../../report/failure_text.ts";
import { inertInLog } from "../../report/lines.ts";
import { terminalMasker } from "../../report/masking.ts";
import type { CaseResult, RunResult, UntimedCase } from "../../results/result.ts";
import type { Args } from "./args.ts";
import type { Flag } from "../command.ts";
import { REPORT_FLAGS, withReports } from "./report.ts";
import { DATA_FLAG, RONDO_FLAGS, rondoInputs } from "./rondo.ts";
import { openSessions } from "./server.ts";

export const CONTRACT_FLAGS: Flag[] = [...RONDO_FLAGS, DATA_FLAG, ...REPORT_FLAGS];

export const STRICT_FLAG: Flag = { name: "strict", help: "Fail on a likely typo too, such as an unknown argument" };

export interface ContractResult {
  /** For stdout. It may have colours, so its parts are masked already. */
  text: string;
  /** The command's own fields in the JSON report. */
  json: JsonObject;
  /** What the reports list, and what decides the exit status. */
  cases: UntimedCase[];
  /** What prevented a check: invalid files, and servers that could not be reached. They go to stderr. */
  errors: Failure[];
  /** For the reports. `text` has them already. */
  remarks?: string[];
}

type RunCommand = (rondos: LoadedRondos) => Promise<ContractResult>;

function failureJson({ message, at, hint, expected, actual }: Failure): JsonObject {
  return { message, file: at?.file, line: at?.line, column: at?.column, expected, actual, hint };
}

/** A case for each error and warning, and one that passed where there is no error. */
export function casesOf(errors: readonly Failure[], warnings: readonly Failure[], summary: string): UntimedCase[] {
  const caseOf = (failure: Failure, status: CaseResult["status"]): UntimedCase => {
    return { name: failure.message, status, failures: [failure], file: failure.at?.file, line: failure.at?.line };
  };
  const cases = errors.map((error) => caseOf(error, "failed"));
  for (const warning of warnings) cases.push({ ...caseOf(warning, "skipped"), recovered: "warning" });
  return errors.length > 0 ? cases : [...cases, { name: summary, status: "ok", failures: [] }];
}

export function errorResult(error: unknown): ContractResult {
  const errors = failuresOf(error);
  return { text: "", json: {}, cases: casesOf(errors, [], ""), errors };
}

/** Invalid files and unreachable servers go to stderr, the rest to stdout above `summary`. */
export function findingsResult(findings: Findings, summary: string, json: JsonObject, host: Host): ContractResult {
  const { errors, warnings } = findings;
  const show = (failures: readonly Failure[], color: Color, label: string): string[] =>
    failures.map((each) => {
      const lines = failureLines(terminalMasker(host.redactor).failure(each));
      return `${paint(host.stdout, color, label)} ${paintLines(host.stdout, lines)}`;
    });
  const found = errors.filter(({ exit }) => exit === EXIT.failed);
  return {
    text: [...show(warnings, "yellow", "warning:"), ...show(found, "alarm", "error:"), `${summary}\n`].join("\n"),
    json: { errors: errors.map(failureJson), warnings: warnings.map(failureJson), ...json },
    cases: casesOf(errors, warnings, summary.split("\n")[0]),
    errors: errors.filter(({ exit }) => exit !== EXIT.failed),
  };
}

/** Such as `1 error, 2 warnings`. */
export function findingCounts({ errors, warnings }: Findings): string {
  return `${plural(errors.length, "error")}, ${plural(warnings.length, "warning")}`;
}

async function loadForContract(args: Args, host: Host, tmpDir: TmpDir): Promise<LoadedRondos> {
  const inputs = rondoInputs(args, host);
  const offline = args.has("offline");
  const plans = await loadRondos(args.positionals, { ...inputs.load, serverless: offline });
  const warnings: Failure[] = [];
  const collecting: Host = { ...host, warn: (warning) => warnings.push(createFailure(EXIT.failed, warning)) };
  const rows = await loadRows(plans, inputs, collecting);
  warnings.push(...inputWarnings(plans, inputs));
  const options = { tmpDir: tmpDir.path, columns: rows?.columns, protocol: inputs.protocol, offline };
  function* outlines(plan: RootPlan): Generator<Outline> {
    for (let index = 0; index < (rows?.length ?? 1); index++) {
      yield outlineOf(plan, { ...options, variables: rowVariables(rows, index, inputs) }, host);
    }
  }
  return { plans, warnings, outlines, tmpDir, catalog: createCatalogReader(host, () => openSessions(args, host)) };
}

/** A result with a suite for each server, in place of one list of cases. */
export type ServersResult = Omit<ContractResult, "cases"> & Pick<RunResult, "changeLog"> & {
  suites: { name: string; cases: UntimedCase[] }[];
};

/** Runs `body` and writes its result. */
export function withResult(
  args: Args,
  host: Host,
  command: string,
  body: () => Promise<ContractResult | ServersResult>,
): Promise<number> {
  return withReports(args, host, command, async (reports) => {
    const startedAt = host.clock.now();
    const result = await body().catch(errorResult);
    const { text, errors, remarks } = result;
    if (errors.length > 0) writeErrors(errors, host);
    if (reports.text) host.stdout.verbatim.write(inertInLog(text, host.env));
    const time = { startedAt, durationMs: host.clock.now() - startedAt };
    const { suites, changeLog }: Pick<ServersResult, "suites" | "changeLog"> = "suites" in result
      ? result
      : { suites: [{ name: `ocarina ${command}`, cases: result.cases }] };
    const timed = suites.map(({ name, cases }) => {
      return { name, ...time, cases: cases.map((each) => ({ ...each, startedAt, durationMs: 0 })) };
    });
    const json = { version: 1, errors: errors.map(failureJson), ...result.json };
    return { command, ...time, suites: timed, remarks, changeLog, json };
  });
}

/** Loads the rondos, runs `body` and writes its result. */
export function withRondos(args: Args, host: Host, command: string, body: RunCommand): Promise<number> {
  return withResult(args, host, command, () => {
    const tmpDir = new TmpDir(host.env);
    return loadForContract(args, host, tmpDir).then(body).finally(() => tmpDir.remove());
  });
}

/** For a way to run a command that takes no rondo. `instead` names the flag that stands in for one. */
export function refuseRondoFlags(args: Args, instead: string): void {
  const flag = ["extra-vars", "data", "server", "strict", "min-coverage"].find((name) => args.has(name));
  if (flag) throw usageError(`--${flag} is for a rondo, and has no meaning with ${instead}`);
}
