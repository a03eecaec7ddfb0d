/** `ocarina lock`. */
import { existsSync, statSync } from "node:fs";
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { type Failure, OcarinaError, usageError, warningText } from "../../base/errors.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { type Json, parseJson } from "../../base/json.ts";
import { plural, printable } from "../../base/text.ts";
import { countsOf, type Drift, driftOf, serverDrift } from "../../features/contract/drift.ts";
import { lockText, readLock } from "../../features/contract/lock_file.ts";
import { type Contract, contractOf, LOCKED_KINDS } from "../../features/contract/lock_form.ts";
import type { Catalog } from "../../mcp/client/catalog.ts";
import { firstServerCall } from "../../language/analyze/walk.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { CONTRACT_FLAGS, type Subjects, withRondos } from "../flags/contract.ts";
import { casesOf, errorResult, type Result } from "../contract_result.ts";
import { driftFailure, driftTally, driftText } from "../lock_text.ts";
import { refuseToReplaceRondo } from "../overwrite.ts";

/** Takes secrets, and the folder that differs from run to run, out of a server's definitions. */
function cleaner({ tmpDir }: Subjects, host: Host): (value: Json) => Json {
  return (value) => {
    const folder = tmpDir.made && JSON.stringify(tmpDir.made).slice(1, -1);
    return host.redactor.maskJson(folder ? parseJson(JSON.stringify(value).replaceAll(folder, "{{tmp_dir}}")) : value);
  };
}

/** The live contracts of the servers that the rondo calls, and of `more`. Rows of data may make one name several. */
async function liveContracts(subjects: Subjects, host: Host, more: Iterable<string>): Promise<Map<string, Contract[]>> {
  const [plan] = subjects.plans;
  const defined = [...more].filter((name) => plan.servers.has(name));
  const catalogs = new Map<string, Set<Catalog>>();
  for (const outline of subjects.outlines(plan)) {
    for (const name of new Set([...outline.calls.map(({ server }) => server), ...defined])) {
      catalogs.set(
        name,
        (catalogs.get(name) ?? new Set()).add(await subjects.live.catalog(outline, name, LOCKED_KINDS)),
      );
    }
  }
  const clean = cleaner(subjects, host);
  return new Map([...catalogs].map(([name, all]) => [name, [...all].map((each) => contractOf(each, clean))]));
}

function contents(servers: ReadonlyMap<string, Contract>): string {
  const counts = countsOf(servers.values()).filter(([noun, count]) => count > 0 || noun === "tool");
  return `${counts.map(([noun, count]) => plural(count, noun)).join(", ")} of ${plural(servers.size, "server")}`;
}

/** A file that `--out` names may be something else than a lock. */
function assertReplaceable(path: string): void {
  const stat = statSync(path, { throwIfNoEntry: false });
  try {
    if (stat?.isFile() && stat.size > 0) readLock(path);
  } catch {
    throw usageError(`${path} exists, and is not a usable lock`, { hint: "delete it first, or name another file" });
  }
}

async function write(path: string, subjects: Subjects, args: Args, host: Host): Promise<Result> {
  assertWritable(path);
  refuseToReplaceRondo(path);
  if (args.has("out")) assertReplaceable(path);
  const servers = new Map<string, Contract>();
  for (const [name, [first, ...rest]] of await liveContracts(subjects, host, [])) {
    if (rest.some((other) => driftOf(name, first, other, false).length > 0)) {
      throw usageError(`the rows of --data make "${name}" servers that differ`, {
        hint: "lock each with -e and --out",
      });
    }
    servers.set(name, first);
  }
  if (servers.size === 0) {
    throw usageError(`${subjects.plans[0].source.path} calls no server, so there is nothing to lock`);
  }
  writeAtomically(path, lockText(servers));
  const lock = host.redactor.mask(path);
  const line = `wrote ${printable(lock)}: ${contents(servers)}`;
  return { text: `${line}\n`, json: { lock, servers: [...servers.keys()] }, cases: casesOf([], [], line), errors: [] };
}

async function check(path: string, subjects: Subjects, args: Args, host: Host): Promise<Result> {
  if (!existsSync(path)) throw usageError(`there is no lock at ${path}`, { hint: "write one with ocarina lock" });
  const { servers, legacy } = readLock(path);
  if (servers.size === 0) throw usageError(`${path} locks no server`, { hint: "write it anew with ocarina lock" });
  const live = await liveContracts(subjects, host, servers.keys());
  const all = [...new Set([...servers.keys(), ...live.keys()])].flatMap((name) => {
    if (!servers.has(name) || !live.has(name)) return serverDrift(name, servers.has(name));
    const locked = contractOf(servers.get(name)!, (value) => host.redactor.maskJson(value));
    return live.get(name)!.flatMap((contract) => driftOf(name, locked, contract, legacy));
  });
  const drift = [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
  const counts = ({ verdict }: Drift): boolean =>
    verdict === "breaking" || (verdict === "compatible" && !args.has("breaking"));
  const lock = host.redactor.mask(path);
  const verdict = drift.every((each) => each.verdict === "new")
    ? `no drift: ${contents(servers)} match ${printable(lock)}${drift.length > 0 ? `; ${drift.length} new` : ""}`
    : `${driftTally(drift)}, against ${printable(lock)}`;
  const told = (each: Drift): Failure => driftFailure(each, lock);
  const remark = legacy
    ? "this lock holds descriptions and input schemas only; ocarina lock writes a fuller one\n"
    : "";
  return {
    cases: casesOf(drift.filter(counts).map(told), drift.filter((each) => !counts(each)).map(told), verdict),
    errors: [],
    text: `${drift.length > 0 ? `${driftText(drift, host.stdout)}\n` : ""}${verdict}\n${remark}`,
    json: { lock, changes: drift.map((each) => ({ ...each })) },
  };
}

/** One rondo's file gives its own result. Several, or a folder, give the sum of those that call a server. */
async function lockAll(subjects: Subjects, args: Args, host: Host): Promise<Result> {
  subjects.warnings.forEach((warning) => host.warn(warningText(warning)));
  if (args.has("breaking") && !args.has("check")) throw usageError("--breaking needs --check");
  const [[rondo, second], act] = [args.positionals, args.has("check") ? check : write];
  if (second === undefined && !statSync(rondo).isDirectory()) {
    return act(args.get("out") ?? `${rondo}.lock`, subjects, args, host);
  }
  if (args.has("out")) {
    throw usageError("--out goes with one rondo's file", { hint: "without it, each gets RONDO.lock" });
  }
  const results: Result[] = [];
  for (const plan of subjects.plans.filter(firstServerCall)) {
    results.push(await act(`${plan.source.path}.lock`, { ...subjects, plans: [plan] }, args, host).catch(errorResult));
    if (host.signal.aborted) throw new OcarinaError([abortFailure(host.signal)]);
  }
  if (results.length === 0) throw usageError("none of these rondos calls a server, so there is nothing to lock");
  return {
    text: results.map(({ text }) => text).join(""),
    json: { locks: results.map(({ json }) => json).filter(({ lock }) => lock) },
    cases: results.flatMap(({ cases }) => cases),
    errors: results.flatMap(({ errors }) => errors),
  };
}

/** The command. */
export const command: Command = {
  usage: "RONDO...",
  description: "Writes the tools, prompts and resource templates of each rondo's servers to a lock file.\n" +
    "With --check, holds the live servers against it, and shows each change as breaking or compatible.",
  examples: ["ocarina lock smoke.yaml", "ocarina lock tests --check --breaking"],
  flags: [
    { name: "check", help: "Fail where something locked is gone or has changed" },
    { name: "breaking", help: "With --check, fail on breaking changes only" },
    { name: "out", short: "o", value: "FILE", help: "The lock file (RONDO.lock)" },
    ...CONTRACT_FLAGS,
  ],
  run: (args, host) => withRondos(args, host, "lock", (subjects) => lockAll(subjects, args, host)),
};
