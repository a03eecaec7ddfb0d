/** `ocarina init`. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { EXIT, usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { plural } from "../../base/text.ts";
import { editorSchemaText, SCHEMA_FILE } from "../../features/generate/editor_schema.ts";
import { type FirstRondo, firstRondo } from "../../features/generate/first_rondo.ts";
import { readCatalog } from "../../mcp/client/catalog.ts";
import { serverFields } from "../../language/compile/server_fields.ts";
import { statusLine } from "../../report/status_line.ts";
import { SecretTemplates } from "../../language/yaml/secret_templates.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { configuredName, openSessions, SERVER_FLAGS, serverFromArgs } from "../flags/server.ts";

/** The way to an editor schema that is there already: beside the rondo, or above it in the same repository. */
function schemaNear(rondo: string): string | undefined {
  let [folder, way, found]: [string, string, string | undefined] = [resolve(dirname(rondo)), "", undefined];
  if (existsSync(join(folder, SCHEMA_FILE))) return SCHEMA_FILE;
  for (; dirname(folder) !== folder; [folder, way] = [dirname(folder), `${way}../`]) {
    if (existsSync(join(folder, SCHEMA_FILE))) found ??= way + SCHEMA_FILE;
    if (existsSync(join(folder, ".git"))) return found;
  }
}

const shellWord = (word: string): string => /^[\w./\\:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function summary(out: string, { steps, toolsCalled, toolsLeft }: FirstRondo): string {
  const left = toolsLeft > 0
    ? `; ${plural(toolsLeft, "more tool is a comment", "more tools are comments")} to fill in`
    : "";
  return `wrote ${out}: ${plural(steps, "step")}, calling ${plural(toolsCalled, "read-only tool")}${left}`;
}

async function run(args: Args, host: Host): Promise<number> {
  const [spec, out] = [serverFromArgs(args, host), args.get("out") ?? "rondo.yaml"];
  if (existsSync(out)) throw usageError(`${out} exists already`, { hint: "name another file with --out" });
  const timeoutMs = args.timeout("timeout") ?? 5000;
  assertWritable(out);
  const head = args.has("no-schema") ? [] : [`yaml-language-server: $schema=${schemaNear(out) ?? SCHEMA_FILE}`];
  const sessions = openSessions(args, host);
  const line = statusLine(host);
  const lines: string[] = [];
  try {
    const session = await sessions.get(spec, {}, host.signal);
    const secrets = new SecretTemplates(host, host.env);
    const block = configuredName(spec, args) ?? secrets.of(serverFields(spec));
    const needs = secrets.invented.map((name) => `set ${name} before playing: it stands for a secret under server`);
    const progress = (done: number, total: number): void => line.progress(done, total, "trying what is read-only");
    const bench = { host, spec, sessions, progress, timeoutMs };
    const rondo = await firstRondo(
      [...head, ...needs],
      block,
      session.discovery,
      await readCatalog(session, host),
      bench,
    );
    // The schema goes first: after a kill between the two, the same command can be run again.
    if (head.length > 0 && schemaNear(out) === undefined) {
      const path = join(dirname(out), SCHEMA_FILE);
      writeAtomically(path, editorSchemaText(), { exclusive: true });
      lines.push(`wrote ${path}: completion and checks in editors (--no-schema leaves it out)`);
    }
    writeAtomically(out, rondo.text, { exclusive: true });
    lines.unshift(summary(out, rondo));
    lines.push(...needs, `next: ocarina play ${shellWord(out)}`);
  } finally {
    line.clear();
    await sessions.close();
  }
  host.stdout.print(lines.join("\n"));
  return EXIT.ok;
}

/** The command. */
export const command: Command = {
  usage: "SERVER",
  description:
    "Writes a first rondo that passes as it stands. It tries each read-only tool with arguments made from its\n" +
    "schema, and checks what came back. Other tools are never called: they become steps in comments.",
  examples: ["ocarina init uvx mcp-server-time", "ocarina init --out tests/smoke.yaml http://localhost:8080/mcp"],
  flags: [
    { name: "out", short: "o", value: "FILE", help: "The rondo to write, which must not exist (rondo.yaml)" },
    { name: "timeout", value: "DURATION", help: "How long a call may take to become a step (5s)" },
    { name: "no-schema", help: `Neither write ${SCHEMA_FILE} for editors, nor point to one` },
    ...SERVER_FLAGS,
  ],
  serverAt: 0,
  run,
};
