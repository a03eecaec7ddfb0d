/** Runs a command on every enabled server of the file that `--config` names. */
import { type Failure, failuresOf, usageError } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { WorkQueue } from "../base/work_queue.ts";
import { type Catalog, readCatalog } from "../mcp/client/catalog.ts";
import type { ClientProfile } from "../mcp/client/client_profile.ts";
import type { ChosenConfig, ConfigServer } from "../mcp/config/chosen_config.ts";
import type { ListKind, Revision, ServerSpec } from "../mcp/protocol/types.ts";
import type { Host } from "../process/host.ts";
import { statusLine } from "../report/status_line.ts";
import { type CaseResult, failedSuite, type RunResult, type SuiteResult, verdictOf } from "../results/result.ts";
import type { Args } from "./flags/args.ts";
import { openSessions } from "./flags/server.ts";

/** Launchers such as npx are heavy, and too many at once would make each other miss their time to start. */
const MAX_SERVERS_AT_ONCE = 8;

/** What a command needs to run on a config's servers. */
export type ConfigContext = { config: ChosenConfig; args: Args; host: Host };

export type ServerWork<T> = (spec: ServerSpec, server: ConfigServer) => Promise<T>;

/** What the work on a server gave, or the failures that ended it. A disabled server has neither. */
export type ServerOutcome<T> = { server: ConfigServer; value?: T; failures: Failure[] };

/** Starts the work on the servers side by side. There is a promise for each, in the file's order, and none rejects. */
export function startOnServers<T>(context: ConfigContext, work: ServerWork<T>): Promise<ServerOutcome<T>>[] {
  const { config, args, host } = context;
  if (args.has("header")) {
    throw usageError("--header would go to every server of the config", { hint: "put it under headers in the entry" });
  }
  config.assertUsableAsWhole();
  const protocol = args.get("protocol") as Revision | undefined;
  const queue = new WorkQueue(MAX_SERVERS_AT_ONCE);
  const running = new Set<string>();
  function showRunning(): void {
    if (running.size > 0) statusLine(host).spin(`waiting for ${[...running].join(", ")}`);
    else statusLine(host).clear();
  }
  async function workOn(server: ConfigServer): Promise<T> {
    host.signal.throwIfAborted();
    running.add(server.name);
    showRunning();
    try {
      return await work({ ...server.spec(), protocol }, server);
    } finally {
      running.delete(server.name);
      showRunning();
    }
  }
  return config.servers.map(async (server) => {
    if (server.isDisabled) return { server, failures: [] };
    try {
      return { server, value: await queue.run(host.signal, () => workOn(server)), failures: [] };
    } catch (error) {
      return { server, failures: failuresOf(error).map((each) => ({ ...each, at: each.at ?? server.locate() })) };
    }
  });
}

/** The lists of each server, as that client sees them. */
export function readCatalogs(
  context: ConfigContext,
  { capabilities, extensions }: ClientProfile,
  kinds?: readonly ListKind[],
): Promise<ServerOutcome<Catalog>[]> {
  const { args, host } = context;
  return Promise.all(startOnServers(context, async (spec) => {
    // The spinner already names the servers that are running.
    const sessions = openSessions(args, host, { onConnect: undefined });
    try {
      const session = await sessions.get({ ...spec, extensions }, capabilities, host.signal);
      return await readCatalog(session, host, kinds);
    } finally {
      await sessions.close();
    }
  }));
}

/** The section of a server that gave no result: it is disabled, or it failed. */
export function suiteWithoutResult({ server, failures }: ServerOutcome<unknown>, startedAt: number): SuiteResult {
  if (failures.length > 0) return failedSuite(server.name, failures, startedAt);
  const { name } = server;
  const { file, line } = server.locate();
  const time = { startedAt, durationMs: 0 };
  const skipped: CaseResult = { name, status: "skipped", failures: [], message: "disabled", file, line, ...time };
  return { name, cases: [skipped], ...time };
}

/** One server's part of a run, in which everything that a report shows has the server's name. */
function partOf(outcome: ServerOutcome<RunResult>, startedAt: number): Omit<RunResult, "command" | "durationMs"> {
  const { server: { name }, value: run } = outcome;
  if (!run) return { suites: [suiteWithoutResult(outcome, startedAt)], startedAt };
  const named = (text: string): string => text === name ? name : `${name}: ${text}`;
  const suites = run.suites.map((suite) => {
    const cases = suite.cases.map((each) => ({ ...each, server: named(each.server ?? name) }));
    return { ...suite, name: named(suite.name), cases };
  });
  const sections = run.sections?.map((section) => ({ ...section, title: named(section.title) }));
  return { ...run, suites, sections, remarks: run.remarks?.map(named) };
}

/**
 * Runs a command's work on each server, and joins the results. `onSuites` gets each server's suites in the file's order,
 * as soon as that server and those before it are done.
 */
export async function runOnServers(
  context: ConfigContext & { command: string; onSuites?(suites: SuiteResult[], server: ConfigServer): void },
  work: ServerWork<RunResult>,
): Promise<RunResult> {
  const { command, config, host: { clock } } = context;
  const startedAt = clock.now();
  const parts: ReturnType<typeof partOf>[] = [];
  const servers: JsonObject[] = [];
  for await (const outcome of startOnServers(context, work)) {
    const { server, failures } = outcome;
    const part = partOf(outcome, startedAt);
    parts.push(part);
    const status = server.isDisabled ? "disabled" : verdictOf(part.suites).failed > 0 ? "failed" : "ok";
    servers.push({ ...part.json, name: server.name, status, error: failures[0]?.message });
    context.onSuites?.(part.suites, server);
  }
  return {
    command,
    startedAt,
    durationMs: clock.now() - startedAt,
    suites: parts.flatMap((part) => part.suites),
    sections: parts.flatMap((part) => part.sections ?? []),
    remarks: parts.flatMap((part) => part.remarks ?? []),
    skippedAs: parts.find((part) => part.skippedAs)?.skippedAs,
    json: { config: config.path, servers },
  };
}
