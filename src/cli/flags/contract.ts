/** What `validate`, `diff` and `lock` share: their flags, and loading the rondos that those name. */
import { createFailure, EXIT, type Failure, usageError } from "../../base/errors.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import { type Outline, outlineOf } from "../../features/contract/calls.ts";
import { createCatalogReader, type LoadedRondos } from "../../features/contract/live.ts";
import { loadRondos } from "../../language/find_rondos.ts";
import { inputWarnings, loadRows, rowVariables } from "../../language/inputs.ts";
import type { RootPlan } from "../../language/plan.ts";
import type { Host } from "../../process/host.ts";
import { type ContractResult, withResult } from "../contract_result.ts";
import type { Args } from "./args.ts";
import type { Flag } from "../command.ts";
import { REPORT_FLAGS } from "./report.ts";
import { DATA_FLAG, RONDO_FLAGS, rondoInputs } from "./rondo.ts";
import { openSessions } from "./server.ts";

export const CONTRACT_FLAGS: Flag[] = [...RONDO_FLAGS, DATA_FLAG, ...REPORT_FLAGS];

export const STRICT_FLAG: Flag = { name: "strict", help: "Fail on a likely typo too, such as an unknown argument" };

type RunCommand = (rondos: LoadedRondos) => Promise<ContractResult>;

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
