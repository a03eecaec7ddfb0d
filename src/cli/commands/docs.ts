/** `ocarina docs`. */
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { attempt, EXIT, OcarinaError, usageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { realTarget } from "../../base/write_target.ts";
import type { Host } from "../../process/host.ts";
import { contentsOf, referenceOf, referenceOfAll } from "../../features/generate/reference.ts";
import { readCatalog } from "../../mcp/client/catalog.ts";
import { PLAIN_CLIENT } from "../../mcp/client/client_profile.ts";
import type { ChosenConfig } from "../../mcp/config/chosen_config.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import { inertInLog } from "../../report/lines.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { refuseToReplaceRondo, refuseToReplaceServer } from "../overwrite.ts";
import { openSessions, SERVER_OR_CONFIG_FLAGS, serverFromArgs, wholeConfigFromArgs } from "../flags/server.ts";

function assertSafeToWrite(out: string | undefined, specs: readonly ServerSpec[], args: Args): void {
  if (out === undefined) return;
  assertWritable(out);
  refuseToReplaceRondo(out);
  for (const spec of specs) refuseToReplaceServer(out, spec);
  const isConfig = args.all("config").some((path) => realTarget(path) === realTarget(out));
  if (isConfig) throw usageError(`${out} is the config, and would be replaced`, { hint: "choose another path" });
}

/** The page is masked already. */
function writePage(page: string, contents: string, out: string | undefined, host: Host): void {
  if (out === undefined) return host.stdout.verbatim.write(inertInLog(page, host.env));
  writeAtomically(out, page);
  host.stdout.print(`wrote ${out}: ${contents}`);
}

async function describeServer(args: Args, host: Host): Promise<void> {
  const spec = serverFromArgs(args, host);
  assertSafeToWrite(args.get("out"), [spec], args);
  const sessions = openSessions(args, host);
  try {
    const session = await sessions.get(spec, {}, host.signal);
    const catalog = await readCatalog(session, host);
    const page = referenceOf(session.discovery, catalog, (value) => host.redactor.maskForExport(value));
    writePage(page, contentsOf(catalog), args.get("out"), host);
  } finally {
    await sessions.close();
  }
}

/** A server that cannot be read says so on the page, and fails the command once the page is written. */
async function describeConfig(config: ChosenConfig, args: Args, host: Host): Promise<void> {
  const enabled = config.servers.filter(({ isDisabled }) => !isDisabled);
  assertSafeToWrite(args.get("out"), enabled.flatMap((server) => attempt(() => server.spec()) ?? []), args);
  const { readCatalogs } = await import("../whole_config.ts");
  const outcomes = await readCatalogs({ config, args, host }, PLAIN_CLIENT);
  host.signal.throwIfAborted();
  const failures = outcomes.flatMap((outcome) => outcome.failures);
  const readCount = outcomes.filter(({ value }) => value).length;
  if (readCount === 0) throw new OcarinaError(failures);
  const servers = outcomes.map(({ server: { name }, value: catalog, failures: [failure] }) => {
    return { name, catalog, remark: failure ? `It could not be read: ${failure.message}` : "It is disabled." };
  });
  const page = referenceOfAll(servers, (value) => host.redactor.maskForExport(value));
  const share = readCount < enabled.length ? `${readCount} of ` : "";
  writePage(page, share + plural(enabled.length, "server"), args.get("out"), host);
  if (failures.length > 0) throw new OcarinaError(failures);
}

async function run(args: Args, host: Host): Promise<number> {
  const config = wholeConfigFromArgs(args, host);
  if (config) await describeConfig(config, args, host);
  else await describeServer(args, host);
  return EXIT.ok;
}

export const command: Command = {
  usage: "SERVER | --config FILE",
  description:
    "Prints a server's tools, prompts, resources and resource templates as Markdown, each with a step to paste.",
  examples: [
    "ocarina docs uvx mcp-server-time",
    "ocarina docs --out REFERENCE.md http://localhost:8080/mcp",
    "ocarina docs --config .mcp.json",
  ],
  flags: [{ name: "out", short: "o", value: "FILE", help: "Write to a file" }, ...SERVER_OR_CONFIG_FLAGS],
  serverAt: 0,
  run,
};
