import { existsSync } from "node:fs";
import { usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { plural } from "../../base/text.ts";
import { REVISIONS } from "../../mcp/protocol/types.ts";
import { CALLS, type RecordedExchange } from "../../features/recording/exchange.ts";
import { mockService } from "../../features/recording/mock_service.ts";
import { readWire } from "../../features/recording/wire_file.ts";
import type { RondoInputs } from "../../language/inputs.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { HOSTING_FLAGS, hostService } from "../flags/hosting.ts";
import { RONDO_FLAGS, rondoInputs } from "../flags/rondo.ts";

async function readRecording(path: string, { variables }: RondoInputs, host: Host): Promise<RecordedExchange[]> {
  if (path.endsWith(".wire")) return readWire(path, host.warn);
  if (existsSync(`${path}.wire`)) return readWire(`${path}.wire`, host.warn);
  const { loadPlan } = await import("../../language/load.ts");
  const { exchangesOf } = await import("../../features/recording/from_rondo.ts");
  return exchangesOf(await loadPlan(path, { serverless: true }), variables, host);
}

async function run(args: Args, host: Host): Promise<number> {
  const [path, extra] = args.positionals;
  const inputs = rondoInputs(args, host);
  if (!path || extra) throw usageError("mock takes one recording", { hint: "run: ocarina mock session.yaml" });
  const exchanges = await readRecording(path, inputs, host);
  const service = mockService(exchanges, inputs.protocol ? [inputs.protocol] : REVISIONS, host);
  const calls = exchanges.filter(({ method }) => CALLS.has(method)).length;
  return await hostService({ service, summary: `mocking ${plural(calls, "call")} from ${path}` }, args, host);
}

export const command: Command = {
  usage: "RONDO",
  description: "Serves what record wrote as an MCP server, so that a client or an agent can be tested with no network.",
  examples: ["ocarina mock session.yaml", "ocarina mock session.yaml --http :8080"],
  flags: [
    ...HOSTING_FLAGS,
    ...RONDO_FLAGS.filter(({ name }) => name !== "server" && name !== "config")
      .map((flag) => flag.name === "protocol" ? { ...flag, help: "Speak this revision only" } : flag),
  ],
  run,
};
