/** `ocarina audit`. */
import { usageError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { AuditedServer } from "../../features/audit/audit.ts";
import type { Manifest } from "../../features/audit/manifest/manifest.ts";
import type { Profile } from "../../features/audit/rules/tools.ts";
import type { ChosenConfig } from "../../mcp/config/chosen_config.ts";
import type { Host } from "../../process/host.ts";
import { statusLine } from "../../report/status_line.ts";
import { type TextOptions, TextReporter } from "../../report/text.ts";
import type { RunResult } from "../../results/result.ts";
import type { Command } from "../command.ts";
import type { Args } from "../flags/args.ts";
import { REPORT_FLAGS, withReports } from "../flags/report.ts";
import { SERVER_OR_CONFIG_FLAGS, serverFromArgs, traceOf, wholeConfigFromArgs } from "../flags/server.ts";

const PROFILES: Profile[] = ["anthropic", "openai"];

async function manifestOf(args: Args, config: ChosenConfig | undefined): Promise<Manifest | undefined> {
  const path = args.get("manifest");
  if (path === undefined) return undefined;
  if (config) throw usageError("--manifest describes one server", { hint: "name that server after the flags" });
  const { Manifest } = await import("../../features/audit/manifest/manifest.ts");
  return new Manifest(path);
}

async function readServers(args: Args, host: Host, config: ChosenConfig | undefined): Promise<AuditedServer[]> {
  const { readServer } = await import("../../features/audit/read.ts");
  const options = { host, trace: traceOf(args, host) };
  if (!config) {
    const spec = serverFromArgs(args, host);
    statusLine(host).spin("reading the server's definitions");
    const reading = await readServer(spec, options);
    const ownName = reading.definitions.discovery.serverInfo.name;
    const usesOwnName = spec.name === "default" && typeof ownName === "string" && ownName !== "";
    return [{ name: spec.name, title: usesOwnName ? ownName : spec.name, reading }];
  }
  const { startOnServers, suiteWithoutResult } = await import("../whole_config.ts");
  const startedAt = host.clock.now();
  const outcomes = await Promise.all(startOnServers({ config, args, host }, (spec) => readServer(spec, options)));
  return outcomes.map((outcome) => {
    const { server: { name }, value: reading } = outcome;
    return reading ? { name, title: name, reading } : { name, suite: suiteWithoutResult(outcome, startedAt) };
  });
}

/** The tables come first, since they may be long, and the findings must not scroll away. */
function printRun(run: RunResult, host: Host, options: TextOptions): void {
  const text = new TextReporter(host, options);
  text.sections(run.sections);
  for (const { name, cases, startedAt, durationMs } of run.suites) {
    text.suite(name);
    const folded = options.verbose ? [] : cases.filter(({ status }) => status === "ok");
    for (const result of cases.filter((each) => !folded.includes(each))) {
      // The details of a known finding have been read before, and would bury the new ones.
      text.case(result.recovered === "known" && !options.verbose ? { ...result, failures: [] } : result);
    }
    const passes = plural(folded.length, "rule");
    if (folded.length > 0) text.case({ name: passes, status: "ok", failures: [], startedAt, durationMs });
  }
  text.summary({ ...run, sections: undefined });
}

export const command: Command = {
  usage: "SERVER | --config FILE",
  description: "Reads all that a server tells a model, and reports hidden text, secrets and suspicious orders.\n" +
    "It calls no tool. A clean audit does not prove a server safe, and --config starts the commands in its file.",
  examples: [
    "ocarina audit npx -y @modelcontextprotocol/server-memory",
    "ocarina audit --config .mcp.json --strict --baseline known.txt",
    "ocarina audit --profile openai --manifest server.json --max-tokens 8000 ./my-server",
  ],
  flags: [
    { name: "strict", gate: true, help: "Fail on warnings too" },
    { name: "baseline", value: "FILE", help: "The findings that are known, as ID, ID:NAME or ID@SERVER:NAME" },
    { name: "max-tokens", value: "N", gate: true, help: "Fail a server whose definitions take more tokens" },
    { name: "profile", value: "NAME", choices: PROFILES, repeat: true, gate: true, help: "Apply a directory's rules" },
    { name: "manifest", value: "FILE", gate: true, help: "Check a server.json or an MCPB manifest.json too" },
    { name: "quiet", short: "q", help: "Show failures only" },
    { name: "verbose", help: "Show every rule, finding and note" },
    ...REPORT_FLAGS,
    ...SERVER_OR_CONFIG_FLAGS,
  ],
  serverAt: 0,
  run: (args, host) =>
    withReports(args, host, "audit", async (reports) => {
      const startedAt = host.clock.now();
      const quiet = args.has("quiet");
      const verbose = args.has("verbose");
      if (quiet && verbose) throw usageError("--quiet and --verbose cannot be used together");
      const { audit, readAuditBaseline } = await import("../../features/audit/audit.ts");
      const config = wholeConfigFromArgs(args, host);
      const options = {
        host,
        startedAt,
        config,
        verbose,
        strict: args.has("strict"),
        maxTokens: args.integer("max-tokens"),
        profiles: args.all("profile") as Profile[],
        baseline: readAuditBaseline(args.get("baseline")),
        manifest: await manifestOf(args, config),
      };
      const run = await audit(await readServers(args, host, config), options);
      if (reports.text) printRun(run, host, { quiet, verbose });
      return run;
    }),
};
