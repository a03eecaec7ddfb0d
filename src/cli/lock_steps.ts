/** Writing a lock and judging its drift, which are the same for a rondo and for a config. */
import { existsSync, statSync } from "node:fs";
import { assertWritable, writeAtomically } from "../base/atomic_write.ts";
import { attempt, usageError } from "../base/errors.ts";
import { sum } from "../base/sum.ts";
import { plural, printable } from "../base/text.ts";
import { isStream } from "../base/write_target.ts";
import type { CompareOptions, Drift } from "../features/contract/drift.ts";
import { type Lock, lockText, readLock } from "../features/contract/lock_file.ts";
import { type Contract, LOCKED_KINDS } from "../features/contract/lock_form.ts";
import { describeCounts } from "../mcp/client/catalog.ts";
import type { Host } from "../process/host.ts";
import { changeTally } from "../report/outcome.ts";
import type { UntimedCase } from "../results/result.ts";
import { maskedRemark, sourcesIn } from "../secrets/masks.ts";
import { lostSecretHint } from "../secrets/match_masks.ts";
import { casesOf } from "./contract_result.ts";
import type { Args } from "./flags/args.ts";
import { driftFailure } from "./lock_text.ts";
import { refuseToReplaceRondo } from "./overwrite.ts";

const VERSION_HINTS = [
  "this lock has descriptions and input schemas only; ocarina lock writes a fuller one",
  "this lock has version 1, without instructions and _meta; ocarina lock renews it",
];

export function assertLockFlags(args: Args): void {
  const modes = ["breaking", "exact"].filter((name) => args.has(name));
  if (modes.length > 0 && !args.has("check")) throw usageError(`--${modes[0]} needs --check`);
  if (modes.length > 1) throw usageError("--breaking and --exact cannot be used together");
}

/** Such as `3 tools, 1 prompt`. */
export function describeLists(contracts: readonly Contract[]): string {
  return describeCounts(LOCKED_KINDS, (kind) => sum(contracts, (contract) => contract[kind].size));
}

/** Such as `3 tools, 1 prompt of 2 servers`. */
export function describeContents(contracts: readonly Contract[]): string {
  return `${describeLists(contracts)} of ${plural(contracts.length, "server")}`;
}

/** A file that `--out` names may be something other than a lock. */
export function assertLockWritable(path: string, args: Args): void {
  assertWritable(path);
  refuseToReplaceRondo(path);
  if (!args.has("out")) return;
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat?.isFile() || stat.size === 0 || isStream(path) || attempt(() => readLock(path))) return;
  throw usageError(`${path} exists, and is not a usable lock`, { hint: "delete it first, or name another file" });
}

/** Writes contracts that are masked already, and gives the line that says so. */
export function saveLock(path: string, lock: Omit<Lock, "version">, { redactor }: Host): string {
  const text = lockText(lock);
  writeAtomically(path, text);
  const sources = sourcesIn(text);
  const masked = sources.length > 0 ? `; ${redactor.mask(maskedRemark(sources))}` : "";
  return `wrote ${printable(redactor.mask(path))}: ${describeContents([...lock.servers.values()])}${masked}`;
}

/** Throws a usage error unless the file is a lock with a server in it. */
export function readUsableLock(path: string): Lock {
  if (!existsSync(path)) throw usageError(`there is no lock at ${path}`, { hint: "write one with ocarina lock" });
  const lock = readLock(path);
  if (lock.servers.size > 0) return lock;
  throw usageError(`${path} locks no server`, { hint: "write it again with ocarina lock" });
}

/** Says so if the lock has a secret masked that the live servers lack. */
function hintOnSecrets(locked: readonly Contract[], live: readonly Contract[]): string | undefined {
  const contractsText = (contracts: readonly Contract[]): string =>
    JSON.stringify(contracts.map((each) => [each.instructions, LOCKED_KINDS.map((kind) => [...each[kind]])]));
  return lostSecretHint("the lock", contractsText(locked), contractsText(live));
}

/** A lock that was read for `--check`, and the flags that say which changes fail. Its texts are masked. */
export class LockCheck {
  readonly lock: Lock;
  readonly name: string;
  readonly options: CompareOptions;

  constructor(path: string, private readonly args: Args, private readonly host: Host) {
    this.lock = readUsableLock(path);
    this.name = host.redactor.mask(path);
    this.options = { exact: args.has("exact"), mask: (value) => host.redactor.maskStored(value) };
  }

  fails({ verdict }: Drift): boolean {
    if (verdict === "new") return this.args.has("exact");
    return verdict === "breaking" || !this.args.has("breaking");
  }

  versionHints(): string[] {
    return VERSION_HINTS.slice(this.lock.version, this.lock.version + 1);
  }

  /** The line that sums up the drift between some contracts, the cases for the reports, and advice for people. */
  judge(drift: readonly Drift[], locked: readonly Contract[], live: readonly Contract[]): Judgement {
    const failing = drift.filter((each) => this.fails(each));
    const hint = failing.length > 0 ? hintOnSecrets(locked, live) : undefined;
    const errors = failing.map((each) => ({ ...driftFailure(each, this.name), hint }));
    const warnings = drift.filter((each) => !this.fails(each)).map((each) => driftFailure(each, this.name));
    const newCount = drift.length > 0 ? `; ${drift.length} new` : "";
    const summary = failing.length === 0 && drift.every(({ verdict }) => verdict === "new")
      ? `no drift: ${describeContents(locked)} match ${printable(this.name)}${newCount}`
      : `${changeTally(drift)}, against ${printable(this.name)}`;
    return { summary, cases: casesOf(errors, warnings, summary), hints: hint ? [this.host.redactor.mask(hint)] : [] };
  }
}

type Judgement = { summary: string; cases: UntimedCase[]; hints: string[] };
