/** `ocarina lock`. */
import { statSync } from "node:fs";
import { OcarinaError, usageError, warningText } from "../../base/errors.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { type Json, parseJson } from "../../base/json.ts";
import { compareLock, driftOf } from "../../features/contract/drift.ts";
import type { LoadedRondos } from "../../features/contract/live.ts";
import { type Contract, contractOfCatalog, LOCKED_KINDS } from "../../features/contract/lock_form.ts";
import type { Catalog } from "../../mcp/client/catalog.ts";
import { firstServerCall } from "../../language/analyze/walk.ts";
import { casesOf, type ContractResult, errorResult } from "../contract_result.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { CONTRACT_FLAGS, withRondos } from "../flags/contract.ts";
import { assertLockFlags, assertLockWritable, LockCheck, saveLock } from "../lock_steps.ts";
import { driftText } from "../lock_text.ts";

/** The live contracts of the servers that the rondo calls, and of `more`. Each row of data may give another. */
async function liveContracts(rondos: LoadedRondos, host: Host, more: string[] = []): Promise<Map<string, Contract[]>> {
  const [plan] = rondos.plans;
  const defined = more.filter((name) => plan.servers.has(name));
  const catalogs = new Map<string, Set<Catalog>>();
  for (const outline of rondos.outlines(plan)) {
    for (const name of new Set([...outline.calls.map(({ server }) => server), ...defined])) {
      if (!catalogs.has(name)) catalogs.set(name, new Set());
      catalogs.get(name)!.add(await rondos.catalog(outline, name, LOCKED_KINDS));
    }
  }
  // The temporary folder differs from run to run.
  const folder = rondos.tmpDir.made && JSON.stringify(rondos.tmpDir.made).slice(1, -1);
  const withoutFolder = (value: Json): Json =>
    folder ? parseJson(JSON.stringify(value).replaceAll(folder, "{{tmp_dir}}")) : value;
  const clean = (value: Json): Json => host.redactor.maskForComparison(withoutFolder(value));
  return new Map([...catalogs].map(([name, all]) => [name, [...all].map((each) => contractOfCatalog(each, clean))]));
}

async function writeLock(path: string, rondos: LoadedRondos, args: Args, host: Host): Promise<ContractResult> {
  assertLockWritable(path, args);
  const servers = new Map<string, Contract>();
  for (const [name, [first, ...rest]] of await liveContracts(rondos, host)) {
    servers.set(name, first);
    if (rest.every((other) => driftOf(name, first, other).length === 0)) continue;
    const hint = "lock each with -e and --out";
    throw usageError(`the rows of --data make "${name}" servers that differ`, { hint });
  }
  const rondo = rondos.plans[0].source.path;
  if (servers.size === 0) throw usageError(`${rondo} calls no server, so there is nothing to lock`);
  const line = saveLock(path, { servers, configEntries: new Map() }, host);
  const json = { lock: host.redactor.mask(path), servers: [...servers.keys()] };
  return { text: `${line}\n`, json, cases: casesOf([], [], line), errors: [] };
}

async function checkLock(path: string, rondos: LoadedRondos, args: Args, host: Host): Promise<ContractResult> {
  const check = new LockCheck(path, args, host);
  const { lock } = check;
  const live = await liveContracts(rondos, host, [...lock.servers.keys()]);
  const drift = compareLock(lock, live, check.options);
  const { summary, cases, hints } = check.judge(drift, [...lock.servers.values()], [...live.values()].flat());
  const lines = [summary, ...hints, ...check.versionHints()];
  const text = `${drift.length > 0 ? `${driftText(drift, host.stdout)}\n` : ""}${lines.join("\n")}\n`;
  const json = { lock: check.name, changes: drift.map((each) => ({ ...each })) };
  return { text, json, cases, errors: [], remarks: check.versionHints() };
}

/** A single file gives its own result. Several, or a folder, give the combined result of those that call a server. */
async function lockAll(rondos: LoadedRondos, args: Args, host: Host): Promise<ContractResult> {
  for (const warning of rondos.warnings) host.warn(warningText(warning));
  assertLockFlags(args);
  const run = args.has("check") ? checkLock : writeLock;
  const [rondo] = args.positionals;
  if (args.positionals.length === 1 && !statSync(rondo).isDirectory()) {
    return run(args.get("out") ?? `${rondo}.lock`, rondos, args, host);
  }
  const hint = "without it, each gets RONDO.lock";
  if (args.has("out")) throw usageError("--out needs a single rondo file", { hint });
  const results: ContractResult[] = [];
  for (const plan of rondos.plans.filter(firstServerCall)) {
    results.push(await run(`${plan.source.path}.lock`, { ...rondos, plans: [plan] }, args, host).catch(errorResult));
    if (host.signal.aborted) throw new OcarinaError([abortFailure(host.signal)]);
  }
  if (results.length === 0) throw usageError("none of these rondos calls a server, so there is nothing to lock");
  return {
    text: results.map(({ text }) => text).join(""),
    json: { locks: results.map(({ json }) => json).filter(({ lock }) => lock) },
    cases: results.flatMap(({ cases }) => cases),
    errors: results.flatMap(({ errors }) => errors),
    remarks: [...new Set(results.flatMap(({ remarks }) => remarks ?? []))],
  };
}

async function run(args: Args, host: Host): Promise<number> {
  const isForConfig = args.has("config") && args.positionals.length === 0;
  if (isForConfig) return (await import("../lock_config.ts")).lockConfig(args, host);
  return withRondos(args, host, "lock", (rondos) => lockAll(rondos, args, host));
}

const CONFIG_HELP = "Every enabled server of an editor's config. With a rondo, where its names are looked up";

export const command: Command = {
  usage: "RONDO... | --config FILE",
  description: "Writes the instructions, tools, prompts and resource templates of servers to a lock file.\n" +
    "With --check, compares the live servers with it, and shows each change as breaking or compatible.",
  examples: [
    "ocarina lock smoke.yaml",
    "ocarina lock tests --check --breaking",
    "ocarina lock --config .mcp.json --check --exact",
  ],
  flags: [
    { name: "check", help: "Fail where something locked is gone or has changed" },
    { name: "breaking", help: "With --check, fail on breaking changes only" },
    { name: "exact", help: "With --check, fail on anything new too" },
    { name: "out", short: "o", value: "FILE", help: "The lock file (RONDO.lock, or the config's FILE.lock)" },
    ...CONTRACT_FLAGS.map((flag) => flag.name === "config" ? { ...flag, help: CONFIG_HELP } : flag),
  ],
  run,
};
