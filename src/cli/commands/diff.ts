/** `ocarina diff`. */
import { plural } from "../../base/text.ts";
import { diffRondos, type ListCoverage } from "../../features/contract/diff.ts";
import type { Host } from "../../process/host.ts";
import type { Command } from "../command.ts";
import { CONTRACT_FLAGS, findingCounts, findingsResult, STRICT_FLAG, withRondos } from "../flags/contract.ts";

const COVERAGE_FLAG = { name: "min-coverage", value: "PERCENT", help: "Fail where the steps use less" };

function listText({ server, kind, used, total, unused }: ListCoverage, { redactor }: Host): string {
  const short = (name: string): string => redactor.shorten(name, { maxLength: 200, oneLine: true });
  const heading = `${kind}s${server === "default" ? "" : ` of ${short(server)}`}: ${used} of ${total} used\n`;
  return heading + unused.map((name) => `  unused  ${short(name)}\n`).join("");
}

export const command: Command = {
  usage: "RONDO...",
  description: "Checks the rondos' calls against the live servers, and shows the tools, prompts and resources\n" +
    "that no step uses. It calls no tool.",
  examples: ["ocarina diff smoke.yaml", "ocarina diff tests --min-coverage 80"],
  flags: [COVERAGE_FLAG, STRICT_FLAG, ...CONTRACT_FLAGS],
  run: (args, host) =>
    withRondos(args, host, "diff", async (rondos) => {
      const options = { strict: args.has("strict"), minCoverage: args.percent("min-coverage") ?? 0 };
      const { findings, coverage } = await diffRondos(rondos, options);
      const { percent, used, total, lists } = coverage;
      const work = `validated ${plural(findings.checkedCalls, "call")} against the server's schemas`;
      const summary = `${work}: ${findingCounts(findings)}; coverage ${percent}% (${used} of ${total})`;
      const result = findingsResult(findings, summary, { calls: findings.checkedCalls, coverage }, host);
      const listsText = lists.map((list) => listText(list, host)).join("");
      return { ...result, text: listsText ? `${listsText}\n${result.text}` : result.text };
    }),
};
