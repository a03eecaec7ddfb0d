/** What `validate`, `diff` and `lock` share: their flags, their rondos, and where their result goes. */
import { createFailure, EXIT, type Failure } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { type Outline, outlineOf } from "../../features/contract/calls.ts";
import { LiveServers } from "../../features/contract/live.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import { loadRondos } from "../../language/find_rondos.ts";
import type { RootPlan } from "../../language/plan.ts";
import { writeErrors } from "../../report/failure_text.ts";
import { inertInLog } from "../../report/lines.ts";
import type { Args } from "./args.ts";
import type { Flag } from "../command.ts";
import { errorResult, failureJson, type Result } from "../contract_result.ts";
import { REPORT_FLAGS, withReports } from "./report.ts";
import { DATA_FLAG, dataRows, inputWarnings, RONDO_FLAGS, rondoInputs, rowVariables } from "./rondo.ts";
import { openSessions } from "./server.ts";

/** Their common flags. */
export const CONTRACT_FLAGS: Flag[] = [...RONDO_FLAGS, DATA_FLAG, ...REPORT_FLAGS];

/** `--strict`. */
export const STRICT_FLAG: Flag = {
  name: "strict",
  help: "Fail on warnings of a likely slip, such as an unknown argument",
};

/** The rondos of a command line. */
export interface Subjects {
  plans: RootPlan[];
  /** What loading them warned of. The command must show these. */
  warnings: Failure[];
  /** What a rondo would do, for each row of data. */
  outlines(plan: RootPlan): Iterable<Outline>;
  live: LiveServers;
  tmpDir: TmpDir;
}

async function subjectsOf(args: Args, host: Host, tmpDir: TmpDir): Promise<Subjects> {
  const inputs = rondoInputs(args, host);
  const offline = args.has("offline");
  const plans = await loadRondos(args.positionals, { ...inputs.load, serverless: offline });
  const warnings: Failure[] = [];
  const noting: Host = { ...host, warn: (warning) => void warnings.push(createFailure(EXIT.failed, warning)) };
  const rows = await dataRows(args, plans, noting);
  warnings.push(...inputWarnings(plans, inputs));
  function* outlines(plan: RootPlan): Generator<Outline> {
    for (let index = 0; index < (rows?.length ?? 1); index++) {
      const variables = rowVariables(rows?.at(index), inputs);
      yield outlineOf(plan, {
        variables,
        tmpDir: tmpDir.path,
        columns: rows?.columns,
        protocol: inputs.protocol,
        offline,
      }, host);
    }
  }
  const live = new LiveServers(host, () => openSessions(args, host));
  return { plans, warnings, outlines, live, tmpDir };
}

/** Loads the rondos, runs `body` and writes its result. */
export function withRondos(
  args: Args,
  host: Host,
  command: string,
  body: (subjects: Subjects) => Promise<Result>,
): Promise<number> {
  return withReports(args, host, command, async (reports) => {
    const [tmpDir, startedAt] = [new TmpDir(host.env), host.clock.now()];
    const { text, json, cases, errors } = await subjectsOf(args, host, tmpDir).then(body).catch(errorResult);
    tmpDir.remove();
    if (errors.length > 0) writeErrors(errors, host);
    if (reports.text) host.stdout.verbatim.write(inertInLog(text, host.env));
    const time = { startedAt, durationMs: host.clock.now() - startedAt };
    const timed = cases.map((each) => ({ ...each, startedAt, durationMs: 0 }));
    return {
      command,
      ...time,
      suites: [{ name: `ocarina ${command}`, ...time, cases: timed }],
      json: { version: 1, errors: errors.map(failureJson), ...json },
    };
  });
}
