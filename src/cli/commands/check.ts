import { usageError } from "../../base/errors.ts";
import type { CheckOptions } from "../../features/check/run.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import { statusLine } from "../../report/status_line.ts";
import { TextReporter } from "../../report/text.ts";
import type { RunResult } from "../../results/result.ts";
import type { Command } from "../command.ts";
import type { Args } from "../flags/args.ts";
import { REPORT_FLAGS, type Reports, withReports } from "../flags/report.ts";
import {
  SERVER_OR_CONFIG_FLAGS,
  serverFromArgs,
  traceOf,
  useConfigFlag,
  wholeConfigFromArgs,
} from "../flags/server.ts";
import type { ConfigContext } from "../whole_config.ts";

type Listeners = Pick<CheckOptions, "onProgress" | "onSuite" | "onCase">;
type CheckOne = (spec: ServerSpec, listeners: Listeners) => Promise<RunResult>;

/** The servers run side by side, so each one's lines wait until it is done, and are then shown together. */
async function checkConfig(context: ConfigContext, checkOne: CheckOne, text?: TextReporter): Promise<RunResult> {
  const { runOnServers } = await import("../whole_config.ts");
  const heldLines = new Map<string, (() => void)[]>();
  return runOnServers({
    ...context,
    command: "check",
    onSuites(suites, { name }): void {
      const lines = heldLines.get(name);
      if (lines) return lines.forEach((show) => show());
      text?.suite(name);
      for (const result of suites.flatMap(({ cases }) => cases)) text?.case(result);
    },
  }, async (spec) => {
    const lines: (() => void)[] = [];
    const run = await checkOne(spec, {
      onProgress: () => {},
      onSuite: (name) => lines.push(() => text?.suite(`${spec.name}: ${name}`)),
      onCase: (result) => lines.push(() => text?.case(result)),
    });
    heldLines.set(spec.name, lines);
    return run;
  });
}

async function check(args: Args, host: Host, reports: Reports): Promise<RunResult> {
  const quiet = args.has("quiet");
  const verbose = args.has("verbose");
  if (quiet && verbose) throw usageError("--quiet and --verbose cannot be used together");
  const text = reports.text ? new TextReporter(host, { quiet, verbose }) : undefined;
  const { checkServer, readCheckBaseline } = await import("../../features/check/run.ts");
  const config = wholeConfigFromArgs(args, host);
  const options = {
    host,
    trace: traceOf(args, host),
    timeoutMs: args.timeout("timeout"),
    startupMs: args.timeout("startup-timeout"),
    strict: args.has("strict"),
    verbose,
    baseline: readCheckBaseline(args.get("baseline"), useConfigFlag(args, host)?.servers.map(({ name }) => name)),
    sharesBaseline: config !== undefined,
  };
  const checkOne: CheckOne = (spec, listeners) => checkServer(spec, { ...options, ...listeners });
  const run = config
    ? await checkConfig({ config, args, host }, checkOne, text)
    : await checkOne(serverFromArgs(args, host), {
      onProgress: (activity) => statusLine(host).spin(activity),
      onSuite: (name) => text?.suite(name),
      onCase: (result) => text?.case(result),
    });
  text?.summary(run);
  return run;
}

export const command: Command = {
  usage: "SERVER | --config FILE",
  description: "Checks a server against the MCP specification. It calls only read-only tools.",
  examples: [
    "ocarina check npx -y @modelcontextprotocol/server-memory",
    "ocarina check --strict --baseline known.txt --report junit=check.xml http://127.0.0.1:8080/mcp",
    "ocarina check --config .mcp.json",
  ],
  flags: [
    { name: "strict", gate: true, help: "Fail on warnings too" },
    { name: "baseline", value: "FILE", help: "The ids of the checks that are known to fail" },
    { name: "timeout", value: "DURATION", help: "How long to wait for each reply (30s)" },
    { name: "startup-timeout", value: "DURATION", help: "How long to wait for a connection's first reply (60s)" },
    { name: "quiet", short: "q", help: "Show failures only" },
    { name: "verbose", help: "Show every check, with the frames of each pass" },
    ...REPORT_FLAGS,
    ...SERVER_OR_CONFIG_FLAGS.map((flag) => flag.name === "protocol" ? { ...flag, gate: true } : flag),
  ],
  serverAt: 0,
  run: (args, host) => withReports(args, host, "check", (reports) => check(args, host, reports)),
};
