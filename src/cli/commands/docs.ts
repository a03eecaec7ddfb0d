/** `ocarina docs`. */
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { EXIT } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { contentsOf, referenceOf } from "../../features/generate/reference.ts";
import { readCatalog } from "../../mcp/client/catalog.ts";
import { inertInLog } from "../../report/lines.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { refuseToReplaceRondo, refuseToReplaceServer } from "../overwrite.ts";
import { openSessions, SERVER_FLAGS, serverFromArgs } from "../flags/server.ts";

async function run(args: Args, host: Host): Promise<number> {
  const spec = serverFromArgs(args, host);
  const out = args.get("out");
  if (out !== undefined) {
    assertWritable(out);
    refuseToReplaceRondo(out);
    refuseToReplaceServer(out, spec);
  }
  const sessions = openSessions(args, host);
  try {
    const session = await sessions.get(spec, {}, host.signal);
    const catalog = await readCatalog(session, host);
    const page = referenceOf(session.discovery, catalog, (value) => host.redactor.maskForExport(value));
    if (out === undefined) host.stdout.verbatim.write(inertInLog(page, host.env));
    else {
      writeAtomically(out, page);
      host.stdout.print(`wrote ${out}: ${contentsOf(catalog)}`);
    }
    return EXIT.ok;
  } finally {
    await sessions.close();
  }
}

export const command: Command = {
  usage: "SERVER",
  description:
    "Prints a server's tools, prompts, resources and resource templates as Markdown, each with a step to paste.",
  examples: ["ocarina docs uvx mcp-server-time", "ocarina docs --out REFERENCE.md http://localhost:8080/mcp"],
  flags: [{ name: "out", short: "o", value: "FILE", help: "Write to a file" }, ...SERVER_FLAGS],
  serverAt: 0,
  run,
};
