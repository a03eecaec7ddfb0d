/** Applies every rule to the servers that were read, and fills the result model. */
import type { JsonObject } from "../../base/json.ts";
import { sum } from "../../base/sum.ts";
import { describeCounts, LIST_KINDS } from "../../mcp/client/catalog.ts";
import type { ChosenConfig } from "../../mcp/config/chosen_config.ts";
import type { Host } from "../../process/host.ts";
import { type BaselineEntry, readBaseline } from "../../results/baseline.ts";
import { type RunResult, type Section, type SuiteResult, verdictOf } from "../../results/result.ts";
import type { Definitions } from "./definitions.ts";
import { type Finding, type Inspection, RULE_IDS, type RuleId } from "./finding.ts";
import type { Manifest } from "./manifest/manifest.ts";
import type { Reading } from "./read.ts";
import { casesOf, findingJson, type Judged, notesSection, tokensSection, type ViewOptions } from "./result.ts";
import { inspectTexts } from "./rules/texts.ts";
import { inspectTools, type Profile } from "./rules/tools.ts";
import { estimateServer, inspectTokens } from "./tokens.ts";

export interface AuditOptions extends ViewOptions {
  host: Host;
  startedAt: number;
  baseline: BaselineEntry[];
  profiles: Profile[];
  /** The limit for each server. */
  maxTokens?: number;
  manifest?: Manifest;
  /** The file that the servers are all of. */
  config?: ChosenConfig;
}

/** `name` is the one in the baseline and in the JSON, and `title` the one that people see. */
type ReadServer = { name: string; title: string; reading: Reading };
/** It is disabled, or it could not be read. `suite` says which. */
type UnreadServer = { name: string; suite: SuiteResult };
export type AuditedServer = ReadServer | UnreadServer;

/** What one server, or the config as a whole, adds to the report. */
interface Part {
  suite: SuiteResult;
  applied: RuleId[];
  findings: Judged[];
  sections?: Section[];
  tokens?: number;
  json?: JsonObject;
}

const MAX_TEXT_LENGTH = 1000;

const wasRead = (server: AuditedServer): server is ReadServer => "reading" in server;

export function readAuditBaseline(path: string | undefined): BaselineEntry[] {
  return readBaseline(path, { noun: "finding", ids: RULE_IDS, scopes: { noun: "server" } });
}

function covers({ id, scope, word }: BaselineEntry, finding: Finding): boolean {
  return id === finding.id && (scope ?? finding.server) === finding.server && (word ?? finding.name) === finding.name;
}

/** A finding may quote a secret, so its texts also lose what is only shaped like one, on a terminal too. */
function judge(finding: Finding, { baseline, host }: AuditOptions): Judged {
  const shorten = (text: string): string =>
    host.redactor.shorten(text, { maxLength: MAX_TEXT_LENGTH, forExport: true });
  const quotes = finding.quotes?.map(({ label, text }) => ({ label, text: shorten(text) }));
  const isKnown = baseline.some((entry) => covers(entry, finding));
  return { ...finding, message: shorten(finding.message), quotes, isKnown };
}

function partOf(header: Omit<SuiteResult, "cases">, inspection: Inspection, options: AuditOptions): Part {
  const findings = inspection.findings.map((finding) => judge(finding, options));
  const { startedAt } = header;
  const cases = casesOf(inspection.ids, findings, options).map((each) => ({ ...each, startedAt, durationMs: 0 }));
  return { suite: { ...header, cases }, applied: inspection.ids, findings };
}

function toolsOf(servers: AuditedServer[]): { server: string; name: string }[] {
  return servers.filter(wasRead).flatMap(({ name: server, reading }) =>
    reading.definitions.tools.map(({ name }) => ({ server, name }))
  );
}

function inspectListing({ discovery, resourcesError: message }: Definitions): Inspection {
  if (message === undefined) {
    return { ids: discovery.capabilities.resources ? ["unlisted-resources"] : [], findings: [] };
  }
  return { ids: ["unlisted-resources"], findings: [{ id: "unlisted-resources", name: "resources", message }] };
}

async function auditServer(server: ReadServer, others: AuditedServer[], options: AuditOptions): Promise<Part> {
  const { name, title, reading: { definitions, apps, startedAt, durationMs } } = server;
  const tokens = estimateServer(definitions);
  const inspections = [
    inspectTexts(definitions, toolsOf(others).map((tool) => tool.name), options.host.redactor),
    apps,
    inspectListing(definitions),
    inspectTokens(tokens, options.maxTokens),
    inspectTools(definitions, options.profiles),
  ];
  if (options.manifest) inspections.push(await options.manifest.inspect(definitions));
  const ids = inspections.flatMap((each) => each.ids);
  const findings = inspections.flatMap((each) => each.findings).map((finding) => ({ ...finding, server: name }));
  const part = partOf({ name: title, startedAt, durationMs }, { ids, findings }, options);
  const contents = describeCounts(LIST_KINDS, (kind) => definitions[kind].length);
  const sections = [
    tokensSection(`${title}: ${contents}, about ${tokens.total} tokens`, tokens),
    ...notesSection(`${title}: notes`, part.findings, options),
  ];
  const status = verdictOf([part.suite]).failed > 0 ? "failed" : "ok";
  const json = { name, status, protocol: definitions.discovery.protocolVersion, tokens: { ...tokens } };
  return { ...part, sections, tokens: tokens.total, json };
}

function unreadPart({ name, suite }: UnreadServer): Part {
  const error = suite.cases[0].failures.at(0)?.message;
  return { suite, applied: [], findings: [], json: { name, status: error ? "failed" : "disabled", error } };
}

async function auditConfig(config: ChosenConfig, servers: AuditedServer[], options: AuditOptions): Promise<Part> {
  const { findNameClashes } = await import("./config/names.ts");
  const { inspectEntries } = await import("./config/entries.ts");
  const findings = [...findNameClashes(toolsOf(servers)), ...inspectEntries(config.servers)];
  const ids: RuleId[] = ["same-name", "similar-name", "config-secret", "unpinned-package"];
  return partOf({ name: config.path, startedAt: options.startedAt, durationMs: 0 }, { ids, findings }, options);
}

/** The entries whose rule was applied, and found nothing that they cover. */
function nowPassing(parts: Part[], servers: AuditedServer[], { baseline }: AuditOptions): string[] {
  // What a server that was not read to its end would have shown is unknown.
  const isWhole = (server: AuditedServer): boolean => wasRead(server) && !server.reading.definitions.resourcesError;
  const isDecided = ({ scope }: BaselineEntry): boolean =>
    scope === undefined ? servers.every(isWhole) : servers.some((each) => each.name === scope && isWhole(each));
  const passes = (entry: BaselineEntry): boolean =>
    parts.some(({ applied }) => applied.includes(entry.id as RuleId)) &&
    !parts.some(({ findings }) => findings.some((finding) => covers(entry, finding)));
  return baseline.filter((entry) => isDecided(entry) && passes(entry)).map(({ text }) => text);
}

export async function audit(servers: AuditedServer[], options: AuditOptions): Promise<RunResult> {
  const { config, host, startedAt } = options;
  const parts: Part[] = [];
  for (const server of servers) {
    const others = servers.filter((other) => other !== server);
    parts.push(wasRead(server) ? await auditServer(server, others, options) : unreadPart(server));
  }
  if (config) parts.push(await auditConfig(config, servers, options));
  const passing = nowPassing(parts, servers, options);
  const remarks = passing.map((text) => `${text} is in the baseline, and now passes: remove it`);
  const readCount = servers.filter(wasRead).length;
  const tokens = sum(parts, (part) => part.tokens ?? 0);
  if (readCount > 1) remarks.unshift(`${readCount} servers take about ${tokens} tokens together`);
  return {
    command: "audit",
    startedAt,
    durationMs: host.clock.now() - startedAt,
    suites: parts.map(({ suite }) => suite),
    sections: parts.flatMap(({ sections = [] }) => sections),
    remarks,
    json: {
      config: config?.path,
      servers: parts.flatMap(({ json }) => json ? [json] : []),
      findings: parts.flatMap(({ findings }) => findings.map(findingJson)),
      now_passing: passing,
    },
  };
}
