/** `ocarina check`: a server against the specification. */
import { usageError } from "../../base/errors.ts";
import { MIB, readSource } from "../../base/files.ts";
import { parseBaseline } from "../../features/check/baseline.ts";
import { statusLine } from "../../report/status_line.ts";
import { TextReporter } from "../../report/text.ts";
import type { Command } from "../command.ts";
import { REPORT_FLAGS, withReports } from "../flags/report.ts";
import { SERVER_FLAGS, serverFromArgs, traceOf } from "../flags/server.ts";

/** The command. */
export const command: Command = {
  usage: "SERVER",
  description:
    "Checks a server against the MCP specification, in each era that it speaks. It calls only read-only tools.",
  examples: [
    "ocarina check npx -y @modelcontextprotocol/server-memory",
    "ocarina check --strict --baseline known.txt --report junit=check.xml http://127.0.0.1:8080/mcp",
  ],
  flags: [
    { name: "strict", gate: true, help: "Fail on warnings too" },
    { name: "baseline", value: "FILE", help: "The ids of the checks that are known to fail" },
    { name: "timeout", value: "DURATION", help: "How long to wait for each reply (30s)" },
    { name: "startup-timeout", value: "DURATION", help: "How long to wait for a connection's first reply (60s)" },
    { name: "quiet", short: "q", help: "Show failures only" },
    { name: "verbose", help: "Also show the frames of each pass, and the checks of other revisions and transports" },
    ...REPORT_FLAGS,
    ...SERVER_FLAGS.map((flag) => flag.name === "protocol" ? { ...flag, gate: true } : flag),
  ],
  serverAt: 0,
  run: (args, host) =>
    withReports(args, host, "check", async (reports) => {
      const [quiet, verbose] = [args.has("quiet"), args.has("verbose")];
      if (quiet && verbose) throw usageError("--quiet and --verbose cannot be used together");
      const spec = serverFromArgs(args, host), path = args.get("baseline"), line = statusLine(host);
      const timeoutMs = args.timeout("timeout") ?? 30_000;
      const startupMs = args.timeout("startup-timeout") ?? spec.startupTimeoutMs ?? Math.max(60_000, timeoutMs);
      const [{ checkServer }, { CHECKS }] = await Promise.all([
        import("../../features/check/run.ts"),
        import("../../features/check/table.ts"),
      ]);
      const baseline = path === undefined ? [] : parseBaseline(readSource(path, MIB), CHECKS.map(({ id }) => id));
      const text = reports.text ? new TextReporter(host, { quiet, verbose }) : undefined;
      line.spin("connecting");
      const run = await checkServer(spec, {
        host,
        trace: traceOf(args, host),
        timeoutMs,
        startupMs,
        strict: args.has("strict"),
        baseline,
        onSuite: (name) => text?.suite(name),
        onStart: (id) => line.spin(id),
        onCase(result, belongs): void {
          const output = verbose ? result.details?.at(-1)?.text : undefined;
          // A known failure has been read before, and would bury the new ones.
          const failures = result.recovered === "known" && !verbose ? [] : result.failures;
          if (belongs || verbose) text?.case({ ...result, output, failures });
        },
      });
      text?.summary(run);
      return run;
    }),
};
