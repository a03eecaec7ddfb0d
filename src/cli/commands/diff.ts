/** `ocarina diff`. */
import { usageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { diffRondos, type ListCoverage } from "../../features/contract/diff.ts";
import type { Host } from "../../process/host.ts";
import type { Command } from "../command.ts";
import { findingCounts, findingsResult } from "../contract_result.ts";
import type { Args } from "../flags/args.ts";
import { CONTRACT_FLAGS, STRICT_FLAG, withRondos } from "../flags/contract.ts";
import { HEADER_FLAG } from "../flags/server.ts";

const COVERAGE_FLAG = { name: "min-coverage", value: "PERCENT", help: "Fail where the steps use less" };

function listText({ server, kind, used, total, unused }: ListCoverage, { redactor }: Host): string {
  const short = (name: string): string => redactor.shorten(name, { maxLength: 200, oneLine: true });
  const heading = `${kind}s${server === "default" ? "" : ` of ${short(server)}`}: ${used} of ${total} used\n`;
  return heading + unused.map((name) => `  unused  ${short(name)}\n`).join("");
}

function diffWithRondos(args: Args, host: Host): Promise<number> {
  return withRondos(args, host, "diff", async (rondos) => {
    if (args.has("header")) throw usageError("--header is for --old and --new", { hint: "a rondo has headers" });
    const options = { strict: args.has("strict"), minCoverage: args.percent("min-coverage") ?? 0 };
    const { findings, coverage } = await diffRondos(rondos, options);
    const { percent, used, total, lists } = coverage;
    const work = `validated ${plural(findings.checkedCalls, "call")} against the server's schemas`;
    const summary = `${work}: ${findingCounts(findings)}; coverage ${percent}% (${used} of ${total})`;
    const result = findingsResult(findings, summary, { calls: findings.checkedCalls, coverage }, host);
    const listsText = lists.map((list) => listText(list, host)).join("");
    return { ...result, text: listsText ? `${listsText}\n${result.text}` : result.text };
  });
}

export const command: Command = {
  usage: "RONDO... | --old SERVER --new SERVER",
  description: "Checks the rondos' calls against the live servers, and shows the tools, prompts and resources\n" +
    "that no step uses. With --old and --new, compares two servers or locks, and fails on a breaking change.\n" +
    "It calls no tool.",
  examples: [
    "ocarina diff smoke.yaml",
    "ocarina diff tests --min-coverage 80",
    "ocarina diff --old smoke.yaml.lock --new 'node server.js' --report markdown=changes.md",
  ],
  flags: [
    COVERAGE_FLAG,
    STRICT_FLAG,
    {
      name: "old",
      value: "SERVER|FILE",
      help: "The earlier version: a command in quotes, a name, a URL or a lock file",
    },
    { name: "new", value: "SERVER|FILE", help: "The later version, in the same forms" },
    { ...HEADER_FLAG, help: "A header for each of --old and --new that is at a URL" },
    ...CONTRACT_FLAGS,
  ],
  async run(args, host): Promise<number> {
    if (!args.has("old") && !args.has("new")) return await diffWithRondos(args, host);
    return (await import("../diff_sides.ts")).diffSides(args, host);
  },
};
