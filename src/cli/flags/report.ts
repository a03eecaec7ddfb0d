/** `--output` and `--report`, for every command that ends in a `RunResult`. */
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { type Failure, failuresOf, OcarinaError, usageError } from "../../base/errors.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { didYouMean } from "../../base/suggest.ts";
import { failedSuite, type RunResult, verdictOf } from "../../results/result.ts";
import { writeErrors } from "../../report/failure_text.ts";
import { chunksOf, type Format, FORMATS } from "../../report/formats.ts";
import type { Mask } from "../../report/lines.ts";
import { statusLine } from "../../report/status_line.ts";
import type { Args } from "./args.ts";
import type { Flag } from "../command.ts";
import { refuseToReplaceRondo } from "../overwrite.ts";

/** How many warnings a report holds. */
export const MOST_WARNINGS = 100;

/** The flags that choose reports. */
export const REPORT_FLAGS: Flag[] = [
  { name: "output", value: "FORMAT", choices: ["text", "json", "junit"], help: "What goes to stdout" },
  {
    name: "report",
    value: "FORMAT=PATH",
    repeat: true,
    gate: true,
    help: `Also write a report to a file: ${[...FORMATS.keys()].join(", ")}`,
  },
];

/** The reports that a command line asks for. */
export interface Reports {
  /** Whether stdout is for people. */
  text: boolean;
  /** Whether a format shows each case's `details`. */
  details: boolean;
  /** The first warnings so far. They join those of the result. */
  warnings: ReadonlySet<string>;
}

interface ReportFile {
  format: Format;
  path: string;
  /** A device or a pipe, which is added to and not replaced. */
  isStream: boolean;
}

function reportFile(spelt: string, args: Args, earlier: readonly ReportFile[]): ReportFile {
  const [, name, path] = /^([^=]*)=([^]+)$/.exec(spelt) ?? [];
  if (!path) {
    throw usageError(`--report takes FORMAT=PATH, not "${spelt}"`, { hint: "like --report junit=out/junit.xml" });
  }
  const format = FORMATS.get(name);
  if (!format) {
    throw usageError(`unknown report format "${name}"`, { hint: didYouMean(name, FORMATS.keys(), "formats") });
  }
  if (path === "-") {
    throw usageError("--report writes to a file", { hint: "for stdout use --output json or --output junit" });
  }
  const isSame = (other: string): boolean => resolve(other) === resolve(path);
  if (earlier.some((file) => isSame(file.path))) throw usageError(`two reports would be written to ${path}`);
  if ([...args.positionals, ...args.all("data"), ...args.all("env-file"), ...args.all("baseline")].some(isSame)) {
    throw usageError(`the report would replace ${path}, which this command reads`);
  }
  refuseToReplaceRondo(path);
  assertWritable(path);
  return { format, path, isStream: statSync(path, { throwIfNoEntry: false })?.isFile() === false };
}

const maskOf = ({ redactor }: Host): Mask => (text) => redactor.mask(text, true);

/** Writes each file. One that cannot be written fails the run, so the others are written again to say so. */
async function writeFiles(run: RunResult, files: readonly ReportFile[], host: Host): Promise<RunResult> {
  for (const file of files) {
    try {
      writeAtomically(file.path, await chunksOf(file.format, run, maskOf(host)));
    } catch (error) {
      const failures = failuresOf(error);
      writeErrors(failures, host);
      const suites = [...run.suites, failedSuite(file.path, failures, host.clock.now())];
      return writeFiles({ ...run, suites }, files.filter((other) => other !== file), host);
    }
  }
  return run;
}

/** The files that can be written, and what is wrong with the others. */
function reportFiles(args: Args): { files: ReportFile[]; mistakes: Failure[] } {
  const files: ReportFile[] = [], mistakes: Failure[] = [];
  for (const spelt of new Set(args.all("report"))) {
    try {
      files.push(reportFile(spelt, args, files));
    } catch (error) {
      mistakes.push(...failuresOf(error));
    }
  }
  return { files, mistakes };
}

/** Writes the files, the machine format and GitHub's annotations. Gives the exit status. */
async function finish(
  result: RunResult,
  files: ReportFile[],
  machine: Format | undefined,
  host: Host,
): Promise<number> {
  statusLine(host).clear();
  const run = await writeFiles(result, files, host);
  for (const chunk of machine ? await chunksOf(machine, run, maskOf(host)) : []) host.stdout.verbatim.write(chunk);
  if (host.env.GITHUB_ACTIONS === "true") {
    const { annotations } = await import("../../report/annotations.ts");
    (machine ? host.stderr : host.stdout).verbatim.write(annotations(run, maskOf(host), host.env));
  }
  return verdictOf(run.suites).exit;
}

/** Runs a command's body and writes its reports. What it throws goes to stderr, and is a failed run in each report. */
export async function withReports(
  args: Args,
  host: Host,
  command: string,
  body: (reports: Reports) => Promise<RunResult>,
): Promise<number> {
  const startedAt = host.clock.now();
  const failedRun = (failures: Failure[]): RunResult => {
    const suites = [failedSuite(failures[0]?.at?.file ?? `ocarina ${command}`, failures, startedAt)];
    return { command, suites, startedAt, durationMs: host.clock.now() - startedAt };
  };
  const { files, mistakes } = reportFiles(args);
  const machine = FORMATS.get(args.get("output") ?? "text");
  // A shard's JSON keeps the details for the page that `merge` may write.
  const details = [machine, ...files.map((file) => file.format)].some((format) =>
    format?.details || (format === FORMATS.get("json") && args.has("shard"))
  );
  // A second Ctrl-C, or the kill that follows a CI's SIGTERM, leaves no time to replace an earlier run's green report.
  let provisional: Promise<unknown> | undefined;
  const interrupted = (): void => {
    provisional = writeFiles(failedRun([abortFailure(host.signal)]), files.filter(({ isStream }) => !isStream), host);
  };
  host.signal.addEventListener("abort", interrupted);
  const warnings = new Set<string>(), { warn } = host;
  host.warn = (message) => {
    if (warnings.size < MOST_WARNINGS) warnings.add(message);
    warn(message);
  };
  let run: RunResult;
  try {
    if (mistakes.length > 0) throw new OcarinaError(mistakes);
    run = await body({ text: !machine, details, warnings });
  } catch (error) {
    const failures = failuresOf(error);
    writeErrors(failures, host);
    run = failedRun(failures);
  }
  host.signal.removeEventListener("abort", interrupted);
  host.warn = warn;
  await provisional;
  return finish({ ...run, warnings: [...new Set([...run.warnings ?? [], ...warnings])] }, files, machine, host);
}
