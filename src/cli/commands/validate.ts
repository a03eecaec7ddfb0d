/** `ocarina validate`. */
import { createFailure, EXIT } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { plural } from "../../base/text.ts";
import type { Findings } from "../../features/contract/findings.ts";
import { Inspection } from "../../features/contract/inspection.ts";
import { type UndefinedName } from "../../language/analyze/undefined_names.ts";
import type { RootPlan } from "../../language/plan.ts";
import { firstServerCall } from "../../language/analyze/walk.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { CONTRACT_FLAGS, STRICT_FLAG, type Subjects, withRondos } from "../flags/contract.ts";
import { findingsResult, type Result, tally } from "../contract_result.ts";

/** Offline, the environment is not looked at, and `-e` or `--data` may still give an input. */
function reportUndefined(names: readonly UndefinedName[], offline: boolean, findings: Findings): void {
  for (const { kind, name, unconditional, failure } of names) {
    if (kind === "env" && offline) continue;
    if (kind === "input" && offline) {
      findings.warn({ ...failure, message: `the variable "${name}" is not defined, so -e or --data must give it` });
    } else if (kind === "env" && !unconditional) findings.warn(failure);
    else findings.error(failure);
  }
}

/** Offline, a file without a server may be a motif. */
function noteServerless(plan: RootPlan, findings: Findings): void {
  if (plan.servers.size > 0) return;
  const needy = firstServerCall(plan);
  const message = "this file has no server, so it runs only as a motif or with --server";
  if (needy) findings.warn(createFailure(EXIT.usage, message, { span: needy.span }));
}

async function validate({ plans, warnings, outlines, live }: Subjects, args: Args, host: Host): Promise<Result> {
  const offline = args.has("offline");
  const inspection = new Inspection(live, args.has("strict"));
  const { findings } = inspection;
  findings.loadWarnings(warnings);
  for (const plan of plans) {
    noteServerless(plan, findings);
    for (const outline of outlines(plan)) {
      reportUndefined(outline.undefinedNames, offline, findings);
      await inspection.add(offline ? { ...outline, calls: [] } : outline);
    }
  }
  const { checked, unknown } = inspection;
  const summary = [
    `${plural(plans.length, "rondo")}, ${
      offline ? "offline" : `${plural(checked, "call")} held against the live schemas`
    }: ${tally(findings)}`,
    ...unknown > 0 ? [`${plural(unknown, "argument")} that only a run can know went unchecked`] : [],
  ];
  return findingsResult(findings, summary.join("\n"), {
    rondos: plans.length,
    calls: checked,
    unknown_arguments: unknown,
  }, host);
}

/** The command. */
export const command: Command = {
  usage: "RONDO...",
  description: "Checks rondos, the flow of their variables, and each call against the live schemas. It calls no tool.",
  examples: ["ocarina validate smoke.yaml --strict", "ocarina validate tests --offline"],
  flags: [
    STRICT_FLAG,
    { name: "offline", help: "Start no server, and need no environment variable" },
    ...CONTRACT_FLAGS,
  ],
  run: (args, host) => withRondos(args, host, "validate", (subjects) => validate(subjects, args, host)),
};
