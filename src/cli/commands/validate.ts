/** `ocarina validate`. */
import { plural } from "../../base/text.ts";
import type { LoadedRondos } from "../../features/contract/inspection.ts";
import { validateRondos } from "../../features/contract/validate.ts";
import type { Host } from "../../process/host.ts";
import type { Command } from "../command.ts";
import { findingCounts, findingsResult, type Result } from "../contract_result.ts";
import type { Args } from "../flags/args.ts";
import { CONTRACT_FLAGS, STRICT_FLAG, withRondos } from "../flags/contract.ts";

async function validate(rondos: LoadedRondos, args: Args, host: Host): Promise<Result> {
  const options = { strict: args.has("strict"), offline: args.has("offline") };
  const { findings, checkedCalls: calls, unknownArguments: unknown } = await validateRondos(rondos, options);
  const work = options.offline ? "offline" : `validated ${plural(calls, "call")} against the server's schemas`;
  let summary = `${plural(rondos.plans.length, "rondo")}, ${work}: ${findingCounts(findings)}`;
  if (unknown > 0) summary += `\n${plural(unknown, "argument")} that only a run can know went unchecked`;
  return findingsResult(findings, summary, { rondos: rondos.plans.length, calls, unknown_arguments: unknown }, host);
}

export const command: Command = {
  usage: "RONDO...",
  description: "Checks rondos, the flow of their variables, and each call against the live schemas. It calls no tool.",
  examples: ["ocarina validate smoke.yaml --strict", "ocarina validate tests --offline"],
  flags: [
    STRICT_FLAG,
    { name: "offline", help: "Start no server, and need no environment variable" },
    ...CONTRACT_FLAGS,
  ],
  run: (args, host) => withRondos(args, host, "validate", (rondos) => validate(rondos, args, host)),
};
