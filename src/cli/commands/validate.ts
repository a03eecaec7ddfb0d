/** `ocarina validate`. */
import { plural } from "../../base/text.ts";
import { validateRondos } from "../../features/contract/validate.ts";
import type { Command } from "../command.ts";
import { findingCounts, findingsResult } from "../contract_result.ts";
import { CONTRACT_FLAGS, STRICT_FLAG, withRondos } from "../flags/contract.ts";

const OFFLINE_FLAG = { name: "offline", help: "Start no server, and need no environment variable" };

export const command: Command = {
  usage: "RONDO...",
  description: "Checks rondos, the flow of their variables, and each call against the live schemas. It calls no tool.",
  examples: ["ocarina validate smoke.yaml --strict", "ocarina validate tests --offline"],
  flags: [STRICT_FLAG, OFFLINE_FLAG, ...CONTRACT_FLAGS],
  run: (args, host) =>
    withRondos(args, host, "validate", async (rondos) => {
      const offline = args.has("offline");
      const findings = await validateRondos(rondos, { strict: args.has("strict"), offline });
      const { checkedCalls: calls, unknownArguments: unknown } = findings;
      const work = offline ? "offline" : `validated ${plural(calls, "call")} against the server's schemas`;
      let summary = `${plural(rondos.plans.length, "rondo")}, ${work}: ${findingCounts(findings)}`;
      if (unknown > 0) summary += `\n${plural(unknown, "argument")} that only a run can know went unchecked`;
      const json = { rondos: rondos.plans.length, calls, unknown_arguments: unknown };
      return findingsResult(findings, summary, json, host);
    }),
};
