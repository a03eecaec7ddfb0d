/** `ocarina diff`. */
import { createFailure, EXIT } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { plural } from "../../base/text.ts";
import { Coverage, type ListCoverage } from "../../features/contract/coverage.ts";
import { Inspection } from "../../features/contract/inspection.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { CONTRACT_FLAGS, STRICT_FLAG, type Subjects, withRondos } from "../flags/contract.ts";
import { findingsResult, type Result, tally } from "../contract_result.ts";

function listText({ server, kind, used, total, unused }: ListCoverage, { redactor }: Host): string {
  const short = (name: string): string => redactor.shorten(name, { maxLength: 200, oneLine: true });
  const heading = `${kind}s${server === "default" ? "" : ` of ${short(server)}`}: ${used} of ${total} used\n`;
  return heading + unused.map((name) => `  unused  ${short(name)}\n`).join("");
}

async function diff({ plans, warnings, outlines, live }: Subjects, args: Args, host: Host): Promise<Result> {
  const least = args.percent("min-coverage");
  const coverage = new Coverage();
  const inspection = new Inspection(live, args.has("strict"), coverage);
  const { findings } = inspection;
  findings.loadWarnings(warnings);
  for (const plan of plans) for (const outline of outlines(plan)) await inspection.add(outline);
  const lists = coverage.lists().map((list) => ({ ...list }));
  const [used, total] = (["used", "total"] as const).map((key) => lists.reduce((sum, list) => sum + list[key], 0));
  // Rounded down, so that 100% means all. With nothing to cover, a gate has seen nothing and must not pass.
  const percent = total === 0 ? 0 : Math.floor(used * 1000 / total) / 10;
  if (least !== undefined && used * 100 < least * Math.max(total, 1)) {
    findings.error(createFailure(EXIT.failed, `coverage is ${percent}%, below --min-coverage ${least}%`));
  }
  const summary = `${plural(inspection.checked, "call")} held against the live schemas: ${
    tally(findings)
  }; coverage ${percent}% (${used} of ${total})`;
  const json = { calls: inspection.checked, coverage: { percent, used, total, lists } };
  const result = findingsResult(findings, summary, json, host);
  const listsText = lists.map((list) => listText(list, host)).join("");
  return { ...result, text: listsText ? `${listsText}\n${result.text}` : result.text };
}

/** The command. */
export const command: Command = {
  usage: "RONDO...",
  description:
    "Holds the rondos' calls against the live servers, and shows the tools, prompts and resources that no step\n" +
    "uses. It calls no tool.",
  examples: ["ocarina diff smoke.yaml", "ocarina diff tests --min-coverage 80"],
  flags: [
    { name: "min-coverage", value: "PERCENT", help: "Fail where the steps use less" },
    STRICT_FLAG,
    ...CONTRACT_FLAGS,
  ],
  run: (args, host) => withRondos(args, host, "diff", (subjects) => diff(subjects, args, host)),
};
