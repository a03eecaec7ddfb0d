/** `ocarina diff --old SERVER --new SERVER`. */
import { statSync } from "node:fs";
import { attempt, type Failure, failuresOf, OcarinaError, usageError } from "../base/errors.ts";
import type { Json } from "../base/json.ts";
import { isUrl } from "../base/text.ts";
import type { Drift } from "../features/contract/drift.ts";
import { type Lock, readLock } from "../features/contract/lock_file.ts";
import {
  contractOf,
  contractOfCatalog,
  LOCK_VERSION,
  LOCKED_KINDS,
  type LockVersion,
} from "../features/contract/lock_form.ts";
import { driftOfPair, pairServers, type Side } from "../features/contract/sides.ts";
import { type Catalog, readCatalog } from "../mcp/client/catalog.ts";
import { type ClientProfile, EDITOR_CLIENT, PLAIN_CLIENT } from "../mcp/client/client_profile.ts";
import type { ServerSpec } from "../mcp/protocol/types.ts";
import type { Host } from "../process/host.ts";
import { shellWords } from "../process/shell_words.ts";
import { changeTally } from "../report/outcome.ts";
import type { LoggedChange } from "../results/result.ts";
import { casesOf, type ServersResult, withResult } from "./contract_result.ts";
import type { Args } from "./flags/args.ts";
import { refuseRondoFlags } from "./flags/contract.ts";
import { rondoInputs } from "./flags/rondo.ts";
import { openSessions, serverFromWords, withHeaderFlags } from "./flags/server.ts";
import { describeContents, readUsableLock } from "./lock_steps.ts";
import { driftFailure, driftText } from "./lock_text.ts";

const VERSION_REMARKS = [
  "a lock has no version, so only the tools' descriptions and input schemas were compared",
  "a lock has version 1, so instructions and _meta were not compared",
];

/** `[NAME=]SERVER`. A config's names may be like `io.github.owner/server`. */
const NAMED_SERVER = /^(?:([\w@][\w./@-]*)=)?([^]*)$/;

/** What a flag names. A live server's `name` chooses among the servers of a lock on the other side. */
type Given = { label: string; lock: Lock } | { label: string; name: string; spec: ServerSpec };

/** A lock is known by its ending, by being a pipe, as in `<(git show main:a.lock)`, or by its contents. */
function isLockPath(text: string): boolean {
  const stat = attempt(() => statSync(text));
  const hasEnding = /\.(lock|json)$/i.test(text);
  if (!stat) return hasEnding && !isUrl(text) && !/\s/.test(text);
  if (stat.isDirectory()) return false;
  return hasEnding || !stat.isFile() || attempt(() => readLock(text)) !== undefined;
}

function parseSide(flag: "old" | "new", args: Args, host: Host): Given {
  const label = args.get(flag)!;
  if (isLockPath(label)) return { label, lock: readUsableLock(label) };
  const [, name, line] = NAMED_SERVER.exec(label)!;
  const words = shellWords(line);
  if (!words[0]) throw usageError(`--${flag} needs a command, a configured name, a URL or a lock file`);
  const found = serverFromWords(words, args, host);
  const spec = found.transport === "stdio" ? found : withHeaderFlags(found, args, host);
  return { label: line, name: name ?? spec.name, spec: { ...spec, name: flag } };
}

/** A live server is asked as the other side was, or tools that only some clients get would seem to come or go. */
function clientFor(sides: readonly Given[]): ClientProfile {
  const hasLockOfRondo = sides.some((side) => "lock" in side && side.lock.configEntries.size === 0);
  return hasLockOfRondo ? PLAIN_CLIENT : EDITOR_CLIENT;
}

/** One after the other, since two versions of a server may well need the same port or file. */
async function readLiveSides(sides: readonly Given[], args: Args, host: Host): Promise<Map<Given, Catalog>> {
  const catalogs = new Map<Given, Catalog>();
  const failures: Failure[] = [];
  const { capabilities, extensions } = clientFor(sides);
  for (const side of sides) {
    if (!("spec" in side)) continue;
    const sessions = openSessions(args, host);
    try {
      const session = await sessions.get({ ...side.spec, extensions }, capabilities, host.signal);
      catalogs.set(side, await readCatalog(session, host, LOCKED_KINDS));
    } catch (error) {
      if (host.signal.aborted) throw error;
      failures.push(...failuresOf(error));
    } finally {
      await sessions.close();
    }
  }
  if (failures.length > 0) throw new OcarinaError(failures);
  return catalogs;
}

function maskedSide(given: Given, catalog: Catalog | undefined, { redactor }: Host): Side {
  const { label } = given;
  if ("spec" in given) {
    const contract = contractOfCatalog(catalog!, (value) => redactor.maskForComparison(value));
    return { label, version: LOCK_VERSION, servers: new Map([[given.name, contract]]), isLive: true };
  }
  const mask = (value: Json): Json => redactor.maskStored(value);
  const servers = new Map([...given.lock.servers].map(([name, contract]) => [name, contractOf(contract, mask)]));
  return { label, version: given.lock.version, servers, isLive: false };
}

/** An only server has no name worth showing. */
function logged(drift: Drift): LoggedChange {
  const server = drift.server === "default" ? undefined : drift.server;
  return drift.kind === "server" ? { ...drift, name: server, server: undefined } : { ...drift, server };
}

function compareSides(old: Side, now: Side, host: Host): ServersResult {
  const version = Math.min(old.version, now.version) as LockVersion;
  const pairs = pairServers(old, now).map((pair) => ({ ...pair, drift: driftOfPair(pair, version) }));
  const suites = pairs.map(({ name, drift }) => {
    const errors = drift.filter(({ verdict }) => verdict === "breaking").map((each) => driftFailure(each));
    const others = drift.filter(({ verdict }) => verdict !== "breaking").map((each) => driftFailure(each));
    return { name: name === "default" ? "ocarina diff" : name, cases: casesOf(errors, others, changeTally(drift)) };
  });
  const drift = pairs.flatMap((pair) => pair.drift);
  const remarks = VERSION_REMARKS.slice(version, version + 1);
  const summary = drift.length > 0
    ? `${driftText(drift, host.stdout)}\n${changeTally(drift)}`
    : `no changes: ${describeContents(pairs.map((pair) => pair.now!))}`;
  return {
    text: `${[summary, ...remarks].join("\n")}\n`,
    json: { old: old.label, new: now.label, changes: drift.map((each) => ({ ...each })) },
    changeLog: { from: old.label, to: now.label, changes: drift.map(logged) },
    suites,
    remarks,
    errors: [],
  };
}

export function diffSides(args: Args, host: Host): Promise<number> {
  return withResult(args, host, "diff", async () => {
    if (!args.has("old") || !args.has("new")) throw usageError("--old and --new go together");
    if (args.positionals.length > 0) {
      const hint = "put a command with its arguments in quotes: --old 'node server.js'";
      throw usageError(`--old and --new take no rondo, and "${args.positionals[0]}" is left over`, { hint });
    }
    refuseRondoFlags(args, "--old and --new");
    rondoInputs(args, host);
    const given = [parseSide("old", args, host), parseSide("new", args, host)];
    const hasUrl = given.some((side) => "spec" in side && side.spec.transport !== "stdio");
    if (args.has("header") && !hasUrl) throw usageError("--header is for a server at a URL");
    const catalogs = await readLiveSides(given, args, host);
    const [old, now] = given.map((side) => maskedSide(side, catalogs.get(side), host));
    return compareSides(old, now, host);
  });
}
