/** `ocarina serve`. */
import type { Host } from "../../process/host.ts";
import { plural } from "../../base/text.ts";
import { uncheckedBaselines } from "../../language/analyze/baselines.ts";
import { loadRondos } from "../../language/find_rondos.ts";
import { writeErrors } from "../../report/failure_text.ts";
import { concealArguments } from "../../features/serve/arguments.ts";
import { compositesOf } from "../../features/serve/composite.ts";
import { CompositeService } from "../../features/serve/service.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { HOSTING_FLAGS, hostService } from "../flags/hosting.ts";
import { liftRequestLimit } from "../request_limit.ts";
import { RONDO_FLAGS, rondoInputs, SAFE_FLAG, warnOfInputs } from "../flags/rondo.ts";
import { traceOf } from "../flags/server.ts";

async function run(args: Args, host: Host): Promise<number> {
  const limits = {
    timeoutMs: args.timeout("timeout") ?? 120_000,
    mostRunning: args.integer("max-concurrent") ?? 8,
    mostWaiting: args.integer("max-queue", 0) ?? 1024,
  };
  liftRequestLimit(limits.mostRunning, host);
  const inputs = rondoInputs(args, host);
  const plans = await loadRondos(args.positionals, inputs.load);
  warnOfInputs(plans, inputs, host);
  for (const warning of uncheckedBaselines(plans)) host.warn(warning);
  const composites = compositesOf(plans, inputs.variables, host);
  const service = new CompositeService(composites, {
    ...limits,
    host,
    policy: { safe: args.has("safe"), protocol: inputs.protocol },
    isolate: args.has("isolate"),
    trace: args.has("trace") ? (masking) => traceOf(args, masking)! : undefined,
    log: writeErrors,
  });
  const summary = `serving ${plural(composites.size, "tool")} (${[...composites.keys()].join(", ")})`;
  try {
    return await hostService({ service, summary, conceal: (frame) => concealArguments(frame, composites) }, args, host);
  } finally {
    await service.close();
  }
}

/** The command. */
export const command: Command = {
  usage: "RONDO...",
  description: "Serves each rondo as one tool: params are its arguments, and return names its result.\n" +
    "A folder stands for the *.yaml and *.yml files in it.",
  examples: ["ocarina serve tools/", "ocarina serve new_project.yaml --http :8080 --safe"],
  flags: [
    ...HOSTING_FLAGS,
    { name: "timeout", value: "DURATION", help: "Stop a call that runs longer (2m)" },
    { name: "max-concurrent", value: "N", help: "Calls that run at once (8)" },
    { name: "max-queue", value: "N", help: "Calls that may wait for their turn (1024)" },
    { name: "isolate", help: "Give each call fresh connections to its servers" },
    SAFE_FLAG,
    ...RONDO_FLAGS,
  ],
  run,
};
