/** `--output` and `--report`, for every command that ends in a `RunResult`. */
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { type Failure, failuresOf, OcarinaError, usageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { isStream, realTarget } from "../../base/write_target.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { writeErrors } from "../../report/failure_text.ts";
import { type Format, FORMATS, renderReport } from "../../report/formats.ts";
import { maskRun } from "../../report/masking.ts";
import { statusLine } from "../../report/status_line.ts";
import { failedSuite, type RunResult, verdictOf } from "../../results/result.ts";
import { refuseToReplaceRondo } from "../overwrite.ts";
import type { Args, Flag } from "./args.ts";

export const MAX_REPORTED_WARNINGS = 100;
/** The flags that name a file which a command reads. */
const INPUT_FLAGS = ["data", "env-file", "baseline", "config", "manifest", "old", "new"];
const STDOUT_FORMATS = [...FORMATS].filter(([, format]) => format.stdout).map(([name]) => name);
const REPORT_HELP = `Also write a report to a file: ${[...FORMATS.keys()].join(", ")}`;

export const REPORT_FLAGS: Flag[] = [
  { name: "output", value: "FORMAT", choices: ["text", ...STDOUT_FORMATS], help: "What goes to stdout" },
  { name: "report", value: "FORMAT=PATH", repeat: true, gate: true, help: REPORT_HELP },
];

/** Whether stdout is for people, whether a format shows each case's `details` or `items`, and the first warnings so far. */
export type Reports = { text: boolean; details: boolean; items: boolean; warnings: ReadonlySet<string> };

/** A stream, such as a pipe or `/dev/stdout`, is appended to and not replaced. */
type ReportFile = { format: Format; path: string; isStream: boolean };

function parseReportFlag(value: string, command: string, args: Args, earlier: readonly ReportFile[]): ReportFile {
  const [, name, path] = /^([^=]*)=([^]+)$/.exec(value) ?? [];
  const refuse = (message: string, hint: string): Error => usageError(message, { hint });
  if (!path) throw refuse(`--report takes FORMAT=PATH, not "${value}"`, "like --report junit=out/junit.xml");
  const format = FORMATS.get(name);
  if (!format) throw refuse(`unknown report format "${name}"`, didYouMean(name, FORMATS.keys(), "formats"));
  const stdoutFlags = STDOUT_FORMATS.map((each) => `--output ${each}`).join(" or ");
  if (path === "-") throw refuse("--report writes to a file", `for stdout use ${stdoutFlags}`);
  const isSame = (other: string): boolean => realTarget(other) === realTarget(path);
  if (earlier.some((file) => isSame(file.path))) throw usageError(`two reports would be written to ${path}`);
  const inputs = [...args.positionals, ...INPUT_FLAGS.flatMap((name) => args.all(name))];
  if (inputs.some(isSame)) throw usageError(`the report would replace ${path}, which this command reads`);
  // Without `--out`, a lock has the name of its rondo or config, and this ending.
  const mayBeLock = command === "lock" && (path.endsWith(".lock") || args.all("out").some(isSame));
  if (mayBeLock) throw refuse(`the report could replace a lock at ${path}`, "choose another path");
  refuseToReplaceRondo(path);
  assertWritable(path);
  return { format, path, isStream: isStream(path) };
}

/** The files that can be written, and what is wrong with the others. */
function reportFiles(command: string, args: Args): { files: ReportFile[]; flagErrors: Failure[] } {
  const files: ReportFile[] = [];
  const flagErrors: Failure[] = [];
  for (const value of new Set(args.all("report"))) {
    try {
      files.push(parseReportFlag(value, command, args, files));
    } catch (error) {
      flagErrors.push(...failuresOf(error));
    }
  }
  return { files, flagErrors };
}

/** Masks a run, writes it and returns it. A file that fails fails the run, so the others are written again to say so. */
async function writeFiles(run: RunResult, files: readonly ReportFile[], host: Host): Promise<RunResult> {
  const masked = maskRun(run, host.redactor);
  for (const file of files) {
    try {
      // The report may go to stdout, after the lines that are still in our buffer.
      if (file.isStream) host.stdout.verbatim.flush?.();
      writeAtomically(file.path, await renderReport(file.format, masked));
    } catch (error) {
      const failures = failuresOf(error);
      writeErrors(failures, host);
      const suites = [...run.suites, failedSuite(file.path, failures, host.clock.now())];
      return writeFiles({ ...run, suites }, files.filter((other) => other !== file), host);
    }
  }
  return masked;
}

/** Writes the files, the format for stdout and GitHub's annotations. Returns the exit status. */
async function writeReports(run: RunResult, files: ReportFile[], host: Host, stdoutFormat?: Format): Promise<number> {
  const isOnGitHub = host.env.GITHUB_ACTIONS === "true";
  if (files.length === 0 && !stdoutFormat && !isOnGitHub) return verdictOf(run.suites).exit;
  const masked = await writeFiles(run, files, host);
  if (stdoutFormat) {
    for (const chunk of await renderReport(stdoutFormat, masked)) host.stdout.verbatim.write(chunk);
  }
  if (isOnGitHub) {
    const { annotations } = await import("../../report/annotations.ts");
    const cwd = host.redactor.maskForExport(process.cwd());
    const workspace = host.redactor.maskForExport(host.env.GITHUB_WORKSPACE ?? "");
    (stdoutFormat ? host.stderr : host.stdout).verbatim.write(annotations(masked, { cwd, workspace }));
  }
  return verdictOf(masked.suites).exit;
}

type CommandBody = (reports: Reports) => Promise<RunResult>;

/** Runs a command's body and writes its reports. What it throws goes to stderr, and is a failed run in each report. */
export async function withReports(args: Args, host: Host, command: string, body: CommandBody): Promise<number> {
  const startedAt = host.clock.now();
  const failedRun = (failures: Failure[]): RunResult => {
    const suites = [failedSuite(failures[0]?.at?.file ?? `ocarina ${command}`, failures, startedAt)];
    return { command, suites, startedAt, durationMs: host.clock.now() - startedAt };
  };
  const { files, flagErrors } = reportFiles(command, args);
  const stdoutFormat = FORMATS.get(args.get("output") ?? "text");
  const formats = [stdoutFormat, ...files.map((file) => file.format)];
  const items = formats.some((format) => format?.items);
  const details = formats.some((format) =>
    format?.details === "always" || (format?.details === "in a shard" && args.has("shard"))
  );
  // A second Ctrl-C, or the kill that follows a CI's SIGTERM, leaves no time to replace an earlier run's green report.
  let earlyWrite: Promise<unknown> | undefined;
  const onAbort = (): void => {
    earlyWrite = writeFiles(failedRun([abortFailure(host.signal)]), files.filter(({ isStream }) => !isStream), host);
  };
  host.signal.addEventListener("abort", onAbort);
  const warnings = new Set<string>();
  const { warn } = host;
  host.warn = (message) => {
    if (warnings.size < MAX_REPORTED_WARNINGS) warnings.add(message);
    warn(message);
  };
  let run: RunResult;
  try {
    if (flagErrors.length > 0) throw new OcarinaError(flagErrors);
    run = await body({ text: !stdoutFormat, details, items, warnings });
  } catch (error) {
    const failures = failuresOf(error);
    writeErrors(failures, host);
    run = failedRun(failures);
  }
  host.signal.removeEventListener("abort", onAbort);
  host.warn = warn;
  await earlyWrite;
  statusLine(host).clear();
  const allWarnings = new Set([...run.warnings ?? [], ...warnings]);
  return writeReports({ ...run, warnings: [...allWarnings] }, files, host, stdoutFormat);
}
