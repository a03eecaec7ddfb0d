/** `ocarina init`. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { EXIT, OcarinaError, usageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { editorSchemaText, findEditorSchema, SCHEMA_FILE } from "../../features/generate/editor_schema.ts";
import { createFirstRondo } from "../../features/generate/first_rondo.ts";
import type { Host } from "../../process/host.ts";
import { statusLine } from "../../report/status_line.ts";
import type { Command } from "../command.ts";
import type { Args } from "../flags/args.ts";
import { configuredName, openSessions, SERVER_FLAGS, serverFromArgs } from "../flags/server.ts";

const shellQuote = (word: string): string => /^[\w./\\:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

async function run(args: Args, host: Host): Promise<number> {
  const spec = serverFromArgs(args, host);
  const out = args.get("out") ?? "rondo.yaml";
  if (existsSync(out)) throw usageError(`${out} exists already`, { hint: "name another file with --out" });
  const timeoutMs = args.timeout("timeout") ?? 5000;
  assertWritable(out);
  const schemaPath = args.has("no-schema") ? undefined : findEditorSchema(dirname(out)) ?? SCHEMA_FILE;
  const status = statusLine(host);
  const onProgress = (done: number, total: number): void => status.progress(done, total, "trying what is read-only");
  const { text, setup, tests, calledTools, skippedTools, commentedTools, lostServer } = await createFirstRondo({
    host,
    spec,
    timeoutMs,
    schemaPath,
    serverName: configuredName(spec, args),
    openSessions: () => openSessions(args, host),
    onProgress,
  }).finally(() => status.clear());
  const lines = [`wrote ${out}: ${plural(tests, "test")}, calling ${plural(calledTools, "read-only tool")}`];
  if (skippedTools > 0) lines[0] += `; ${plural(skippedTools, "other tool is", "other tools are")} skipped`;
  const comments = plural(commentedTools, "more tool is a comment", "more tools are comments");
  if (commentedTools > 0) lines[0] += `; ${comments} to fill in`;
  // The schema goes first: after a kill between the two files, the same command can be run again.
  if (schemaPath && !findEditorSchema(dirname(out))) {
    const path = join(dirname(out), SCHEMA_FILE);
    writeAtomically(path, editorSchemaText(), { exclusive: true });
    lines.push(`wrote ${path}: completion and checks in editors (--no-schema leaves it out)`);
  }
  writeAtomically(out, text, { exclusive: true });
  const config = configuredName(spec, args) && args.get("config");
  const playArgs = config ? ["--config", config, out] : [out];
  host.stdout.print([...lines, ...setup, `next: ocarina play ${playArgs.map(shellQuote).join(" ")}`].join("\n"));
  if (lostServer) throw new OcarinaError([{ ...lostServer, exit: EXIT.unreachable }]);
  return EXIT.ok;
}

export const command: Command = {
  usage: "SERVER",
  description:
    "Writes a first rondo that passes as it stands. It tries each read-only tool with arguments made from its\n" +
    "schema, and checks what came back. Other tools are never called: their tests are skipped.",
  examples: ["ocarina init uvx mcp-server-time", "ocarina init --out tests/smoke.yaml http://localhost:8080/mcp"],
  flags: [
    { name: "out", short: "o", value: "FILE", help: "The rondo to write, which must not exist (rondo.yaml)" },
    { name: "timeout", value: "DURATION", help: "How long a call may take to become a test (5s)" },
    { name: "no-schema", help: `Neither write ${SCHEMA_FILE} for editors, nor point to one` },
    ...SERVER_FLAGS,
  ],
  serverAt: 0,
  run,
};
