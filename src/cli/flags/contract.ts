/** What `validate`, `diff` and `lock` share: their flags, their rondos, and where their result goes. */
import { createFailure, EXIT, type Failure } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { type Outline, outlineOf } from "../../features/contract/calls.ts";
import { LiveServers } from "../../features/contract/live.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import type { LoadedRondos } from "../../features/contract/inspection.ts";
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

export const CONTRACT_FLAGS: Flag[] = [...RONDO_FLAGS, DATA_FLAG, ...REPORT_FLAGS];

export const STRICT_FLAG: Flag = { name: "strict", help: "Fail on a likely typo too, such as an unknown argument" };

export type Subjects = LoadedRondos;

type RunCommand = (rondos: LoadedRondos) => Promise<Result>;

async function loadForContract(args: Args, host: Host, tmpDir: TmpDir): Promise<LoadedRondos> {
  const inputs = rondoInputs(args, host);
  const offline = args.has("offline");
  const plans = await loadRondos(args.positionals, { ...inputs.load, serverless: offline });
  const warnings: Failure[] = [];
  const collecting: Host = { ...host, warn: (warning) => warnings.push(createFailure(EXIT.failed, warning)) };
  const rows = await dataRows(args, plans, collecting);
  warnings.push(...inputWarnings(plans, inputs));
  const options = { tmpDir: tmpDir.path, columns: rows?.columns, protocol: inputs.protocol, offline };
  function* outlines(plan: RootPlan): Generator<Outline> {
    for (let index = 0; index < (rows?.length ?? 1); index++) {
      yield outlineOf(plan, { ...options, variables: rowVariables(rows?.at(index), inputs) }, host);
    }
  }
  const live = new LiveServers(host, () => openSessions(args, host));
  return { plans, warnings, outlines, live, tmpDir };
}

/** Loads the rondos, runs `body` and writes its result. */
export function withRondos(args: Args, host: Host, command: string, body: RunCommand): Promise<number> {
  return withReports(args, host, command, async (reports) => {
    const tmpDir = new TmpDir(host.env);
    const startedAt = host.clock.now();
    const { text, json, cases, errors } = await loadForContract(args, host, tmpDir).then(body).catch(errorResult);
    tmpDir.remove();
    if (errors.length > 0) writeErrors(errors, host);
    if (reports.text) host.stdout.verbatim.write(inertInLog(text, host.env));
    const time = { startedAt, durationMs: host.clock.now() - startedAt };
    const timed = cases.map((each) => ({ ...each, startedAt, durationMs: 0 }));
    const suites = [{ name: `ocarina ${command}`, ...time, cases: timed }];
    return { command, ...time, suites, json: { version: 1, errors: errors.map(failureJson), ...json } };
  });
}
