/** What `validate`, `diff` and `lock` share: their flags, their rondos, and where their result goes. */
import { EXIT, exitOf, type Failure, failuresOf } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import type { JsonObject } from "../base/json.ts";
import { plural } from "../base/text.ts";
import { type Outline, outlineOf } from "../contract/calls.ts";
import type { Findings } from "../contract/findings.ts";
import { LiveServers } from "../contract/live.ts";
import { TmpDir } from "../engine/tmp_dir.ts";
import { loadRondos } from "../plan/find_rondos.ts";
import type { RootPlan } from "../plan/plan.ts";
import { type Color, paint, paintLines } from "../report/color.ts";
import { failureLines, writeErrors } from "../report/failure_text.ts";
import { inertInLog } from "../report/lines.ts";
import type { Args } from "./args.ts";
import type { Flag } from "./command.ts";
import { DATA_FLAG, dataRows, RONDO_FLAGS, rondoInputs, rowVariables, warnOfInputs } from "./rondo_flags.ts";
import { jsonText } from "./json_text.ts";
import { openSessions } from "./server_flags.ts";

/** Their common flags. */
export const CONTRACT_FLAGS: Flag[] = [
  ...RONDO_FLAGS,
  DATA_FLAG,
  { name: "output", value: "FORMAT", choices: ["text", "json"], help: "What goes to stdout" },
];

/** The rondos of a command line. */
export interface Subjects {
  plans: RootPlan[];
  /** The names that `-e` and `--data` give. */
  given: string[];
  /** What loading them warned of. The command must show these. */
  warnings: string[];
  /** What a rondo would do, for each row of data. */
  outlines(plan: RootPlan): Iterable<Outline>;
  live: LiveServers;
  tmpDir: TmpDir;
}

/** What a command found. Its texts are masked. */
export interface Result {
  exit: number;
  text: string;
  json: JsonObject;
  /** What kept it from looking: mistakes, and servers that could not be reached. They go to stderr. */
  errors?: Failure[];
}

/** A failure in a JSON result. */
function failureJson({ message, at, hint, expected, actual }: Failure, host: Host): JsonObject {
  const mask = (text?: string): string | undefined => text && host.redactor.mask(text);
  const place = { file: mask(at?.file), line: at?.line, column: at?.column };
  return { message: mask(message), ...place, expected: mask(expected), actual: mask(actual), hint: mask(hint) };
}

async function subjectsOf(args: Args, host: Host, tmpDir: TmpDir): Promise<Subjects> {
  const inputs = rondoInputs(args, host);
  const offline = args.has("offline");
  const plans = await loadRondos(args.positionals, { ...inputs.load, serverless: offline });
  const rows = await dataRows(args, plans, host);
  const warnings: string[] = [];
  warnOfInputs(plans, inputs, { ...host, warn: (warning) => void warnings.push(warning) });
  function* outlines(plan: RootPlan): Generator<Outline> {
    for (let index = 0; index < (rows?.length ?? 1); index++) {
      const variables = rowVariables(rows?.at(index), inputs);
      yield outlineOf(plan, { variables, tmpDir: tmpDir.path, protocol: inputs.protocol, offline }, host);
    }
  }
  const live = new LiveServers(host, () => openSessions(args, host));
  return { plans, given: [...inputs.variables.keys(), ...rows?.columns ?? []], warnings, outlines, live, tmpDir };
}

function writeResult({ exit, text, json, errors = [] }: Result, args: Args, host: Host): number {
  if (errors.length > 0) writeErrors(errors, host);
  const report = { version: 1, ok: exit === 0, errors: errors.map((each) => failureJson(each, host)), ...json };
  host.stdout.write(args.get("output") === "json" ? jsonText(report) : inertInLog(text, host.env));
  return exit;
}

/** Ends in an error. With `--output json`, stdout has JSON whatever went wrong. */
export function refuse(error: unknown, args: Args, host: Host): Promise<number> {
  const errors = failuresOf(error);
  return Promise.resolve(writeResult({ exit: exitOf(errors), text: "", json: {}, errors }, args, host));
}

/** Loads the rondos, runs `body` and writes its result. */
export async function withRondos(
  args: Args,
  host: Host,
  body: (subjects: Subjects) => Promise<Result>,
): Promise<number> {
  const tmpDir = new TmpDir(host.env);
  try {
    return writeResult(await body(await subjectsOf(args, host, tmpDir)), args, host);
  } catch (error) {
    return refuse(error, args, host);
  } finally {
    tmpDir.remove();
  }
}

/** Findings as a result: mistakes and missing servers go to stderr, the rest to stdout above `summary`. */
export function findingsResult({ errors, warnings }: Findings, summary: string, json: JsonObject, host: Host): Result {
  const show = (failures: readonly Failure[], color: Color, label: string): string[] =>
    failures.map((each) =>
      `${paint(host.stdout, color, label)} ${
        paintLines(host.stdout, failureLines(each, (text) => host.redactor.mask(text)))
      }`
    );
  const misfits = errors.filter(({ exit }) => exit === EXIT.failed);
  return {
    exit: exitOf(errors),
    text: [...show(warnings, "yellow", "warning:"), ...show(misfits, "alarm", "error:"), `${summary}\n`].join("\n"),
    json: {
      errors: errors.map((each) => failureJson(each, host)),
      warnings: warnings.map((each) => failureJson(each, host)),
      ...json,
    },
    errors: errors.filter(({ exit }) => exit !== EXIT.failed),
  };
}

/** Such as `1 error, 2 warnings`. */
export function tally({ errors, warnings }: Findings): string {
  return `${plural(errors.length, "error")}, ${plural(warnings.length, "warning")}`;
}
