/** `ocarina lock --config FILE`: one lock for every enabled server of an editor's config. */
import { OcarinaError } from "../base/errors.ts";
import { plural, printable } from "../base/text.ts";
import { compareServer, type Drift, serverDrift } from "../features/contract/drift.ts";
import { type Contract, contractOfCatalog, LOCKED_KINDS } from "../features/contract/lock_form.ts";
import { EDITOR_CLIENT } from "../mcp/client/client_profile.ts";
import type { ConfigServer } from "../mcp/config/chosen_config.ts";
import { entryDigest } from "../mcp/config/entry_digest.ts";
import { abortFailure, type Host } from "../process/host.ts";
import { paint } from "../report/color.ts";
import { changeTally } from "../report/outcome.ts";
import type { UntimedCase } from "../results/result.ts";
import { casesOf, type ServersResult, withResult } from "./contract_result.ts";
import type { Args } from "./flags/args.ts";
import { refuseRondoFlags } from "./flags/contract.ts";
import { rondoInputs } from "./flags/rondo.ts";
import { useConfigFlag } from "./flags/server.ts";
import {
  assertLockFlags,
  assertLockWritable,
  describeContents,
  describeLists,
  LockCheck,
  saveLock,
} from "./lock_steps.ts";
import { driftText } from "./lock_text.ts";
import { type ConfigContext, readCatalogs, type ServerOutcome, suiteWithoutResult } from "./whole_config.ts";

/** One server's part of the output. Its `text` is masked already. */
type Section = { name: string; text: string; cases: UntimedCase[]; drift?: Drift[] };

/** Contracts are masked once all servers are read, so that the order in which they answered changes no mask. */
async function readContracts(context: ConfigContext): Promise<ServerOutcome<Contract>[]> {
  const { redactor, signal } = context.host;
  const outcomes = await readCatalogs(context, EDITOR_CLIENT, LOCKED_KINDS);
  if (signal.aborted) throw new OcarinaError([abortFailure(signal)]);
  return outcomes.map((outcome) => {
    const value = outcome.value && contractOfCatalog(outcome.value, (each) => redactor.maskForComparison(each));
    return { ...outcome, value };
  });
}

function sectionWithoutContract(outcome: ServerOutcome<Contract>): Section {
  const text = outcome.server.isDisabled ? "disabled\n" : "could not be read\n";
  return { name: outcome.server.name, text, cases: suiteWithoutResult(outcome, 0).cases };
}

/** A line for each server with its changes under it, and then the lines that sum up. */
function resultOf(sections: readonly Section[], summary: readonly string[], { redactor, stdout }: Host) {
  const heading = (name: string): string => redactor.shorten(name, { maxLength: 200, oneLine: true });
  const texts = sections.map(({ name, text }) => `${paint(stdout, "bold", heading(name))}: ${text}`);
  return {
    text: `${texts.join("")}\n${summary.join("\n")}\n`,
    suites: sections.map(({ name, cases }) => ({ name, cases: cases.map((each) => ({ ...each, server: name })) })),
  };
}

function unreadCount(outcomes: readonly ServerOutcome<Contract>[]): string | undefined {
  const count = outcomes.filter(({ failures }) => failures.length > 0).length;
  return count > 0 ? `${plural(count, "server")} could not be read` : undefined;
}

async function writeConfigLock(path: string, context: ConfigContext): Promise<ServersResult> {
  const { config, args, host } = context;
  assertLockWritable(path, args);
  const outcomes = await readContracts(context);
  const sections = outcomes.map((outcome) => {
    if (!outcome.value) return sectionWithoutContract(outcome);
    const contents = describeLists([outcome.value]);
    return { name: outcome.server.name, text: `${contents}\n`, cases: casesOf([], [], contents) };
  });
  const errors = outcomes.flatMap(({ failures }) => failures);
  if (errors.length > 0) {
    const remarks = [`no lock was written: ${unreadCount(outcomes)}`];
    return { ...resultOf(sections, remarks, host), json: { config: config.path }, errors, remarks };
  }
  const enabled = outcomes.filter(({ value }) => value);
  const servers = new Map(enabled.map(({ server, value }) => [server.name, value!]));
  const configEntries = new Map(config.servers.map(({ name, fields }) => [name, entryDigest(fields)]));
  const line = saveLock(path, { servers, configEntries }, host);
  const json = { config: config.path, lock: path, servers: [...servers.keys()] };
  return { ...resultOf(sections, [line], host), json, errors };
}

/** The same definitions from another command are no drift, but the command is new, and nobody has vetted it. */
function entryDrift({ name, fields }: ConfigServer, { lock, options }: LockCheck): Drift[] {
  const locked = lock.configEntries.get(name);
  if (locked === entryDigest(fields)) return [];
  if (locked !== undefined) return [serverDrift(name, "new", "was edited in the config since it was locked", "entry")];
  // A lock that was written for a rondo has no entries.
  return lock.configEntries.size > 0 || options.exact ? [serverDrift(name, "new", "is not in the lock", "entry")] : [];
}

function driftSection(name: string, drift: Drift[], live: Contract[], check: LockCheck, host: Host): Section {
  const stored = check.lock.servers.get(name);
  const { cases, hints } = check.judge(drift, stored ? [stored] : [], live);
  if (drift.length === 0) return { name, text: `no drift: ${describeLists(live)}\n`, cases, drift };
  const details = driftText(drift, host.stdout, { underServer: true }) + hints.map((hint) => `${hint}\n`).join("");
  const text = `${changeTally(drift)}\n${details.replace(/^(?=.)/gm, "  ")}`;
  // Nothing of a server that the lock lacks was compared, so nothing of it has passed.
  return { name, text, cases: stored ? cases : cases.filter(({ status }) => status !== "ok"), drift };
}

function checkedSection(outcome: ServerOutcome<Contract>, check: LockCheck, host: Host): Section {
  const { server, value: contract } = outcome;
  const { name } = server;
  const isLocked = check.lock.servers.has(name);
  if (contract) {
    const ofEntry = isLocked ? entryDrift(server, check) : [];
    const drift = [...ofEntry, ...compareServer(check.lock, name, [contract], check.options)];
    return driftSection(name, drift, [contract], check, host);
  }
  if (!server.isDisabled) return sectionWithoutContract(outcome);
  if (isLocked) {
    return driftSection(name, [serverDrift(name, "breaking", "is disabled in the config")], [], check, host);
  }
  // Not every client obeys `disabled`, so that word must not get a new command past `--exact`.
  const drift = entryDrift(server, check).map((each) => ({ ...each, message: `${each.message}, and is disabled` }));
  return drift.length > 0 ? driftSection(name, drift, [], check, host) : sectionWithoutContract(outcome);
}

async function checkConfigLock(path: string, context: ConfigContext): Promise<ServersResult> {
  const { config, args, host } = context;
  const check = new LockCheck(path, args, host);
  const outcomes = await readContracts(context);
  const configured = new Set(config.servers.map(({ name }) => name));
  const sections = outcomes.map((outcome) => checkedSection(outcome, check, host));
  for (const name of check.lock.servers.keys().filter((name) => !configured.has(name))) {
    sections.push(driftSection(name, [serverDrift(name, "breaking", "is gone from the config")], [], check, host));
  }
  const drift = sections.flatMap((section) => section.drift ?? []);
  const unread = unreadCount(outcomes);
  const lockName = printable(check.name);
  const summary = drift.length === 0 && !unread
    ? `no drift: ${describeContents([...check.lock.servers.values()])} match ${lockName}`
    : `${unread ? `${unread}; the others have ` : ""}${changeTally(drift)}, against ${lockName}`;
  const remarks = check.versionHints();
  const hasUnvetted = !args.has("breaking") && drift.some((each) => !check.fails(each));
  if (hasUnvetted) remarks.push("what is new fails only with --exact");
  return {
    ...resultOf(sections, [summary, ...remarks], host),
    json: { config: config.path, lock: path, changes: drift.map((each) => ({ ...each })) },
    errors: outcomes.flatMap(({ failures }) => failures),
    remarks,
  };
}

export function lockConfig(args: Args, host: Host): Promise<number> {
  return withResult(args, host, "lock", async () => {
    assertLockFlags(args);
    refuseRondoFlags(args, "--config alone");
    // The config's variables may come from `--env-file`.
    rondoInputs(args, host);
    const config = useConfigFlag(args, host)!;
    config.assertUsableAsWhole();
    const run = args.has("check") ? checkConfigLock : writeConfigLock;
    return await run(args.get("out") ?? `${config.path}.lock`, { config, args, host });
  });
}
